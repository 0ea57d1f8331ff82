package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/sql/rewrite"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Settings are the ones that steer planning, under PostgreSQL's names.
type Settings struct {
	EnableSeqScan, EnableBitmapScan, EnableIndexScan, EnableIndexOnlyScan, EnableTIDScan, EnableSort bool
	EnableHashJoin, EnableMergeJoin, EnableNestLoop                                                  bool

	// RulesOff has the rewrite rules that are not applied.
	RulesOff rewrite.Rules

	WorkMem           int64
	MaxWorkers        int64
	ParallelSetupCost float64

	// Rows says which versions of a table's rows are read, and Salvage that damage is skipped.
	Rows    heap.Versions
	Salvage bool
}

// Env is what planning needs besides the query.
type Env struct {
	Settings
	Style *types.Style
	Temp  *spill.Folder
	// Mem is for scratch. The plan keeps nothing in it.
	Mem *memctx.Context
	// Args has the values of the statement's parameters. The plan keeps their bytes.
	Args   []types.Element
	Warn   func(*sqlstate.Error)
	Losses *heap.Losses
	// PrintedColumns is 0, or how many columns the participants of a Gather at the top would print.
	PrintedColumns int
}

// Plan is a planned statement.
type Plan struct {
	// Root's first columns are the result columns.
	Root Node
	// Lasting is set unless the plan holds a value that may differ the next time, such as now().
	Lasting bool
	// outliers is for a generic plan.
	outliers []outliers
}

// statement is the state that all of a statement's query levels share.
type statement struct {
	Env
	ctx   context.Context
	bound *logical.Statement
	// slots is the bound statement's, and then those that planning adds.
	slots []*expr.Expr
	// params has the slots whose values come from around the level being planned, which may thus run many times.
	params []int
	// origins has what EXPLAIN shows for each of Args, or is nil.
	origins []*expr.Expr

	subplans  map[*expr.Nested]*expr.Nested
	shared    map[*logical.With]*Shared
	queries   int
	trials    int
	momentary bool
	// keptBytes is the size of the constants that have been computed.
	keptBytes int
	// generic is set if the parameters are left for run time.
	generic bool
	// err is the first failure. Planning goes on after one, with whatever is at hand, and its plan is dropped.
	err error
}

// New plans a statement.
func New(ctx context.Context, env Env, bound *logical.Statement) (*Plan, error) {
	return newStatement(ctx, env, bound).plan()
}

func newStatement(ctx context.Context, env Env, bound *logical.Statement) *statement {
	return &statement{Env: env, ctx: ctx, bound: bound, slots: slices.Clip(bound.Slots), momentary: env.Salvage}
}

func (s *statement) plan() (*Plan, error) {
	for _, c := range s.bound.Ordered {
		if warning := c.Mismatch(); warning != nil {
			s.Warn(warning)
		}
	}
	s.rewrite()
	p := &Plan{Root: s.query(s.bound.Query)}
	if s.err != nil {
		return nil, s.err
	}
	for _, t := range s.trees(&p.Root) {
		s.addRuntimeFilters(*t.root, t.reruns)
		s.parallelize(t, t.root == &p.Root)
	}
	p.Lasting = !s.momentary
	return p, nil
}

func (s *statement) fail(err error) { s.err = cmp.Or(s.err, err) }

// folded is fold, with its failure kept.
func (s *statement) folded(e *expr.Expr) *expr.Expr {
	folded, err := s.fold(e)
	s.fail(err)
	return cmp.Or(folded, e)
}

// newSlot returns a reference to a new slot, for e's value.
func (s *statement) newSlot(e *expr.Expr) *expr.Expr {
	column := e.AsColumn(len(s.slots))
	s.slots = append(s.slots, column)
	return column
}

func (s *statement) columns(slots []int) []*expr.Expr {
	columns := make([]*expr.Expr, len(slots))
	for i, slot := range slots {
		columns[i] = s.slots[slot]
	}
	return columns
}

func (s *statement) isParam(slot int) bool { return slices.Contains(s.params, slot) }

// own returns the slots that some expressions read of the present level's rows.
func (s *statement) own(list ...*expr.Expr) []int {
	return slices.DeleteFunc(expr.Slots(list...), s.isParam)
}

// within runs plan with some slots as its parameters.
func within[T Node](s *statement, params []int, plan func() T) T {
	defer func(outer []int) { s.params = outer }(s.params)
	s.params = params
	return plan()
}

// noSlot stands for a column of a node that later steps must not read.
const noSlot = -1

// rows is a plan node, and which slot each of its columns holds.
type rows struct {
	Node
	slots []int
}

// local returns e as a node reads it whose input has the given slots: by position, or as a parameter.
func (s *statement) local(e *expr.Expr, slots []int) *expr.Expr {
	return e.Replace(func(n *expr.Expr) *expr.Expr {
		switch n.Op {
		case expr.Column:
			placed := *n
			placed.Slot = slices.Index(slots, n.Slot)
			if placed.Slot >= 0 {
				return &placed
			}
			placed.Op, placed.Slot = expr.Param, n.Slot
			if !s.isParam(n.Slot) {
				s.fail(sqlstate.Errorf(sqlstate.InternalError, "the plan has lost the column %s", n.Format(s.Style)))
			}
			return &placed
		case expr.Subquery:
			planned := n.WithArgs(s.localAll(n.Args, slots))
			planned.Nested = s.subplan(n.Nested)
			return planned
		case expr.Failure:
			s.fail(n.Failure)
		default:
		}
		return nil
	})
}

func (s *statement) localAll(list []*expr.Expr, slots []int) []*expr.Expr {
	return slice.Map(list, func(e *expr.Expr) *expr.Expr { return s.local(e, slots) })
}

// compute returns the values of some expressions over an input.
func (s *statement) compute(input rows, list []*expr.Expr) *Project {
	return project(input.Node, s.localAll(list, input.slots))
}

// narrow returns some of an input's slots, in that order.
func (s *statement) narrow(input rows, slots []int) rows {
	return rows{s.compute(input, s.columns(slots)), slots}
}

// conditions splits a clause at its ANDs, and drops those that are true.
func (s *statement) conditions(clause *expr.Expr) []*expr.Expr {
	return slices.DeleteFunc(s.folded(clause).Conjuncts(), func(e *expr.Expr) bool { return e.IsConst() && e.Value.Word == 1 })
}

// cheapestFirst orders conditions as PostgreSQL does, where a cheap test often shields a cast from rows that would fail it.
func cheapestFirst(conditions []*expr.Expr) []*expr.Expr {
	if len(conditions) > 1 {
		calls := make(map[*expr.Expr]int, len(conditions))
		for _, e := range conditions {
			calls[e] = countCalls(e)
		}
		slices.SortStableFunc(conditions, func(a, b *expr.Expr) int { return calls[a] - calls[b] })
	}
	return conditions
}

func (s *statement) filter(input rows, conditions []*expr.Expr) rows {
	if len(conditions) == 0 {
		return input
	}
	below := input.Estimate()
	step := Step{below.Rows * defaultSelectivity, below.Cost + below.Rows*callCost*float64(countAllCalls(conditions))}
	return rows{&Filter{step, input.Node, cheapestFirst(s.localAll(conditions, input.slots))}, input.slots}
}

func project(input Node, exprs []*expr.Expr) *Project {
	below := input.Estimate()
	return &Project{Step{below.Rows, below.Cost + below.Rows*computingCost(exprs)}, input, exprs}
}

// union returns the slots of several lists, in order and each once.
func union(lists ...[]int) []int {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}
