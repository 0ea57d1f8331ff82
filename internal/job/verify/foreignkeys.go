package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/tid"
)

// checkForeignKeys has the engine look for the rows that break each.
func (d *database) checkForeignKeys() error {
	reader := catalog.Reader{DB: d.db}
	for _, row := range reader.ConstraintForms() {
		// A key on or to a partitioned table makes one for each partition.
		if row.Contype != 'f' || row.Conparentid != 0 {
			continue
		}
		from, err := d.db.Relation(row.Conrelid)
		reader.Fail(err)
		to, err := d.db.Relation(row.Confrelid)
		reader.Fail(err)
		if from == nil || to == nil || from.IsTemporary {
			continue
		}
		subject := d.subject("foreign key " + types.QuoteIdentifier(row.Conname) + " of " + from.QualifiedName())
		key := foreignKey{database: d, reader: &reader, row: row, from: from, to: to}
		if reason := key.obstacle(); reason != "" {
			d.omit(subject, "all of it", reason)
		} else if err := key.check(subject); sqlstate.Is(err, sqlstate.FeatureNotSupported) {
			d.omit(subject, "all of it", messageOf(err))
		} else {
			d.note(subject, readableBothSides, err)
		}
	}
	return reader.Err()
}

type foreignKey struct {
	*database
	reader   *catalog.Reader
	row      *catalog.ConstraintForm
	from, to *catalog.Relation
}

func (k foreignKey) obstacle() string {
	fromFamily, _ := k.from.Family() // The query fails as this does.
	toFamily, _ := k.to.Family()
	switch {
	case !k.row.Convalidated:
		return "it is NOT VALID or NOT ENFORCED, so rows may break it"
	case k.row.Conperiod:
		return "it has a PERIOD"
	case k.refusal != nil:
		return messageOf(k.refusal)
	case slices.ContainsFunc(slices.Concat(fromFamily, toFamily), func(r *catalog.Relation) bool { return k.isDamaged(r.OID) }):
		return "one of its tables is damaged"
	}
	return ""
}

// scanOf leaves out a table's heirs, which a foreign key does not cover.
func scanOf(r *catalog.Relation) string {
	if r.Kind == catalog.PartitionedTable {
		return r.QualifiedName()
	}
	return "ONLY " + r.QualifiedName()
}

func (k foreignKey) nameOf(kind catalog.ObjectKind, oid types.OID) (schema, name string) {
	row := k.reader.Get(kind.Catalog, oid)
	schema, err := k.db.SchemaName(kind.SchemaOf(row))
	k.reader.Fail(err)
	return types.QuoteIdentifier(schema), kind.NameOf(row)
}

func (k foreignKey) query() (string, error) {
	referring, referred := k.row.Words("conkey", types.Int2OID), k.row.Words("confkey", types.Int2OID)
	operators := k.row.Words("conpfeqop", types.OidOID)
	var present, equal []string
	for i := range min(len(referring), len(referred), len(operators)) {
		from, err := k.from.ColumnNumbered(int(referring[i]))
		k.reader.Fail(err)
		to, err := k.to.ColumnNumbered(int(referred[i]))
		k.reader.Fail(err)
		if from == nil || to == nil {
			return "", sqlstate.Corrupt("pg_constraint names a column that its table lacks")
		}
		value := "f." + types.QuoteIdentifier(from.Name)
		// IS NOT NULL would look inside a composite.
		present = append(present, value+" IS DISTINCT FROM NULL")
		if from.Collation != to.Collation && to.Collation != 0 {
			schema, name := k.nameOf(catalog.Collations, to.Collation)
			value += " COLLATE " + schema + "." + types.QuoteIdentifier(name)
		}
		schema, operator := k.nameOf(catalog.Operators, types.OID(operators[i]))
		equal = append(equal, fmt.Sprintf("t.%s OPERATOR(%s.%s) %s", types.QuoteIdentifier(to.Name), schema, operator, value))
	}
	const matchFull = 'f'
	anyOrAll := " AND "
	if k.row.Confmatchtype == matchFull {
		anyOrAll = " OR "
	}
	return fmt.Sprintf(orphansQuery,
		scanOf(k.from), strings.Join(present, anyOrAll), scanOf(k.to), strings.Join(equal, " AND ")), k.reader.Err()
}

const orphansQuery = `SELECT pg_catalog.count(*), pg_catalog.min(f.ctid::pg_catalog.text COLLATE pg_catalog."C")
	FROM %s f WHERE (%s) AND NOT EXISTS (SELECT FROM %s t WHERE %s)`

// withoutIndexes keeps a damaged index from hiding or making up an orphan.
const withoutIndexes = "SET enable_indexscan = off; SET enable_bitmapscan = off; SET statement_timeout = 0; "

func (k foreignKey) check(subject Subject) error {
	query, err := k.query()
	if err != nil {
		return err
	}
	var found orphans
	if err := k.conn.Exec(k.ctx, withoutIndexes+query, &found); err != nil {
		return err
	}
	k.count(func(c *Counts) { c.ForeignKeys++ })
	if found.count == 0 {
		return nil
	}
	k.noteAt(subject, found.one.Block(), readableBothSides,
		sqlstate.Corrupt("%s has no row for %d of those that refer to it, such as %s", k.to.QualifiedName(), found.count, found.one))
	return nil
}

// orphans is the conn.Sink of a foreign key's query.
type orphans struct {
	count int64
	one   tid.TID
}

func (*orphans) Begin([]conn.Column, *types.Style) error { return nil }
func (*orphans) End(string) error                        { return nil }
func (*orphans) Warn(*sqlstate.Error)                    {}

func (o *orphans) Rows(b *batch.Batch) error {
	row := b.Rows[0]
	o.count = b.Columns[0].Words[row]
	if o.count == 0 {
		return nil
	}
	var block uint32
	var offset uint16
	_, err := fmt.Sscanf(string(b.Columns[1].Bytes[row]), "(%d,%d)", &block, &offset)
	o.one = tid.New(block, offset)
	return err
}
