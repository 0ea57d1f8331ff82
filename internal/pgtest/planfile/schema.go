package planfile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/demo"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/sql/parse"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Open connects to the demo cluster, with more tables in the schema "plans", which is first in the search path.
// They can be planned, but have no rows. The script has these statements:
//
//	CREATE TABLE t (id int PRIMARY KEY, a int NOT NULL REFERENCES u, b text, UNIQUE (a, b)) WITH (rows = 1e6);
//	CREATE [UNIQUE] INDEX name ON t (a, b DESC);
//	ALTER TABLE t ALTER b SET (n_distinct = 50, null_frac = 0.1, correlation = 1,
//		most_common_vals = '{x,y}', most_common_freqs = '{0.5,0.2}', histogram_bounds = '{a,m,z}');
//
// Columns get statistics of their own accord if they are a whole key, or refer to one. Other columns have none unless they are set.
func Open(t testing.TB, script string) *conn.Conn {
	files, err := demo.Files()
	must(t, err)
	s := &schema{catalogs: catalogs{TB: t, db: shopIn(t, files), files: files}, lastOID: firstOID}
	statements, err := parse.Parse(script)
	must(t, err)
	for _, n := range statements {
		s.run(n)
	}
	s.write()
	src, err := source.New(source.InMemory("plans", files))
	must(t, err)
	engine := differential.EngineOn(t, src)
	engine.Preset("search_path", "plans, public")
	c, err := engine.Connect("shop")
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

func shopIn(t testing.TB, files map[string][]byte) *catalog.Database {
	src, err := source.New(source.InMemory("demo", files))
	must(t, err)
	cluster, err := catalog.Open(src, memctx.NewPool())
	must(t, err)
	db, err := cluster.Database("shop")
	must(t, err)
	return db
}

// firstOID is that of the schema. It lies beyond the demo's own objects.
const firstOID types.OID = 1 << 20

// schema is what a script has declared so far.
type schema struct {
	catalogs
	tables  []*table
	lastOID types.OID
}

type table struct {
	oid     types.OID
	name    string
	rows    float64
	columns []*column
	// key has the primary key's column numbers.
	key []int
}

type column struct {
	name     string
	typ      *types.Type
	modifier int32
	notNull  bool
	// statistics has the fields of pg_stats as text, or is nil.
	statistics map[string]string
}

func (s *schema) newOID() types.OID {
	s.lastOID++
	return s.lastOID
}

func (s *schema) table(name string) *table {
	i := slices.IndexFunc(s.tables, func(t *table) bool { return t.name == name })
	if i < 0 {
		s.Fatalf("the schema has no table %q", name)
	}
	return s.tables[i]
}

// number returns a column's attnum.
func (s *schema) number(t *table, name string) int {
	i := slices.IndexFunc(t.columns, func(c *column) bool { return c.name == name })
	if i < 0 {
		s.Fatalf("table %q has no column %q", t.name, name)
	}
	return i + 1
}

func (s *schema) numbers(t *table, names []*pg.Node) (numbers []int) {
	for _, name := range names {
		numbers = append(numbers, s.number(t, name.GetString_().GetSval()))
	}
	return numbers
}

func (s *schema) float(text string) float64 {
	f, err := strconv.ParseFloat(text, 64)
	must(s, err)
	return f
}

func optionsOf(list []*pg.Node) map[string]string {
	options := map[string]string{}
	for _, n := range list {
		arg := n.GetDefElem().GetArg()
		options[n.GetDefElem().GetDefname()] = cmp.Or(arg.GetString_().GetSval(), arg.GetFloat().GetFval(), strconv.Itoa(int(arg.GetInteger().GetIval())))
	}
	return options
}

func (s *schema) run(n *pg.Node) {
	switch {
	case n.GetCreateStmt() != nil:
		s.createTable(n.GetCreateStmt())
	case n.GetIndexStmt() != nil:
		s.createIndex(n.GetIndexStmt())
	case n.GetAlterTableStmt() != nil:
		t := s.table(n.GetAlterTableStmt().GetRelation().GetRelname())
		for _, command := range n.GetAlterTableStmt().GetCmds() {
			change := command.GetAlterTableCmd()
			t.columns[s.number(t, change.GetName())-1].statistics = optionsOf(change.GetDef().GetList().GetItems())
		}
	default:
		s.Fatalf("a schema of plans cannot have the statement %v", n)
	}
}

func (s *schema) createTable(n *pg.CreateStmt) {
	t := &table{oid: s.newOID(), name: n.GetRelation().GetRelname(), rows: s.float(optionsOf(n.GetOptions())["rows"])}
	s.tables = append(s.tables, t)
	for _, element := range n.GetTableElts() {
		if constraint := element.GetConstraint(); constraint != nil {
			s.constrain(t, constraint, s.numbers(t, slices.Concat(constraint.GetKeys(), constraint.GetFkAttrs())))
			continue
		}
		t.columns = append(t.columns, s.columnOf(element.GetColumnDef()))
		for _, constraint := range element.GetColumnDef().GetConstraints() {
			s.constrain(t, constraint.GetConstraint(), []int{len(t.columns)})
		}
	}
}

func (s *schema) columnOf(n *pg.ColumnDef) *column {
	names := n.GetTypeName().GetNames()
	name := strings.Repeat("_", len(n.GetTypeName().GetArrayBounds())) + names[len(names)-1].GetString_().GetSval()
	c := &column{name: n.GetColname(), typ: s.typeNamed(name), modifier: types.NoModifier}
	var args []int32
	for _, arg := range n.GetTypeName().GetTypmods() {
		args = append(args, arg.GetAConst().GetIval().GetIval())
	}
	if args != nil {
		var err error
		c.modifier, err = c.typ.Modifier(args)
		must(s, err)
	}
	return c
}

func (s *schema) typeNamed(name string) *types.Type {
	t, err := s.db.Type(s.oidOf("pg_type", "typname", name))
	must(s, err)
	return t
}

// typeRow returns a type's row of pg_type.
func (s *schema) typeRow(t *types.Type) *catalog.Row {
	return (&catalog.Reader{DB: s.db}).Get("pg_type", t.OID)
}

// write adds the tables themselves, whose statistics are now final.
func (s *schema) write() {
	const heapMethod, tupleOverhead, varyingWidth = 2, 28, 24
	s.insert("pg_namespace", fields{"oid": word(firstOID), "nspname": []byte("plans")})
	for _, t := range s.tables {
		width := tupleOverhead
		for i, c := range t.columns {
			s.addAttribute(t.oid, i+1, c)
			s.addStatistics(t, i+1, c)
			width += max(c.typ.Length, 0)
			if c.typ.Length < 0 {
				width += varyingWidth
			}
		}
		s.addRelation(t.oid, t.rows, width, fields{
			"relname": []byte(t.name), "relkind": word(catalog.OrdinaryTable), "relam": word(heapMethod),
			"relnatts": word(len(t.columns)), "relhasindex": truth(true),
		})
	}
}

// addRelation completes and adds a row of pg_class.
func (s *schema) addRelation(oid types.OID, rows float64, width int, row fields) {
	pages := int(rows)*width/page.Size + 1
	row["oid"], row["relfilenode"], row["relnamespace"] = word(oid), word(oid), word(firstOID)
	row["relpages"], row["reltuples"] = word(pages), float4(rows)
	row["relpersistence"], row["relispopulated"] = []byte("p"), truth(true)
	s.insert("pg_class", row)
	s.addFiles(oid, pages)
}

func (s *schema) addAttribute(relation types.OID, number int, c *column) {
	typ := s.typeRow(c.typ)
	s.insert("pg_attribute", fields{
		"attrelid": word(relation), "attname": []byte(c.name), "attnum": word(number), "atttypid": word(c.typ.OID), "atttypmod": word(c.modifier),
		"attlen": word(c.typ.Length), "attalign": word(typ.Char("typalign")), "attcollation": word(typ.OID("typcollation")), "attnotnull": truth(c.notNull),
	})
}

func (s *schema) addStatistics(t *table, number int, c *column) {
	const mostCommonKind, histogramKind, correlationKind = 1, 2, 3
	if c.statistics == nil {
		return
	}
	figure := func(name string) []byte { return float4(s.float(cmp.Or(c.statistics[name], "0"))) }
	array := func(typeName, text string) []byte {
		value, err := s.typeNamed("_"+typeName).Parse(text, types.NoModifier, &types.Style{})
		must(s, err)
		return value.Bytes
	}
	own := s.typeRow(c.typ).Name("typname")
	row := fields{"starelid": word(t.oid), "staattnum": word(number), "stanullfrac": figure("null_frac"), "stadistinct": figure("n_distinct")}
	if values := c.statistics["most_common_vals"]; values != "" {
		row["stakind1"], row["stavalues1"], row["stanumbers1"] = word(mostCommonKind), array(own, values), array("float4", c.statistics["most_common_freqs"])
	}
	if values := c.statistics["histogram_bounds"]; values != "" {
		row["stakind2"], row["stavalues2"] = word(histogramKind), array(own, values)
	}
	row["stakind3"], row["stanumbers3"] = word(correlationKind), array("float4", "{"+cmp.Or(c.statistics["correlation"], "0")+"}")
	s.insert("pg_statistic", row)
}
