package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// pack makes an array of values that already have the element type.
func (b *binder) pack(element *types.Type, values []*expr.Expr) (*expr.Expr, error) {
	t, err := b.arrayOf(element)
	if err != nil {
		return nil, err
	}
	return b.node(expr.Array, t, values...)
}

func isPlainArray(t *types.Type) bool { return t.Element != nil && t.ArrayOID == 0 }

// array binds ARRAY[...]. The wanted type, from a cast around it, may be nil.
func (b *binder) array(n *pg.A_ArrayExpr, wanted *types.Type, modifier int32) (*expr.Expr, error) {
	items := make([]*expr.Expr, len(n.GetElements()))
	for i, node := range n.GetElements() {
		var err error
		if inner := node.GetAArrayExpr(); inner != nil {
			items[i], err = b.array(inner, wanted, modifier)
		} else {
			items[i], err = b.expr(node)
		}
		if err != nil {
			return nil, err
		}
	}
	stacked := slices.ContainsFunc(items, func(e *expr.Expr) bool { return isPlainArray(e.Type) })
	return b.arrayFrom(items, stacked, wanted, modifier, explicitly)
}

// arrayFrom makes an array of elements, or if stacked is set, of rows. The wanted type may be nil.
func (b *binder) arrayFrom(items []*expr.Expr, stacked bool, wanted *types.Type, modifier int32, how insistence) (_ *expr.Expr, err error) {
	switch {
	case wanted != nil && stacked && len(items) > 0:
		items, err = b.coerceAll(items, wanted, modifier, how)
	case wanted != nil:
		if items, err = b.coerceAll(items, wanted.Element, modifier, how); err != nil {
			return nil, err
		}
		return b.node(expr.Array, wanted, items...)
	case len(items) == 0:
		err = sqlstate.Errorf(sqlstate.IndeterminateDatatype, "cannot determine type of empty array").
			WithHint("Explicitly cast to the desired type, for example ARRAY[]::integer[].")
	default:
		items, err = b.unify("ARRAY", items)
	}
	switch {
	case err != nil:
		return nil, err
	case stacked:
		return b.node(expr.Stack, items[0].Type, items...)
	}
	return b.pack(items[0].Type, items)
}

// subscripts binds a value and the subscripts and field names that follow it.
func (b *binder) subscripts(n *pg.A_Indirection) (*expr.Expr, error) {
	e, err := b.expr(n.GetArg())
	for steps := n.GetIndirection(); err == nil && len(steps) > 0; {
		end := slices.IndexFunc(steps, func(step *pg.Node) bool { return step.GetAIndices() == nil })
		switch {
		case end < 0:
			return b.subscripted(e, steps)
		case end > 0:
			e, err = b.subscripted(e, steps[:end])
		case steps[0].GetAStar() != nil:
			err = sqlstate.Errorf(sqlstate.FeatureNotSupported, `row expansion via "*" is not supported here`)
		default:
			e, err = b.field(e, steps[0].GetString_().GetSval())
		}
		steps = steps[max(end, 1):]
	}
	return e, err
}

// subscript is what stands in one pair of brackets. A bound that is left out is nil.
type subscript struct {
	isSlice      bool
	lower, upper *expr.Expr
}

func (b *binder) subscripted(container *expr.Expr, nodes []*pg.Node) (*expr.Expr, error) {
	steps, err := mapped(nodes, func(node *pg.Node) (step subscript, err error) {
		indices := node.GetAIndices()
		step.isSlice = indices.GetIsSlice()
		if indices.GetLidx() != nil {
			step.lower, err = b.expr(indices.GetLidx())
		}
		if indices.GetUidx() != nil && err == nil {
			step.upper, err = b.expr(indices.GetUidx())
		}
		return step, err
	})
	if err != nil {
		return nil, err
	}
	return b.subscriptOf(container, steps)
}

