package catalog

import (
	"cmp"
	"strconv"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/lasting"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/types"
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
	// isLender says that it only stands in for the lost rows of another database's catalogs.
	isLender bool
	// lone is nil unless the database only holds a table's file.
	lone *Relation
	// peer is nil, or the database at another moment whose types this one shares.
	peer *Database

	files       lasting.Value[map[uint32]uint32]
	inferred    memo[types.OID, uint32]
	system      lasting.Value[collation.System]
	relations   memo[types.OID, *Relation]
	schemas     lasting.Value[*schemaSet]
	catalogs    memo[types.OID, *catalogTable]
	groups      memo[grouping, *grouped]
	types       memo[types.OID, *types.Type]
	collations  memo[types.OID, *collation.Collation]
	functions   memo[types.OID, *Function]
	overloads   memo[string, []*Function]
	operators   memo[string, []*Operator]
	comparisons memo[types.OID, Comparison]
	search      textSearch
	casts       memo[types.OID, map[types.OID]Cast]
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
	}
	if form, _ := r.Varlena("daticurules"); form == attr.External {
		d.Locale.RulesUnread = true
	} else {
		d.Locale.Rules = r.text("daticurules")
	}
	codec, _ := encoding.ByNumber(int(d.encoding))
	if !collation.IsCLocale(d.Locale.Ctype) {
		codec = codec.WithFoldedLetters()
	}
	d.Locale.Encoding = codec
	return d
}

// Cluster returns the cluster that the database is in.
func (d *Database) Cluster() *Cluster { return d.cluster }

// Encoding returns the name of the server encoding.
func (d *Database) Encoding() string {
	return cmp.Or(encoding.NameOf(int(d.encoding)), strconv.Itoa(int(d.encoding)))
}

// Codec returns the encoding that the database's values and names are in.
func (d *Database) Codec() *encoding.Encoding { return d.Locale.Encoding }

// DisplayName returns the database's name in UTF-8. No catalog says which encoding
// the name is in: unless it is UTF-8, the database's own is the likeliest.
func (d *Database) DisplayName() string {
	if utf8.ValidString(d.Name) {
		return d.Name
	}
	return d.Codec().Display(d.Name)
}

func (d *Database) checkReadable() error {
	switch {
	case d.halfDropped:
		return sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "database %q is invalid: a DROP DATABASE of it was interrupted", d.Name).
			WithHint("Its files may be incomplete. Read it from an earlier backup.")
	case d.Codec() == nil:
		return sqlstate.Unsupported("the encoding %s of database %q", d.Encoding(), d.Name).
			WithHint("It has no conversion to UTF-8. Start a server on a copy to read this one.")
	}
	return nil
}

// Collation returns a collation, or nil for OID 0.
func (d *Database) Collation(oid types.OID) (*collation.Collation, error) {
	if oid == 0 {
		return nil, nil
	}
	return d.collations.get(oid, func() (*collation.Collation, error) {
		if shared, err := d.sharedCollation(oid); shared != nil || err != nil {
			return shared, err
		}
		switch oid {
		case DefaultCollation:
			return d.newCollation(d.Locale), nil
		case types.OID(collation.C.OID()):
			return collation.C, nil
		}
		return lookup(d, pgCollation, oid, d.readCollation)
	})
}

func (d *Database) readCollation(r *row) (*collation.Collation, error) {
	rules, err := r.detoasted("collicurules")
	return d.newCollation(collation.Spec{
		OID:      r.Uint32("oid"),
		Name:     r.Name("collname"),
		Provider: r.Char("collprovider"),
		Collate:  r.text("collcollate"),
		Ctype:    r.text("collctype"),
		// Before it had a column of its own, ICU's locale was kept as libc's is.
		Locale:        cmp.Or(r.text("colllocale"), r.text("collcollate")),
		Rules:         string(rules),
		Version:       r.text("collversion"),
		Deterministic: r.Bool("collisdeterministic"),
		Encoding:      d.Codec(),
	}), err
}

// CollationNamed returns the collation of a name in the first of schemas that has one, or nil.
func (d *Database) CollationNamed(schemas Path, name string) (*collation.Collation, error) {
	const anyEncoding = -1
	best, bestRank := types.OID(0), 2*len(schemas)
	err := d.eachNamed(pgCollation, "collname", name, func(r *row) error {
		rank, meantFor := 2*schemas.Rank(r.oid("collnamespace")), r.Int4("collencoding")
		if meantFor == anyEncoding {
			rank++
		}
		if rank < bestRank && (meantFor == anyEncoding || meantFor == d.encoding) {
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
	name, err := lookup(d, pgAuthID, bootstrapSuperuser, func(r *row) (string, error) { return r.Name("rolname"), nil })
	if d.cluster.Salvages() && source.IsDamage(err) {
		return "postgres", nil
	}
	return name, err
}
