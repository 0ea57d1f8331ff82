package plan

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/grouping"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Settings are the ones that steer planning, under PostgreSQL's names.
type Settings struct {
	EnableHashJoin, EnableNestLoop                                              bool
	EnableSeqScan, EnableBitmapScan, EnableIndexScan, EnableTIDScan, EnableSort bool

	WorkMem           int64
	MaxWorkers        int64
	ParallelSetupCost float64
}

// Env is what planning needs besides the query.
type Env struct {
	Settings
	Style *types.Style
	Temp  *spill.Folder
	// Mem is for scratch. The plan keeps nothing in it.
	Mem *memctx.Context
	// Args has the values of the statement's parameters. The plan keeps their bytes.
	Args []types.Element
	Warn func(*sqlstate.Error)
}

type planner struct {
	Env
	ctx           context.Context
	query         *bind.Select
	offset, limit int64
	// needsHeapOrder is set if an aggregate's result depends on the order of its input.
	needsHeapOrder bool
	momentary      bool
	restrictions   map[restrictionKey]restriction
}

// Plan is a planned statement.
type Plan struct {
	// Root's first columns are the result columns.
	Root Node
	// Lasting is set unless the plan holds a value that may differ the next time, such as now().
	Lasting bool
}

// New plans a statement.
func New(ctx context.Context, env Env, statement *bind.Statement) (*Plan, error) {
	p := &planner{Env: env, ctx: ctx, query: statement.Query, restrictions: map[restrictionKey]restriction{}}
	root, err := p.root()
	if err != nil {
		return nil, err
	}
	return &Plan{root, !p.momentary}, nil
}

func (p *planner) root() (Node, error) {
	query := p.query
	if err := p.foldLimits(); err != nil {
		return nil, err
	}
	targets, err := expr.Map(query.Targets, p.fold)
	if err != nil {
		return nil, err
	}
	var node Node
	var sorted bool
	if query.Grouped {
		node, err = p.grouped()
	} else {
		node, sorted, err = p.source(targets, p.wantedOrder(targets))
	}
	if err != nil {
		return nil, err
	}
	mustSort := len(query.OrderBy) > 0 && !sorted
	if !mustSort && !query.Distinct {
		if scan, ok := node.(*Scan); ok {
			scan.MayStopEarly = p.limit != NoLimit
		}
		// Limiting first keeps a row that is never shown from failing the query.
		return project(p.limited(p.gathered(node, true)), targets), nil
	}
	if deferred, err := p.sortThenFetch(node, targets); deferred != nil || err != nil {
		return deferred, err
	}
	node = project(node, targets)
	if query.Distinct {
		node = p.aggregate(node, targets, grouping.Config{Columns: expr.Types(targets)})
	}
	if mustSort {
		return p.sort(node, targets, p.sortKeys(targets)), nil
	}
	return p.limited(node), nil
}

func (p *planner) foldLimits() (err error) {
	if p.offset, err = p.rowCount("OFFSET", p.query.Offset, sqlstate.InvalidRowCountInOffset); err != nil {
		return err
	}
	p.offset = max(p.offset, 0)
	p.limit, err = p.rowCount("LIMIT", p.query.Limit, sqlstate.InvalidRowCountInLimit)
	if p.limit > math.MaxInt64-p.offset {
		p.limit = NoLimit
	}
	return err
}

func (p *planner) rowCount(clause string, e *expr.Expr, ifNegative sqlstate.Code) (int64, error) {
	if e == nil {
		return NoLimit, nil
	}
	e, err := p.fold(e)
	if err != nil {
		return 0, err
	}
	switch count, err := eval.Constant(e, p.Mem, p.Style); {
	case err != nil || count.Null:
		return NoLimit, err
	case count.Word < 0:
		return 0, sqlstate.Errorf(ifNegative, "%s must not be negative", clause)
	default:
		return count.Word, nil
	}
}

// enough returns how many rows OFFSET and LIMIT take together, or NoLimit.
func (p *planner) enough() int64 {
	if p.limit == NoLimit {
		return NoLimit
	}
	return p.offset + p.limit
}

// conditions splits a clause at its ANDs. The cheapest come first, as in
// PostgreSQL, where a cheap test often shields a cast from rows that would fail it.
func (p *planner) conditions(clause *expr.Expr) ([]*expr.Expr, error) {
	clause, err := p.fold(clause)
	if err != nil {
		return nil, err
	}
	all := slices.DeleteFunc(clause.Conjuncts(), func(e *expr.Expr) bool { return e.IsConst() && e.Value.Word == 1 })
	calls := make(map[*expr.Expr]int, len(all))
	for _, e := range all {
		calls[e] = countCalls(e)
	}
	slices.SortStableFunc(all, func(a, b *expr.Expr) int { return calls[a] - calls[b] })
	return all, nil
}

func (p *planner) filter(input Node, clause *expr.Expr) (Node, error) {
	conditions, err := p.conditions(clause)
	if err != nil || len(conditions) == 0 {
		return input, err
	}
	below := input.Estimate()
	return &Filter{Step{below.Rows * defaultSelectivity, below.Cost + below.Rows*callCost}, input, conditions}, nil
}

// source plans FROM and WHERE for the expressions that read them. It reports
// whether the rows come in the wanted order.
func (p *planner) source(readers []*expr.Expr, orders []wantedOrder) (node Node, sorted bool, err error) {
	if p.query.From.Relation == nil {
		node, err = p.filter(&Values{Step{Rows: 1}, &p.query.From}, p.query.Where)
		return node, false, err
	}
	conditions, err := p.conditions(p.query.Where)
	if err != nil {
		return nil, false, err
	}
	scan, err := p.scan(conditions, expr.Slots(readers...), orders)
	if err != nil {
		return nil, false, err
	}
	return scan, len(orders) == 1 && len(scan.Leaves) == 1 && scan.Leaves[0].Ordered != nil, nil
}

