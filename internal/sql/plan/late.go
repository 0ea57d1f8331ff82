package plan

import (
	"context"
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Late is what a scan needs to choose its indexes each time that it starts, because
// its conditions compare columns with values that are known only then.
type Late struct {
	// Values are those values. They read no column of the scan.
	Values []*expr.Expr
	// Passing is nil, or says which hash join hands the scan its keys.
	Passing *Passing

	// template is the scan's conditions, with an Argument for each of Values.
	template       []*expr.Expr
	orders         []wantedOrder
	env            Env
	needsHeapOrder bool
}

// Passing lets a hash join's probe side search an index for the keys of the build
// side, as a nested loop would, but for all at once and in the order of the heap.
type Passing struct {
	// Column is the key's position in the build side.
	Column int
	// MaxKeys is the most keys for which that is any cheaper than the plain scan.
	MaxKeys int
	// test compares the scan's column with a stand-in for the keys.
	test *expr.Expr
}

// Keys are the values that a Passing has found, in any order and with repeats.
type Keys struct{ Values []types.Datum }

// maxPassedKeys bounds the memory that a Passing takes outside the pool.
const maxPassedKeys = 100_000

// lateParts returns a scan's conditions with an Argument for each value that a column is compared with,
// if that is known at the start of the scan but not now. It returns those values too.
func lateParts(conditions []*expr.Expr) (template, values []*expr.Expr) {
	mark := func(e *expr.Expr) *expr.Expr {
		switch {
		case e.Op == expr.And || e.Op == expr.Or || e.Op == expr.Not:
			return nil
		case e.Op != expr.Function && e.Op != expr.Any || len(e.Args) != 2:
			return e
		}
		for i, value := range e.Args {
			if e.Args[1-i].Has(expr.Column) && !isConstant(value) && !value.Has(expr.Column) && !value.IsVolatile() {
				args := slices.Clone(e.Args)
				args[i] = value.AsColumn(len(values))
				args[i].Op, values = expr.Argument, append(values, value)
				return e.WithArgs(args)
			}
		}
		return e
	}
	return each(conditions, func(e *expr.Expr) *expr.Expr { return e.Replace(mark) }), values
}

// typical returns a scan's conditions with a likely value for each late one, so that it can be estimated.
func typical(s *Scan, template []*expr.Expr) []*expr.Expr {
	return each(template, func(condition *expr.Expr) *expr.Expr {
		return condition.Replace(func(e *expr.Expr) *expr.Expr {
			i := slices.IndexFunc(e.Args, func(arg *expr.Expr) bool { return arg.Op == expr.Argument })
			if i < 0 {
				return nil
			}
			late, t := e.Args[i], e.Args[i].Type
			isList := e.Op == expr.Any && i == 1
			if isList {
				t = t.Element
			}
			var stats *catalog.Statistics
			if slot := slotOf(e.Args[1-i]); slot >= 0 && family(s.Columns[slot].Type.Kind) == family(t.Kind) {
				stats = distributionOver(s.Members, s.Columns[slot]).stats
			}
			var value types.Element
			if stats != nil && len(stats.Histogram) > 0 {
				value = stats.Histogram[len(stats.Histogram)/2]
			} else if !t.Kind.InWord() && family(t.Kind) != types.Text {
				return e
			}
			if isList {
				list, err := eval.Pack(late.Type, []types.Element{value}, &types.Style{})
				if err != nil {
					return e
				}
				value.Datum = types.Datum{Bytes: list}
			}
			args := slices.Clone(e.Args)
			args[i] = late.AsConst(value)
			args[i].Origin = late.Origin
			return e.WithArgs(args)
		})
	})
}

func (p *planner) lateScan(s *Scan, template, values []*expr.Expr, orders []wantedOrder) {
	s.Late = &Late{Values: values, template: template, orders: orders, needsHeapOrder: p.needsHeapOrder}
	s.Late.env = Env{Settings: p.Settings}
}

// Aim returns the scan's leaves for the given values of Late.Values, which are nil if they cannot
// be computed, and for some passed keys, which may be nil too. The leaves keep the bytes of both.
func (s *Scan) Aim(ctx context.Context, mem *memctx.Context, style *types.Style, values []types.Element, keys *Keys, participants int) ([]*Leaf, error) {
	late := s.Late
	p := (&statement{Env: late.env, ctx: ctx, origins: late.Values}).unlimited()
	p.Mem, p.Style, p.Args, p.needsHeapOrder = mem, style, values, late.needsHeapOrder
	conditions := slices.Clip(s.Conditions)
	if len(values) > 0 {
		// A failure is left for the row that meets it.
		if folded, err := expr.Map(late.template, p.fold); err == nil {
			conditions = folded
		}
	}
	if keys != nil {
		conditions, p.passed, p.passedKeys = append(conditions, late.Passing.test), late.Passing.test.Args[1], keys
	}
	leaves, err := p.leaves(s, conditions, late.orders)
	if participants > 1 {
		p.share(leaves, participants)
	}
	return leaves, err
}

// searchable returns the scan that an expression over an input reads, and the expression as that scan has it, if isIndexed.
func (s *statement) searchable(input rows, e *expr.Expr) (*Scan, *expr.Expr) {
	if scan, isScan := input.Node.(*Scan); isScan && slotOf(e) < 0 && !e.Has(expr.Subquery) {
		if e = s.local(e, input.slots); s.isIndexed(scan, e) {
			return scan, e
		}
		return nil, nil
	}
	position := slices.Index(input.slots, slotOf(e))
	for node := input.Node; position >= 0 && slotOf(e) >= 0; {
		switch n := node.(type) {
		case *Filter:
			node = n.Input
		case *Project:
			if !all(n.Exprs, isRepeatable) || position >= len(n.Exprs) {
				return nil, nil
			}
			node, position = n.Input, slotOf(n.Exprs[position])
		case *Gather:
			node = n.Input
		case *Scan:
			e = e.Replace(func(column *expr.Expr) *expr.Expr {
				if column.Op != expr.Column {
					return nil
				}
				placed := *column
				placed.Slot = position
				return &placed
			})
			if !s.isIndexed(n, e) {
				return nil, nil
			}
			return n, e
		default:
			return nil, nil
		}
	}
	return nil, nil
}

// isIndexed reports whether a B-tree of the scan's first relation starts with e, and no join passes keys to that scan yet.
func (s *statement) isIndexed(scan *Scan, e *expr.Expr) bool {
	if scan.Late != nil && scan.Late.Passing != nil || !s.mayUseIndexes(scan) || !s.EnableBitmapScan ||
		len(scan.Leaves) == 0 || scan.Leaves[0].Chosen != nil || scan.Leaves[0].Ordered != nil {
		return false
	}
	indexes, _ := scan.Leaves[0].Relation.Indexes() // A failure shows when they are used.
	return slices.ContainsFunc(indexes, func(index *catalog.Index) bool {
		switch column := index.Keys[0].Column; {
		case index.Method != catalog.BTreeMethod || index.Partial || index.Obstacle() != "":
			return false
		case slotOf(e) >= 0 || column != 0:
			return slotOf(e) >= 0 && column == scan.Leaves[0].Columns[slotOf(e)]
		}
		key := (&table{planner: s.unlimited(), scan: scan}).subject(index, 0)
		return key != nil && key.isColumn(e)
	})
}

// pass makes a join's probe side take the keys of its build side. It returns nil if no number of them would pay.
func (s *statement) pass(c *candidate) *Passing {
	key := c.keys[c.passes]
	built := key.Sides[c.build]
	scan, column := s.searchable(c.sides[1-c.build].rows, key.Sides[1-c.build])
	passing := &Passing{Column: c.passes, MaxKeys: int(min(scan.Cost/keySearchCost, maxPassedKeys))}
	if passing.MaxKeys == 0 {
		return nil
	}
	// No constant may stand for the keys: it would match a partial index's predicate, or be looked up in a GIN index.
	passing.test = key.Test.WithArgs([]*expr.Expr{column, asArgument(built)})
	if scan.Late == nil {
		s.unlimited().lateScan(scan, scan.Conditions, nil, nil)
	}
	scan.Late.Passing = passing
	// EXPLAIN shows, and the choice of cores follows, the scan for as many keys as are expected.
	if expected := c.sides[c.build].Estimate().Rows; expected <= float64(passing.MaxKeys) {
		p := s.unlimited()
		conditions := append(typical(scan, scan.Late.template), typical(scan, []*expr.Expr{passing.test})...)
		if leaves, err := p.leaves(scan, conditions, nil); err == nil {
			scan.Leaves = leaves
		}
	}
	return passing
}

func asArgument(e *expr.Expr) *expr.Expr {
	argument := e.AsColumn(0)
	argument.Op = expr.Argument
	return argument
}
