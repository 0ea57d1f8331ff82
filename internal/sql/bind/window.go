package bind

import (
	"math/bits"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/window"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The bits of a window's frame options. Each bit for the end is twice that for the start.
const (
	frameWritten           = 0x1
	frameRows              = 0x4
	frameGroups            = 0x8
	frameFromFirst         = 0x20
	frameFromLast          = 0x80
	frameFromPreceding     = 0x800
	frameFromFollowing     = 0x2000
	frameExcludeCurrentRow = 0x8000
	frameExcludeGroup      = 0x10000
	frameExcludeTies       = 0x20000

	frameOffsets = frameFromPreceding | frameFromPreceding<<1 | frameFromFollowing | frameFromFollowing<<1
)

func windowError(format string, args ...any) error {
	return sqlstate.Errorf(sqlstate.WindowingError, format, args...)
}

func (b *binder) namedWindow(name string) *pg.WindowDef {
	if i := slices.IndexFunc(b.scope.windows, func(w *pg.WindowDef) bool { return w.GetName() == name }); i >= 0 {
		return b.scope.windows[i]
	}
	return nil
}

func (b *binder) namedWindows(nodes []*pg.Node) error {
	for _, node := range nodes {
		if name := node.GetWindowDef().GetName(); b.namedWindow(name) != nil {
			return windowError("window %q is already defined", name)
		}
		w, err := b.inherit(node.GetWindowDef(), node.GetWindowDef().GetRefname())
		if err != nil {
			return err
		}
		b.scope.windows = append(b.scope.windows, w)
	}
	return nil
}

// inherit returns a window with the keys of the one that it names, if it names one.
func (b *binder) inherit(w *pg.WindowDef, name string) (*pg.WindowDef, error) {
	base := b.namedWindow(name)
	switch {
	case name == "":
		return w, nil
	case base == nil:
		return nil, sqlstate.Errorf(sqlstate.UndefinedObject, "window %q does not exist", name)
	case w.GetRefname() == "":
		return base, nil
	case w.GetPartitionClause() != nil:
		return nil, windowError("cannot override PARTITION BY clause of window %q", name)
	case w.GetOrderClause() != nil && base.GetOrderClause() != nil:
		return nil, windowError("cannot override ORDER BY clause of window %q", name)
	case base.GetFrameOptions()&frameWritten != 0:
		return nil, windowError("cannot copy window %q because it has a frame clause", name)
	}
	return &pg.WindowDef{
		Name: w.GetName(), PartitionClause: base.GetPartitionClause(), OrderClause: slices.Concat(base.GetOrderClause(), w.GetOrderClause()),
		FrameOptions: w.GetFrameOptions(), StartOffset: w.GetStartOffset(), EndOffset: w.GetEndOffset(),
	}, nil
}

// windowSpec is a window whose parts are bound. It has an offset for each bound of the frame that needs one.
type windowSpec struct {
	partition []*expr.Expr
	order     []expr.SortKey
	options   int32
	offsets   []*expr.Expr
}

// windowed binds a call with OVER, whose arguments have been converted to the types that f takes.
func (b *binder) windowed(n *pg.FuncCall, f *catalog.Function, result *types.Type, args []*expr.Expr) (*expr.Expr, error) {
	if n.GetAggDistinct() || n.GetAggOrder() != nil {
		return nil, sqlstate.Errorf(sqlstate.FeatureNotSupported, "DISTINCT and ORDER BY are not implemented for window functions")
	}
	var filter *expr.Expr
	if n.GetAggFilter() != nil {
		conditions, err := b.requireAll("FILTER", n.GetAggFilter())
		if err != nil {
			return nil, err
		}
		filter = conditions[0]
	}
	w, err := b.inherit(n.GetOver(), n.GetOver().GetName()+n.GetOver().GetRefname())
	if err != nil {
		return nil, err
	}
	over, err := b.window(w)
	if err != nil {
		return nil, err
	}
	return b.windowCall(f, result, args, filter, over)
}

func (b *binder) window(w *pg.WindowDef) (over windowSpec, err error) {
	over.options = w.GetFrameOptions()
	over.partition, err = mapped(w.GetPartitionClause(), b.whole)
	if err != nil {
		return over, err
	}
	over.order, err = mapped(w.GetOrderClause(), func(term *pg.Node) (expr.SortKey, error) { return b.sortKey(term.GetSortBy(), b.whole) })
	if err != nil {
		return over, err
	}
	offsets := slices.DeleteFunc([]*pg.Node{w.GetStartOffset(), w.GetEndOffset()}, func(node *pg.Node) bool { return node == nil })
	over.offsets, err = mapped(offsets, func(node *pg.Node) (*expr.Expr, error) { return b.fixedValue("a window's frame", node) })
	return over, err
}

// windowCall makes the node of a call with OVER. filter may be nil.
func (b *binder) windowCall(f *catalog.Function, result *types.Type, args []*expr.Expr, filter *expr.Expr, over windowSpec) (*expr.Expr, error) {
	if !f.IsAggregate && (!f.Own || !window.Supports(f.Signature)) {
		return nil, notBuilt(f, "")
	}
	e, err := b.node(expr.Windowed, result, args...)
	if err != nil {
		return nil, err
	}
	e.Over = &expr.Window{Function: f, Arguments: len(args), Filtered: filter != nil}
	if f.IsAggregate {
		e.Over.Aggregate, err = b.aggregateImplementation(f, args, result)
		if err != nil {
			return nil, err
		}
	}
	if e.Over.Collation, err = b.inputCollation(args...); err != nil {
		return nil, err
	}
	if f.Is("min", "max") {
		b.noteOrder(e.Over.Collation, result)
	}
	if filter != nil {
		args = append(args, filter)
	}
	keys, err := b.windowKeys(e.Over, over)
	args = append(args, keys...)
	for i := 0; err == nil && i < len(args); i++ {
		err = checkPlain(args[i], "a window function's arguments or window")
	}
	return e.WithArgs(args), err
}

// windowKeys describes a window in over, and returns its keys and offsets.
func (b *binder) windowKeys(over *expr.Window, w windowSpec) (keys []*expr.Expr, err error) {
	over.Partitions = len(w.partition)
	keys, err = expr.Map(w.partition, b.sortable)
	if err != nil {
		return nil, err
	}
	for _, key := range w.order {
		keys = append(keys, key.Expr)
		over.Order = append(over.Order, expr.SortKey{Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	over.Frame = frameOf(w.options)
	order := keys[over.Partitions:]
	if over.Frame.Mode == window.Groups && len(order) == 0 {
		return nil, windowError("GROUPS mode requires an ORDER BY clause")
	}
	if len(w.offsets) != bits.OnesCount32(uint32(w.options&frameOffsets)) {
		return nil, nodetree.ErrMalformed
	}
	offsets, err := expr.Map(w.offsets, func(offset *expr.Expr) (*expr.Expr, error) { return b.frameOffset(over.Frame.Mode, offset, order) })
	return append(keys, offsets...), err
}

func frameOf(options int32) window.Frame {
	bound := func(options int32) window.Bound {
		for bit, kind := range map[int32]window.BoundKind{
			frameFromFirst: window.UnboundedPreceding, frameFromLast: window.UnboundedFollowing,
			frameFromPreceding: window.Preceding, frameFromFollowing: window.Following,
		} {
			if options&bit != 0 {
				return window.Bound{Kind: kind}
			}
		}
		return window.Bound{Kind: window.CurrentRow}
	}
	frame := window.Frame{Mode: window.Range, Start: bound(options), End: bound(options >> 1)}
	switch options & (frameRows | frameGroups) {
	case frameRows:
		frame.Mode = window.Rows
	case frameGroups:
		frame.Mode = window.Groups
	}
	frame.Exclude = map[int32]window.Exclusion{
		frameExcludeCurrentRow: window.ExcludeCurrentRow, frameExcludeGroup: window.ExcludeGroup, frameExcludeTies: window.ExcludeTies,
	}[options&(frameExcludeCurrentRow|frameExcludeGroup|frameExcludeTies)]
	return frame
}

// rangeOffsets has, for each kind of key, the type in which RANGE measures distances.
var rangeOffsets = map[types.Kind]types.OID{
	types.Int2: types.Int8OID, types.Int4: types.Int8OID, types.Int8: types.Int8OID,
	types.Float4: types.Float8OID, types.Float8: types.Float8OID, types.Numeric: types.NumericOID,
	types.Date: types.IntervalOID, types.Time: types.IntervalOID, types.Timestamp: types.IntervalOID,
	types.TimestampTZ: types.IntervalOID, types.Interval: types.IntervalOID,
}

func (b *binder) frameOffset(mode window.Mode, offset *expr.Expr, order []*expr.Expr) (*expr.Expr, error) {
	if mode != window.Range {
		return b.require("ROWS", offset, b.int8Type)
	}
	if len(order) != 1 {
		return nil, windowError("RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column")
	}
	unfit := sqlstate.Unsupported("RANGE with an offset of type %s over a column of type %s", typeName(offset.Type), typeName(order[0].Type))
	oid, measurable := rangeOffsets[order[0].Type.Kind]
	if !measurable {
		return nil, unfit
	}
	t, err := b.DB.Type(oid)
	if err != nil {
		return nil, err
	}
	if fits, err := b.canCoerce(offset.Type, t, implicitly); err != nil {
		return nil, err
	} else if !fits {
		return nil, unfit
	}
	return b.coerce(offset, t, types.NoModifier, implicitly)
}
