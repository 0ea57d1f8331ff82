package bind

import (
	"slices"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/sql/sysfunc"
	"github.com/pgsift/pgsift/internal/value/types"
)

// asStored binds pg_column_size or pg_column_compression. Their answer depends on where a value comes from, so
// it is known for what a table holds and for what has just been made, but not for what passed through a subquery.
func (b *binder) asStored(f *catalog.Function, value *expr.Expr) (*expr.Expr, error) {
	for value.Op == expr.Relabel {
		value = value.Args[0]
	}
	wantsSize := f.Is("pg_column_size")
	var item *logical.From
	if value.Op == expr.Column {
		item = b.ItemOf(value.Slot)
	}
	var result *expr.Expr
	switch t := value.Type; {
	case t.Length > 0 && wantsSize:
		result = wordConstant(b.int4Type, int64(t.Length))
	case t.Length == attr.Varlena && isJustMade(value) && wantsSize:
		return b.applySyntax(&expr.Call{Function: f, Implementation: builtin.SizeInMemory}, b.int4Type, value)
	case t == b.unknownType && value.Op == expr.Const && wantsSize:
		result = wordConstant(b.int4Type, int64(len(value.Value.Bytes)+len("\x00")))
	case t.Length > 0 || isJustMade(value):
		return b.constant(f.Result, types.Element{Null: true})
	case item != nil && item.Relation != nil && item.Computed[value.Slot] == nil && item.Columns[value.Slot].Number > 0:
		return b.inTuple(f, item, item.Columns[value.Slot].Name)
	case item != nil && item.Relation != nil && value.Slot == item.End-1 && len(item.Members) <= 1 && wantsSize:
		return b.inTuple(f, item, "")
	default:
		return nil, sqlstate.Unsupported("%s of this value", f.Name).WithHint("Give it a table's column or whole row, in the query that reads that table.")
	}
	return b.node(expr.Case, b.int4Type, b.condition(expr.IsNotNull, value), result, result.AsConst(types.Element{Null: true}))
}

// isJustMade reports whether a value is surely whole, and has its bytes here as a server has them.
func isJustMade(e *expr.Expr) bool {
	if !slices.Contains([]types.Kind{types.Text, types.Bpchar, types.Bytea, types.Numeric, types.JSON, types.JSONB, types.Array}, e.Type.Kind) {
		return false
	}
	switch e.Op {
	case expr.Const, expr.ViaText, expr.Array:
		return true
	case expr.Function:
		return e.Call.Function.Is("textcat", "byteacat", "repeat", "concat", "md5", "to_json", "to_jsonb", "row_to_json", "jsonb_build_object", "json_build_object")
	default:
		return false
	}
}

func (b *binder) inTuple(f *catalog.Function, item *logical.From, column string) (*expr.Expr, error) {
	args, err := mapped([]int{heap.TupleColumn, heap.TableOIDColumn}, func(number int) (*expr.Expr, error) { return b.systemColumn(item, number, f.Name) })
	if err != nil {
		return nil, err
	}
	name, err := b.builtinConstant(types.NameOID, types.Datum{Bytes: []byte(column)})
	if err != nil {
		return nil, err
	}
	implementation := sysfunc.Env{DB: item.Relation.Database()}.AsStored()
	return b.applySyntax(&expr.Call{Function: f, Implementation: implementation}, f.Result, append(args, name)...)
}

// systemColumn returns one of a table's for a function, unless a user's column hides it.
func (b *binder) systemColumn(item *logical.From, number int, function string) (*expr.Expr, error) {
	c, err := item.Relation.ColumnNumbered(number)
	if err != nil {
		return nil, err
	}
	if c.Number != number {
		return nil, sqlstate.Unsupported("%s in a table that has a column named %s", function, c.Name)
	}
	return b.tableColumn(&entry{name: item.Relation.Name, from: item}, c)
}
