package exec

import (
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/access/btree"
	"github.com/pgsift/pgsift/internal/access/gin"
	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tidbitmap"
)

// tupleSource finds the live tuples of one relation.
type tupleSource interface {
	// fill adds some to an empty batch.
	fill(out *heap.Tuples) (found, error)
}

// found is the outcome of a fill.
type found struct {
	rows batch.Rows
	// recheck is set if they must be tested against the conditions that an index proves, and more if others may follow.
	recheck, more bool
}

// workspace is a scan's fixed-size state. It holds Go pointers, so it cannot
// live in the pool, and is handed from one query to the next instead.
type workspace struct {
	tuples heap.Tuples
	reader heap.Reader
	btree  btree.Scan
	gin    gin.Scan

	pages   [pagesPerRefill]tidbitmap.Page
	offsets [batch.Capacity]uint16
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// stage is one condition, a join's filter or the scan's output, with the columns that it is the
// first to need. A column is thus decoded and detoasted only for the rows that
// passed the conditions before it.
type stage struct {
	slots []int
	// A condition that indexes prove has no test until a recheck needs it. position is its place in the plan's list.
	condition *expr.Expr
	position  int
	filter    *scanFilter
	test      eval.Filter
	decoder   heap.Decoder
	mem       *memctx.Context
	// pending has the rows that have reached the stage, but not yet been through it.
	pending batch.Rows
}

// scan reads its plan's relations one after another, with the same vectors,
// programs and bitmaps, so that a partition costs little to set up.
type scan struct {
	output
	*workspace
	cursor    *Cursor
	node      *plan.Scan
	who       participant
	mem       *memctx.Context
	compiler  *eval.Compiler
	batchRows int
	stages    []stage
	filters   []scanFilter
	bitmaps   bitmapMaker
	// chosen runs the only leaf's Chosen, if it has one.
	chosen operator
	// These are kept here to spare each partition and each run an allocation.
	fromBitmap bitmapSource
	fromIndex  orderedSource

	// leaves holds for this run, once started is set.
	leaves, counted []*plan.Leaf
	started         bool
	keys            *runtimeKeys
	// divided is nil in a serial plan.
	divided *dividedScan

	// The state of the current relation. source is nil between relations.
	index    int
	leaf     *plan.Leaf
	source   tupleSource
	counters *Counters
	given    int64
	more     bool
	recheck  bool
	// prepared is set while the decoders suit the relation and the active filters.
	prepared bool
	// depth is the last stage that may have pending rows.
	depth int

	uncounted Counters
	targets   []heap.Target
	decoded   []bool
	// decimals has room for each numeric column.
	decimals []*numeric.Decimals
}

func (c *Cursor) newScan(n *plan.Scan, who participant) (operator, error) {
	mem := c.Mem.NewChild("scan", memctx.Bump)
	vectors, err := rowstore.NewVectors(mem, columnTypes(n.Columns))
	if err != nil {
		return nil, err
	}
	s := &scan{output: vectors, cursor: c, node: n, who: who, mem: mem, batchRows: c.BatchRows, decoded: make([]bool, len(vectors))}
	s.decimals = make([]*numeric.Decimals, len(vectors))
	for slot, column := range n.Columns {
		if column.Type.Kind != types.Numeric {
			continue
		}
		if s.decimals[slot], err = batch.NewDecimals(mem, batch.Capacity); err != nil {
			return nil, err
		}
	}
	s.workspace, _ = workspaces.Get().(*workspace)
	s.reader.Open(n.Relation.Database().Cluster().Log)
	s.reader.Configure(heap.Options{Versions: n.Versions, Salvage: c.Salvage, Losses: c.Losses, Style: c.Style})
	c.cleanups = append(c.cleanups, func() { workspaces.Put(s.workspace) })
	s.bitmaps = bitmapMaker{scan: s, mem: mem.NewChild("bitmaps", memctx.Bump)}
	if n.Keys != nil && slices.ContainsFunc(n.Keys.Values, func(e *expr.Expr) bool { return e.Has(expr.Subquery) }) {
		who.subqueries = map[*expr.Nested]builtin.Kernel{}
	}
	s.compiler = c.newCompiler(mem, vectors, who)
	if err := s.addStages(); err != nil {
		return nil, err
	}
	if who.team != nil {
		s.divided = who.team.scan(n)
	}
	if n.Keys != nil {
		s.keys, err = s.newRuntimeKeys(who)
	} else if len(n.Leaves) == 1 && n.Leaves[0].Chosen != nil {
		s.chosen, err = c.build(n.Leaves[0].Chosen, who)
	}
	return s, err
}

// addStages puts the joins' filters behind the conditions that cost less than they do, and before the others.
func (s *scan) addStages() (err error) {
	n := s.node
	s.stages = make([]stage, 0, len(n.Conditions)+len(n.Filters)+1)
	for i := range n.Conditions {
		if n.Order != nil {
			i = n.Order[i]
		}
		condition := n.Conditions[i]
		st := stage{slots: expr.Slots(condition), condition: condition, position: i}
		// A subquery's operators cannot be built once the workers run.
		if len(n.Leaves) == 0 || !n.Leaves[0].Proves(i) || condition.Has(expr.Subquery) {
			if st.test, err = s.compiler.CompileFilter(condition); err != nil {
				return err
			}
		}
		s.stages = append(s.stages, st)
	}
	first, at := 0, 0
	for at < len(n.Conditions) && isCheaperThanFilter(s.stages[at].condition) {
		at++
	}
	s.filters = make([]scanFilter, len(n.Filters))
	for i, use := range n.Filters {
		s.filters[i] = scanFilter{ScanFilter: use, keys: s.who.keysOf(use.RuntimeFilter)}
		if use.Column >= 0 {
			place := at
			if use.First {
				place, first = first, first+1
			}
			s.stages = slices.Insert(s.stages, place, stage{slots: []int{use.Column}, filter: &s.filters[i]})
			at++
		}
	}
	s.stages = append(s.stages, stage{slots: n.Wanted})
	return nil
}

func (s *scan) next() (batch.Rows, error) {
	if err := s.cursor.ctx.Err(); err != nil {
		return nil, err
	}
	if !s.started {
		if err := s.start(); err != nil {
			return nil, err
		}
	}
	if s.index == len(s.leaves) {
		return nil, nil
	}
	start := s.cursor.Profile.clock()
	if s.source == nil {
		if mine, err := s.open(); err != nil || !mine {
			return s.leave(), err
		}
	}
	defer s.counters.addTimeSince(start)
	for filled := false; ; filled = true {
		if rows, err := s.runStages(); err != nil || len(rows) > 0 {
			return s.withinLimit(rows), err
		}
		switch {
		case !s.more:
			return s.leave(), nil
		case filled:
			return noRows, nil
		}
		if err := s.fill(); err != nil {
			return nil, err
		}
	}
}

func (s *scan) rewind() {
	s.started, s.index, s.source, s.depth, s.batchRows = false, 0, nil, 0, s.cursor.BatchRows
	for i := range s.stages {
		s.stages[i].pending = nil
	}
	if s.chosen != nil {
		s.chosen.rewind()
	}
}

// start settles how this run reads the relations.
func (s *scan) start() (err error) {
	if s.divided == nil {
		s.leaves, err = s.chooseLeaves()
	} else {
		err = s.divided.choosing.do(func() error {
			leaves, err := s.chooseLeaves()
			s.divided.divide(leaves, s.who.team.size)
			return err
		})
		s.leaves = s.divided.chosen
	}
	s.started, s.counted = true, s.cursor.Profile.firstLeaves(s.node, s.leaves)
	return err
}

func (s *scan) chooseLeaves() ([]*plan.Leaf, error) {
	if s.keys == nil {
		return s.node.Leaves, nil
	}
	return s.keys.leaves(s.filters)
}

// open starts on the next relation, unless another participant has taken it.
func (s *scan) open() (mine bool, err error) {
	s.leaf = s.leaves[s.index]
	var shared *sharedLeaf
	if s.who.teamSize() > 1 {
		shared = &s.divided.leaves[s.index]
		if !s.leaf.Shared {
			if shared.claimed.Swap(true) {
				return false, nil
			}
			shared = nil
			s.who.progress.read(0)
		}
	}
	shown := s.leaf
	if len(s.counted) == len(s.leaves) {
		shown = s.counted[s.index]
		if shown != s.leaf && shown.Bitmap != nil && s.leaf.Bitmap != nil {
			s.leaf.Bitmap.Step = shown.Bitmap.Step
		}
	}
	s.counters = s.countersOf(&shown.Step)
	s.counters.Runs++
	s.more, s.prepared, s.given = true, false, 0
	s.reader.UseTable(s.leaf.Table)
	switch {
	case s.leaf.Bitmap != nil:
		s.source, err = s.newBitmapSource(shared)
	case s.leaf.Chosen != nil:
		s.source = &chosenSource{&s.reader, s.chosen}
	case s.leaf.Ordered != nil:
		s.source, err = s.newOrderedSource(shared)
	default:
		s.source = s.newBlockSource(shared)
	}
	return true, err
}

func (s *scan) countersOf(step *plan.Step) *Counters {
	return s.cursor.Profile.countersOr(&s.uncounted, step, s.who.number)
}

// leave moves on from a relation. The empty batch that it returns tells a Gather so.
func (s *scan) leave() batch.Rows {
	s.index++
	s.source = nil
	s.who.progress.nextRelation()
	return noRows
}

func (s *scan) fill() error {
	s.tuples.Count = 0
	filled, err := s.source.fill(&s.tuples)
	s.recheck, s.more = filled.recheck, filled.more
	if err != nil || len(filled.rows) == 0 {
		return err
	}
	for i := range s.filters {
		s.prepared = !s.filters[i].next() && s.prepared
	}
	if !s.prepared {
		s.prepareDecoders()
	}
	s.depth, s.stages[0].pending = 0, filled.rows
	return nil
}

// isIdle reports whether a stage has nothing to do, unless an index asks for a recheck.
func (s *scan) isIdle(st *stage) bool {
	return st.filter != nil && !st.filter.active || st.condition != nil && s.leaf.Proves(st.position)
}

func (s *scan) prepareDecoders() {
	s.prepared = true
	clear(s.decoded)
	for i := range s.stages {
		s.targets = s.targets[:0]
		for _, slot := range s.stages[i].slots {
			if !s.decoded[slot] && !s.leaf.Ordered.IsIndexOnly() {
				s.targets = append(s.targets, heap.Target{Column: s.leaf.Columns[slot], Vector: s.output[slot], Decimals: s.decimals[slot]})
				// Later stages cannot count on one that is skipped.
				s.decoded[slot] = !s.isIdle(&s.stages[i])
			}
		}
		s.stages[i].decoder.Use(s.leaf.Table, s.targets)
	}
}

// runStages moves pending rows on until some come out of the last stage, or none is left.
func (s *scan) runStages() (batch.Rows, error) {
	for {
		st := &s.stages[s.depth]
		if len(st.pending) == 0 {
			if s.depth == 0 {
				return nil, nil
			}
			s.depth--
			continue
		}
		rows := st.pending
		st.pending = nil
		if s.recheck && st.filter == nil || !s.isIdle(st) {
			var err error
			if rows, err = s.runStage(st, rows); err != nil || s.depth == len(s.stages)-1 {
				return rows, err
			}
		}
		s.depth++
		s.stages[s.depth].pending = rows
	}
}

func (s *scan) runStage(st *stage, rows batch.Rows) (batch.Rows, error) {
	// One batch can be slow, if its values are huge.
	if err := s.cursor.ctx.Err(); err != nil {
		return nil, err
	}
	if err := s.ready(st); err != nil {
		return nil, err
	}
	n, err := st.decoder.Decode(&s.tuples, rows[:min(len(rows), s.batchRows)], st.mem)
	st.pending = rows[n:]
	if err == nil && st.filter != nil {
		passed, err := st.filter.test(s.output[st.filter.Column], rows[:n], s.mem)
		s.counters.Unmatched += int64(n - len(passed))
		return passed, err
	}
	if err != nil || st.condition == nil {
		return rows[:n], err
	}
	s.compiler.NextBatch()
	passed, err := st.test(rows[:n])
	switch {
	case err != nil && n > 1 && s.who.mayStop:
		// The rows before the one that failed may be all that is wanted.
		st.pending, s.batchRows = rows, n/2
		return noRows, nil
	case err != nil:
		return nil, err
	case s.leaf.Proves(st.position):
		s.counters.Rechecked += int64(n - len(passed))
	default:
		s.counters.Filtered += int64(n - len(passed))
	}
	return passed, nil
}

// ready empties a stage's memory. The first time, it makes what was put off in case no row came.
func (s *scan) ready(st *stage) (err error) {
	if st.mem == nil {
		st.mem = s.mem.NewChild("detoasted values", memctx.Bump)
	}
	st.mem.Reset()
	if st.test == nil && st.condition != nil {
		st.test, err = s.compiler.CompileFilter(st.condition)
	}
	return err
}

// withinLimit ends an ordered relation once it has given enough rows.
func (s *scan) withinLimit(rows batch.Rows) batch.Rows {
	if ordered := s.leaf.Ordered; ordered != nil && ordered.Limit != plan.NoLimit && s.given+int64(len(rows)) >= ordered.Limit {
		rows, s.more = rows[:ordered.Limit-s.given], false
		for i := range s.stages {
			s.stages[i].pending = nil
		}
	}
	s.given += int64(len(rows))
	s.counters.Rows += int64(len(rows))
	return rows
}
