package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (b *binder) relation(f *logical.From, n *pg.RangeVar) (*entry, error) {
	if err := b.checkDatabase(n.GetCatalogname()); err != nil {
		return nil, err
	}
	relation, err := b.DB.FindRelation(n.GetSchemaname(), n.GetRelname(), b.Path)
	if err != nil {
		return nil, err
	}
	return b.relationItem(f, relation, n.GetInh())
}

// relationItem makes an item the rows of a table or a view. Without inherit, a table's heirs are left out.
func (b *binder) relationItem(f *logical.From, relation *catalog.Relation, inherit bool) (*entry, error) {
	if relation.Kind == catalog.View {
		return b.view(f, relation)
	}
	if err := relation.CheckScannable(); err != nil {
		return nil, err
	}
	scan := func(f *logical.From) (_ *entry, err error) {
		if inherit {
			f.Members, err = relation.Family()
		} else if relation.HasStorage() {
			f.Members = []*catalog.Relation{relation}
		}
		if err != nil {
			return nil, err
		}
		return b.table(f, relation)
	}
	if b.reader == 0 || catalog.IsBuiltin(relation.OID) {
		return scan(f)
	}
	security, err := relation.RowSecurity(b.reader)
	if err != nil {
		return nil, err
	}
	if security == nil {
		return scan(f)
	}
	return b.secured(f, relation, security, scan)
}

func isDropped(c *catalog.Column) bool { return c.Type == nil }

func liveColumns(relation *catalog.Relation) ([]*catalog.Column, error) {
	columns, err := relation.Columns()
	if slices.ContainsFunc(columns, isDropped) {
		columns = slices.DeleteFunc(slices.Clone(columns), isDropped)
	}
	return columns, err
}

func columnNames(columns []*catalog.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// table gives an item a relation's columns.
func (b *binder) table(f *logical.From, relation *catalog.Relation) (*entry, error) {
	all, err := relation.Columns()
	if err != nil {
		return nil, err
	}
	b.Table(f, relation, len(all))
	columns, err := liveColumns(relation)
	in := &entry{name: relation.Name, from: f, names: columnNames(columns), relation: relation}
	in.attribute = func(c *catalog.Column) (*expr.Expr, error) { return b.tableColumn(in, c) }
	in.column = func(i int) (*expr.Expr, error) { return in.attribute(columns[i]) }
	return in, err
}

// tableColumn returns a reference to a relation's column.
func (b *binder) tableColumn(in *entry, c *catalog.Column) (*expr.Expr, error) {
	f, slot := in.from, in.from.SlotOf(c.Number)
	if b.Slots[slot] != nil {
		return b.Column(slot), nil
	}
	if err := b.checkColumnType(c.Type, c.Name); err != nil {
		return nil, err
	}
	if c.Virtual {
		value, err := b.generated(in, c)
		if err != nil {
			return nil, err
		}
		b.Compute(f, slot, value)
	}
	order, err := b.DB.Collation(c.Collation)
	return b.TableColumn(f, in.name, c, order), err
}

var errSampleForm = sqlstate.Unsupported("this form of TABLESAMPLE").WithHint("Use BERNOULLI or SYSTEM, without REPEATABLE.")

// sampled binds TABLESAMPLE. Both methods take each row with the given chance.
func (b *binder) sampled(f *logical.From, n *pg.RangeTableSample) (*entry, error) {
	method := strings.Join(words(n.GetMethod()), ".")
	if n.GetRepeatable() != nil || len(n.GetArgs()) != 1 || method != "bernoulli" && method != "system" {
		return nil, errSampleForm
	}
	in, err := b.named(f, n.GetRelation().GetRangeVar())
	if err != nil {
		return nil, err
	}
	percent, err := b.withoutAggregates("TABLESAMPLE", n.GetArgs()[0])
	if err != nil {
		return nil, err
	}
	return in, b.sample(f, percent)
}

func (b *binder) sample(f *logical.From, percent *expr.Expr) error {
	if f.Relation == nil {
		return sqlstate.Errorf(sqlstate.FeatureNotSupported, "TABLESAMPLE clause can only be applied to tables and materialized views")
	}
	// A stored tree has the number under its cast to real.
	if percent.Op == expr.Function && percent.Call.Function.Is("float4") {
		percent = percent.Args[0]
	}
	if percent.Op != expr.Const {
		return sqlstate.Unsupported("a TABLESAMPLE percentage that is not a number")
	}
	share, err := b.percentage(percent)
	if err != nil {
		return err
	}
	chance, err := b.builtinCall("random")
	if err != nil {
		return err
	}
	f.Sample, err = b.operator([]string{"pg_catalog", "<"}, chance, chance.AsConst(types.Element{Datum: types.FloatDatum(share)}))
	return err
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