func project(input Node, exprs []*expr.Expr) *Project {
	calls := 0
	for _, e := range exprs {
		calls += countCalls(e)
	}
	below := input.Estimate()
	return &Project{Step{below.Rows, below.Cost + below.Rows*float64(calls)*callCost}, input, exprs}
}

func (p *planner) limited(input Node) Node {
	if p.offset == 0 && p.limit == NoLimit {
		return input
	}
	return &Limit{Step{p.rowsAfterLimit(input), input.Estimate().Cost}, input, p.offset, p.limit}
}

func (p *planner) rowsAfterLimit(input Node) float64 {
	rows := max(input.Estimate().Rows-float64(p.offset), 1)
	if p.limit != NoLimit {
		rows = min(rows, float64(p.limit))
	}
	return rows
}

// orderCollation returns the collation by which an expression's values are ordered, or nil if it is ambiguous.
func (p *planner) orderCollation(e *expr.Expr) *collation.Collation {
	if e.Strength == expr.NotCollatable {
		return p.query.DefaultCollation
	}
	return e.Collation
}

func (p *planner) sortKey(column int, key expr.SortKey) tuplesort.Key {
	return tuplesort.Key{Column: column, Descending: key.Descending, NullsFirst: key.NullsFirst, Collation: p.orderCollation(key.Expr)}
}

func (p *planner) sortKeys(targets []*expr.Expr) (keys []expr.SortKey) {
	for _, o := range p.query.OrderBy {
		keys = append(keys, expr.SortKey{Expr: targets[o.Target], Descending: o.Descending, NullsFirst: o.NullsFirst})
	}
	return keys
}

// sort orders the columns of its input by keys, which are among them.
func (p *planner) sort(input Node, columns []*expr.Expr, keys []expr.SortKey) *Sort {
	s := &Sort{Keys: keys}
	s.Config = tuplesort.Config{Columns: expr.Types(columns), Offset: p.offset, Limit: p.limit, WorkMem: p.WorkMem, Temp: p.Temp}
	for _, key := range keys {
		s.Config.Keys = append(s.Config.Keys, p.sortKey(slices.Index(columns, key.Expr), key))
	}
	below := input.Estimate()
	s.Step = Step{p.rowsAfterLimit(input), below.Cost + below.Rows*sortRowCost}
	s.Input = p.spread(input, s.Cost, false)
	return s
}

// grouped plans everything up to HAVING.
func (p *planner) grouped() (Node, error) {
	keys, err := expr.Map(p.query.GroupBy, p.fold)
	if err != nil {
		return nil, err
	}
	inputs := slices.Clone(keys)
	input := func(e *expr.Expr) int {
		folded, failure := p.fold(e)
		err = cmp.Or(err, failure)
		return expr.Intern(&inputs, cmp.Or(folded, e))
	}
	var config grouping.Config
	for _, result := range p.query.Aggregates {
		a := result.Aggregate
		call := grouping.Aggregate{Implementation: a.Implementation, Filter: -1, Distinct: a.Distinct}
		call.Site = &builtin.Site{Args: expr.Types(a.Args), Result: a.Result, Collation: a.Collation, Style: p.Style}
		for _, arg := range a.Args {
			call.Args = append(call.Args, input(guarded(arg, a.Filter)))
		}
		for _, key := range a.Order {
			call.Order = append(call.Order, p.sortKey(input(guarded(key.Expr, a.Filter)), key))
		}
		if a.Filter != nil {
			call.Filter = input(a.Filter)
		}
		p.needsHeapOrder = p.needsHeapOrder || !a.Implementation.Mergeable(call.Site)
		config.Aggregates = append(config.Aggregates, call)
	}
	if err != nil {
		return nil, err
	}
	config.Columns = expr.Types(inputs)
	source, _, err := p.source(inputs, p.extremes(config.Aggregates))
	if err != nil {
		return nil, err
	}
	return p.filter(p.aggregate(project(source, inputs), keys, config), p.query.Having)
}

// guarded keeps an aggregate's argument from being computed, and failing, for a row that its FILTER rejects.
func guarded(arg, filter *expr.Expr) *expr.Expr {
	if filter == nil || len(arg.Args) == 0 {
		return arg
	}
	null := arg.AsConst(types.Element{Null: true})
	choice := null.WithArgs([]*expr.Expr{filter, arg, null})
	choice.Op = expr.Case
	return choice
}

func (p *planner) aggregate(input Node, keys []*expr.Expr, config grouping.Config) Node {
	config.WorkMem, config.Temp = p.WorkMem, p.Temp
	below := input.Estimate()
	a := &Aggregate{Step: Step{1, below.Cost + below.Rows*callCost*float64(len(config.Aggregates))}, Keys: keys}
	for _, key := range keys {
		config.Keys = append(config.Keys, p.orderCollation(key))
		a.Rows, a.Cost = min(a.Rows*defaultDistinct, below.Rows), a.Cost+below.Rows*hashKeyCost
	}
	if a.Config = config; config.Parallel() {
		a.Input = p.spread(input, a.Cost, false)
	} else {
		a.Input = p.gathered(input, false)
	}
	return a
}

// Query plans a query that has no parameters.
func Query(ctx context.Context, env Env, query *bind.Select) (Node, error) {
	p, err := New(ctx, env, &bind.Statement{Query: query})
	if err != nil {
		return nil, err
	}
	return p.Root, nil
}