func (b *binder) subscriptOf(container *expr.Expr, steps []subscript) (*expr.Expr, error) {
	sliced := slices.ContainsFunc(steps, func(step subscript) bool { return step.isSlice })
	switch t := container.Type; {
	case t.Kind == types.JSONB && sliced:
		return nil, sqlstate.Errorf(sqlstate.DatatypeMismatch, "jsonb subscript does not support slices")
	case t.Kind == types.JSONB:
		return b.jsonbSubscripts(container, steps)
	case singleSubscripts[t.Kind].call != nil && !sliced && len(steps) == 1:
		return b.singleSubscript(container, steps[0].upper)
	case slices.Contains([]types.Kind{types.Name, types.Point, types.Box, types.Segment, types.Line, types.HStore, types.AnyArray}, t.Kind):
		return nil, sqlstate.Unsupported("subscripting type %s in this way", typeName(t))
	case t.Element == nil:
		return nil, sqlstate.Errorf(sqlstate.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", typeName(t))
	case len(steps) > types.MaxDimensions:
		return nil, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "number of array dimensions exceeds the maximum allowed (%d)", types.MaxDimensions)
	}
	args := []*expr.Expr{container}
	for _, step := range steps {
		upper, err := b.index(step.upper, expr.NoUpperBound)
		if err != nil {
			return nil, err
		}
		if sliced {
			// Beside a slice, a plain subscript n means 1:n.
			omitted := int64(1)
			if step.isSlice {
				omitted = expr.NoLowerBound
			}
			lower, err := b.index(step.lower, omitted)
			if err != nil {
				return nil, err
			}
			args = append(args, lower)
		}
		args = append(args, upper)
	}
	if !sliced {
		return b.node(expr.Subscript, container.Type.Element, args...)
	}
	t, err := b.arrayOf(container.Type.Element)
	if err != nil {
		return nil, err
	}
	return b.node(expr.Slice, t, args...)
}

func (b *binder) index(e *expr.Expr, omitted int64) (*expr.Expr, error) {
	if e == nil {
		return wordConstant(b.int4Type, omitted), nil
	}
	return b.require("an array subscript", e, b.int4Type)
}

// singleSubscripts has the types other than arrays and jsonb that take a subscript.
var singleSubscripts = map[types.Kind]struct {
	call          *expr.Call
	index, result types.OID
}{
	types.HStore: {syntaxCall("fetchval", true, builtin.HStoreValue), types.TextOID, types.TextOID},
	types.Point:  {syntaxCall("coordinate", true, builtin.PointCoordinate), types.Int4OID, types.Float8OID},
	types.Name:   {syntaxCall("name_byte", true, builtin.NameByte), types.Int4OID, types.CharOID},
}

func (b *binder) singleSubscript(container, index *expr.Expr) (*expr.Expr, error) {
	form := singleSubscripts[container.Type.Kind]
	indexType, indexErr := b.DB.Type(form.index)
	result, resultErr := b.DB.Type(form.result)
	err := cmp.Or(indexErr, resultErr)
	if err != nil {
		return nil, err
	}
	if index, err = b.require("a subscript", index, indexType); err != nil {
		return nil, err
	}
	return b.applySyntax(form.call, result, container, index)
}

// jsonbSubscripts binds document[a][b], which is document #> ARRAY[a, b].
func (b *binder) jsonbSubscripts(document *expr.Expr, steps []subscript) (_ *expr.Expr, err error) {
	path := make([]*expr.Expr, len(steps))
	for i, step := range steps {
		e := step.upper
		if e.Type.Kind != types.Int2 && e.Type.Kind != types.Int4 {
			if isText, err := b.canCoerce(e.Type, b.textType, implicitly); err != nil {
				return nil, err
			} else if !isText {
				return nil, at(e.Position, sqlstate.Errorf(sqlstate.DatatypeMismatch, "subscript type %s is not supported", typeName(e.Type)).
					WithHint("A jsonb subscript must be an integer or text."))
			}
		}
		if path[i], err = b.coerce(e, b.textType, types.NoModifier, explicitly); err != nil {
			return nil, err
		}
	}
	array, err := b.pack(b.textType, path)
	if err != nil {
		return nil, err
	}
	return b.operator([]string{"pg_catalog", "#>"}, document, array)
}
