package catalog

import (
	"strconv"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The server encodings that pgsift reads, by PostgreSQL's numbers.
const (
	sqlASCII = 0
	utf8     = 6
)

// bootstrapSuperuser is the OID of the role that made the cluster.
const bootstrapSuperuser = 10

// DefaultCollation is the OID that stands for a database's own collation.
const DefaultCollation types.OID = 100

// Database is one database's catalogs.
type Database struct {
	OID        types.OID
	Name       string
	IsTemplate bool
	// Locale is the database's own collation.
	Locale collation.Spec

	cluster     *Cluster
	encoding    int32
	tablespace  uint32
	halfDropped bool

	files      lazy[map[uint32]uint32]
	relations  lazy[*relationSet]
	schemas    lazy[*schemaSet]
	catalogs   memo[types.OID, *catalogTable]
	byOID      memo[grouping, *grouped[types.OID]]
	byName     memo[grouping, *grouped[string]]
	types      memo[types.OID, *types.Type]
	collations memo[types.OID, *collation.Collation]
	functions  memo[types.OID, *Function]
	overloads  memo[string, []*Function]
	operators  memo[string, []*Operator]
	casts      memo[types.OID, map[types.OID]Cast]
}

func newDatabase(c *Cluster, r *row) *Database {
	const invalidDatabase = -2
	d := &Database{
		OID:         r.oid("oid"),
		Name:        r.Name("datname"),
		IsTemplate:  r.Bool("datistemplate"),
		cluster:     c,
		encoding:    r.Int4("encoding"),
		tablespace:  r.Uint32("dattablespace"),
		halfDropped: r.Int4("datconnlimit") == invalidDatabase,
	}
	d.Locale = collation.Spec{
		OID:           uint32(DefaultCollation),
		Name:          "default",
		Provider:      r.Char("datlocprovider"),
		Collate:       r.text("datcollate"),
		Ctype:         r.text("datctype"),
		Locale:        r.text("datlocale"),
		Version:       r.text("datcollversion"),
		Deterministic: true,
		SingleByte:    d.encoding == sqlASCII,
	}
	return d
}

// Cluster returns the cluster that the database is in.
func (d *Database) Cluster() *Cluster { return d.cluster }

var encodingNames = [...]string{
	"SQL_ASCII", "EUC_JP", "EUC_CN", "EUC_KR", "EUC_TW", "EUC_JIS_2004", "UTF8", "MULE_INTERNAL",
	"LATIN1", "LATIN2", "LATIN3", "LATIN4", "LATIN5", "LATIN6", "LATIN7", "LATIN8", "LATIN9", "LATIN10",
	"WIN1256", "WIN1258", "WIN866", "WIN874", "KOI8R", "WIN1251", "WIN1252",
	"ISO_8859_5", "ISO_8859_6", "ISO_8859_7", "ISO_8859_8", "WIN1250", "WIN1253", "WIN1254", "WIN1255", "WIN1257", "KOI8U",
}

// Encoding returns the name of the server encoding.
func (d *Database) Encoding() string {
	if uint(d.encoding) < uint(len(encodingNames)) {
		return encodingNames[d.encoding]
	}
	return strconv.Itoa(int(d.encoding))
}

func (d *Database) checkReadable() error {
	switch {
	case d.halfDropped:
		return sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "database %q is invalid: a DROP DATABASE of it was interrupted", d.Name).
			WithHint("Its files may be incomplete. Read it from an earlier backup.")
	case d.encoding != utf8 && d.encoding != sqlASCII:
		return sqlstate.Unsupported("the encoding %s of database %q", d.Encoding(), d.Name).
			WithHint("pgsift reads UTF8 and SQL_ASCII databases. Start a server on a copy to read this one.")
	}
	return nil
}

// Collation returns a collation, or nil for OID 0.
func (d *Database) Collation(oid types.OID) (*collation.Collation, error) {
	if oid == 0 {
		return nil, nil
	}
	return d.collations.get(oid, func() (*collation.Collation, error) {
		switch oid {
		case DefaultCollation:
			return collation.New(d.Locale), nil
		case types.OID(collation.C.OID()):
			return collation.C, nil
		}
		return lookup(d, pgCollation, oid, func(r *row) (*collation.Collation, error) {
			return collation.New(collation.Spec{
				OID:           uint32(oid),
				Name:          r.Name("collname"),
				Provider:      r.Char("collprovider"),
				Collate:       r.text("collcollate"),
				Ctype:         r.text("collctype"),
				Locale:        r.text("colllocale"),
				Version:       r.text("collversion"),
				Deterministic: r.Bool("collisdeterministic"),
				SingleByte:    d.Locale.SingleByte,
			}), nil
		})
	})
}

// CollationNamed returns the collation of a name in the first of schemas that has one, or nil.
func (d *Database) CollationNamed(schemas Path, name string) (*collation.Collation, error) {
	const anyEncoding = -1
	best, bestRank := types.OID(0), 2*len(schemas)
	err := d.eachNamed(pgCollation, "collname", name, func(r *row) error {
		rank, encoding := 2*schemas.Rank(r.oid("collnamespace")), r.Int4("collencoding")
		if encoding == anyEncoding {
			rank++
		}
		if rank < bestRank && (encoding == anyEncoding || encoding == d.encoding) {
			best, bestRank = r.oid("oid"), rank
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return d.Collation(best)
}

// Roles returns the roles' names by their OIDs.
func (d *Database) Roles() (map[types.OID]string, error) {
	table, err := d.catalog(pgAuthID)
	if err != nil {
		return nil, err
	}
	roles := map[types.OID]string{}
	return roles, table.scan(func(r *row) error {
		roles[r.oid("oid")] = r.Name("rolname")
		return nil
	})
}

// Superuser returns the name of the role that made the cluster, as which pgsift acts.
func (d *Database) Superuser() (string, error) {
	return lookup(d, pgAuthID, bootstrapSuperuser, func(r *row) (string, error) { return r.Name("rolname"), nil })
}
