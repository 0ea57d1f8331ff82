package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// systemSlots is room for a relation's system columns, which come before its own.
const systemSlots = 10

func (b *binder) relation(f *From, n *pg.RangeVar) (*entry, error) {
	if err := b.checkDatabase(n.GetCatalogname()); err != nil {
		return nil, err
	}
	relation, err := b.DB.FindRelation(n.GetSchemaname(), n.GetRelname(), b.Path)
	if err != nil {
		return nil, err
	}
	if relation.Kind == catalog.View && catalog.IsBuiltin(relation.OID) {
		return b.view(f, relation)
	}
	if err := relation.CheckScannable(); err != nil {
		return nil, err
	}
	if n.GetInh() {
		if f.Members, err = relation.Family(); err != nil {
			return nil, err
		}
	} else if relation.HasStorage() {
		f.Members = []*catalog.Relation{relation}
	}
	return b.table(f, relation)
}

// table gives an item a relation's columns.
func (b *binder) table(f *From, relation *catalog.Relation) (*entry, error) {
	columns, err := relation.Columns()
	if err != nil {
		return nil, err
	}
	f.Relation, f.Columns = relation, map[int]*catalog.Column{}
	b.giveOutputs(f, systemSlots+1+len(columns))
	isDropped := func(c *catalog.Column) bool { return c.Type == nil }
	if slices.ContainsFunc(columns, isDropped) {
		columns = slices.DeleteFunc(slices.Clone(columns), isDropped)
	}
	in := &entry{name: relation.Name, from: f, names: make([]string, len(columns))}
	for i, c := range columns {
		in.names[i] = c.Name
	}
	in.column = func(i int) (*expr.Expr, error) { return b.tableColumn(in, columns[i]) }
	return in, nil
}

// tableColumn returns a reference to a relation's column.
func (b *binder) tableColumn(in *entry, c *catalog.Column) (*expr.Expr, error) {
	f, slot := in.from, in.from.Outputs+systemSlots+c.Number
	if b.slots[slot] != nil {
		return new(*b.slots[slot]), nil
	}
	if err := b.checkColumnType(c.Type, c.Name); err != nil {
		return nil, err
	}
	if c.Virtual {
		value, err := b.generated(in, c)
		if err != nil {
			return nil, err
		}
		b.compute(f, slot, value)
	}
	e := expr.New(expr.Column, c.Type)
	e.Name, e.Table, e.Modifier, e.Slot = c.Name, in.name, c.Modifier, slot
	var err error
	if e.Collation, err = b.DB.Collation(c.Collation); e.Collation != nil {
		e.Strength = expr.Implicit
	}
	b.slots[slot], f.Columns[slot] = e, c
	return new(*e), err
}

// sampled binds TABLESAMPLE. Both methods take each row with the given chance.
func (b *binder) sampled(f *From, n *pg.RangeTableSample) (*entry, error) {
	method := strings.Join(words(n.GetMethod()), ".")
	if n.GetRepeatable() != nil || len(n.GetArgs()) != 1 || method != "bernoulli" && method != "system" {
		return nil, sqlstate.Unsupported("this form of TABLESAMPLE").WithHint("Use BERNOULLI or SYSTEM, without REPEATABLE.")
	}
	in, err := b.named(f, n.GetRelation().GetRangeVar())
	if err != nil {
		return nil, err
	}
	if f.Relation == nil {
		return nil, sqlstate.Errorf(sqlstate.FeatureNotSupported, "TABLESAMPLE clause can only be applied to tables and materialized views")
	}
	percent, err := b.withoutAggregates("TABLESAMPLE", n.GetArgs()[0])
	if err != nil {
		return nil, err
	}
	if percent.Op != expr.Const {
		return nil, sqlstate.Unsupported("a TABLESAMPLE percentage that is not a number")
	}
	share, err := b.percentage(percent)
	if err != nil {
		return nil, err
	}
	chance, err := b.builtinCall("random")
	if err != nil {
		return nil, err
	}
	f.Sample, err = b.operator([]string{"pg_catalog", "<"}, chance, chance.AsConst(types.Element{Datum: types.FloatDatum(share)}))
	return in, err
}

// percentage returns a constant from 0 to 100 as a share.
func (b *binder) percentage(constant *expr.Expr) (float64, error) {
	invalid := sqlstate.Errorf(sqlstate.InvalidTablesampleArgument, "sample percentage must be between 0 and 100")
	float8, err := b.DB.Type(types.Float8OID)
	if err != nil {
		return 0, err
	}
	printer, err := constant.Type.Printer(b.Style)
	if err != nil || constant.Value.Null {
		return 0, invalid
	}
	text, err := printer(nil, constant.Value.Datum)
	if err != nil {
		return 0, err
	}
	if value, err := float8.Parse(string(text), types.NoModifier, b.Style); err != nil || value.Float() >= 0 && value.Float() <= 100 {
		return value.Float() / 100, err
	}
	return 0, invalid
}

// IsUniqueKey reports whether some expressions include a table's whole primary key.
func (f *From) IsUniqueKey(list []*expr.Expr) (bool, error) {
	// A primary key does not cover a table's heirs.
	if f.Relation == nil || f.Relation.Kind != catalog.PartitionedTable && len(f.Members) > 1 {
		return false, nil
	}
	indexes, err := f.Relation.Indexes()
	return slices.ContainsFunc(indexes, func(index *catalog.Index) bool {
		return index.Primary && index.Immediate && !slices.ContainsFunc(index.Keys, func(key catalog.IndexKey) bool {
			return !slices.ContainsFunc(list, func(e *expr.Expr) bool {
				return e.Op == expr.Column && f.Columns[e.Slot] != nil && f.Columns[e.Slot].Number == key.Column
			})
		})
	}), err
}
