package planfile

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// index is a B-tree to add.
type index struct {
	name            string
	unique, primary bool
	// columns has the table's column numbers, and options each one's indoption.
	columns, options []int
}

// The bits of indoption.
const (
	indoptionDesc       = 1
	indoptionNullsFirst = 2
)

func (s *schema) createIndex(n *pg.IndexStmt) {
	if n.GetAccessMethod() != "btree" || n.GetWhereClause() != nil {
		s.Fatalf("a schema of plans can have only whole B-trees, unlike %s", n.GetIdxname())
	}
	t, ix := s.table(n.GetRelation().GetRelname()), index{name: n.GetIdxname(), unique: n.GetUnique()}
	for _, parameter := range n.GetIndexParams() {
		key, option := parameter.GetIndexElem(), 0
		if key.GetOrdering() == pg.SortByDir_SORTBY_DESC {
			option = indoptionDesc | indoptionNullsFirst
		}
		ix.columns, ix.options = append(ix.columns, s.number(t, key.GetName())), append(ix.options, option)
	}
	s.addIndex(t, ix)
}

func (s *schema) addIndex(t *table, ix index) {
	const entryOverhead, keyWidth = 12, 8
	oid, count := s.newOID(), len(ix.columns)
	var classes, collations []int
	for i, number := range ix.columns {
		c := t.columns[number-1]
		s.addAttribute(oid, i+1, c)
		classes, collations = append(classes, int(s.classOf(c.typ))), append(collations, int(s.typeRow(c.typ).OID("typcollation")))
	}
	s.addRelation(oid, t.rows, entryOverhead+keyWidth*count, fields{
		"relname": []byte(ix.name), "relkind": word(catalog.OrdinaryIndex), "relam": word(catalog.BTreeMethod), "relnatts": word(count),
	})
	s.insert("pg_index", fields{
		"indexrelid": word(oid), "indrelid": word(t.oid), "indnatts": word(count), "indnkeyatts": word(count),
		"indisunique": truth(ix.unique), "indisprimary": truth(ix.primary),
		"indimmediate": truth(true), "indisvalid": truth(true), "indisready": truth(true), "indislive": truth(true),
		"indkey": vector(types.Int2OID, 2, 0, ix.columns), "indoption": vector(types.Int2OID, 2, 0, ix.options),
		"indclass": vector(types.OidOID, 4, 0, classes), "indcollation": vector(types.OidOID, 4, 0, collations),
	})
}

// classOf returns a type's default B-tree operator class.
func (s *schema) classOf(t *types.Type) types.OID {
	input := t.OID
	if input == types.VarcharOID {
		input = types.TextOID
	}
	for _, class := range (&catalog.Reader{DB: s.db}).With("pg_opclass", "opcintype", input) {
		if class.Bool("opcdefault") && class.OID("opcmethod") == catalog.BTreeMethod {
			return class.OID("oid")
		}
	}
	s.Fatalf("type %s has no B-tree operator class of its own", t)
	return 0
}

// constrain adds a constraint on some columns, by their numbers.
func (s *schema) constrain(t *table, n *pg.Constraint, columns []int) {
	first, options := t.columns[columns[0]-1], make([]int, len(columns))
	switch n.GetContype() {
	case pg.ConstrType_CONSTR_NOTNULL:
		first.notNull = true
	case pg.ConstrType_CONSTR_PRIMARY:
		for _, number := range columns {
			t.columns[number-1].notNull = true
		}
		t.key = columns
		s.addIndex(t, index{t.name + "_pkey", true, true, columns, options})
		assumeNumbered(first, columns, t.rows, "1")
	case pg.ConstrType_CONSTR_UNIQUE:
		s.addIndex(t, index{t.name + "_" + first.name + "_key", true, false, columns, options})
		assumeNumbered(first, columns, t.rows, "0")
	case pg.ConstrType_CONSTR_FOREIGN:
		parent := s.table(n.GetPktable().GetRelname())
		s.insert("pg_constraint", fields{
			"oid": word(s.newOID()), "conname": []byte(t.name + "_" + first.name + "_fkey"), "connamespace": word(firstOID), "contype": []byte("f"),
			"convalidated": truth(true), "conenforced": truth(true), "conrelid": word(t.oid), "confrelid": word(parent.oid),
			"conkey": vector(types.Int2OID, 2, 1, columns), "confkey": vector(types.Int2OID, 2, 1, parent.key),
		})
		assumeNumbered(first, columns, min(t.rows, parent.rows), "0")
	default:
		s.Fatalf("a schema of plans cannot have the constraint %v", n)
	}
}

// assumeNumbered gives a key of one column the statistics of the values from 1 to a count.
func assumeNumbered(c *column, key []int, count float64, correlation string) {
	if len(key) > 1 || c.statistics != nil {
		return
	}
	c.statistics = map[string]string{"n_distinct": fmt.Sprint(count), "correlation": correlation}
	if slices.Contains([]types.Kind{types.Int4, types.Int8}, c.typ.Kind) {
		c.statistics["histogram_bounds"] = fmt.Sprintf("{1,%.0f}", count)
	}
}
