package plan

import (
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/sql/stats"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/tid"
)

// table is the relation whose scan is being planned. One serves all partitions in turn.
type table struct {
	*planner
	scan *Scan
	// conditions is the scan's own list, calls the weight of each, and mentioned the slots that they read.
	conditions []*expr.Expr
	calls      []float64
	mentioned  []int
	// isEstimate says that they have stand-ins for run-time keys, and that an Access will choose again.
	isEstimate bool
	// matches remembers what that list says of each key, and arms how its ORs divide, for the next partition.
	matches []keyMatch
	arms    map[*expr.Expr][]*expr.Expr

	relation *catalog.Relation
	heap     *heap.Table
	// columns has the relation's own column for each slot.
	columns     []*catalog.Column
	pages, rows float64
	indexes     []*catalog.Index
	// shares has, for each of the conditions last surveyed, the share of the rows that pass it and the others on its column.
	shares []float64
	// sampled remembers the results of sampledShare for the next partition.
	sampled    map[*expr.Expr]float64
	passedOver []string
}

// scan plans the reading of a relation. It also returns which slot each of the scan's columns holds.
func (p *planner) scan(f *logical.From, conditions []*expr.Expr, wanted []int, orders []wantedOrder) (*Scan, []int) {
	s := &Scan{Relation: f.Relation, Members: f.Members, Alias: f.Alias, AnyOrder: p.anyOrder}
	if !catalog.IsBuiltin(f.Relation.OID) && f.Relation.Kind != catalog.Sequence {
		s.Versions = p.Rows
	}
	s.stored.bind = p.bound.TableExpression
	slots := union(wanted, p.own(conditions...))
	for position, slot := range slots {
		s.Columns = append(s.Columns, f.Columns[slot])
		if slices.Contains(wanted, slot) {
			s.Wanted = append(s.Wanted, position)
		}
	}
	s.Conditions = cheapestFirst(p.localAll(conditions, slots))
	if f.Sample != nil {
		s.Conditions = append([]*expr.Expr{f.Sample}, s.Conditions...)
	}
	for _, order := range orders {
		s.MayTie = len(order.keys) > 1 && order.limit > 0
		for i, key := range order.keys {
			order.keys[i].Expr = p.local(p.folded(key.Expr), slots)
		}
	}
	estimated := s.Conditions
	if template, values := runtimeValues(s.Conditions); len(values) > 0 && p.mayUseIndexes(s) {
		s.Keys = p.newRuntimeKeys(template, values, orders)
		estimated = typical(s, template)
	}
	var err error
	t := &table{planner: p, scan: s, conditions: estimated, isEstimate: s.Keys != nil}
	if s.Leaves, err = p.leavesOf(t, orders); err == nil && len(s.Leaves) > 0 && !p.Salvage {
		s.Order = t.testingOrder()
	}
	p.fail(err)
	p.warnOfResets(s)
	if s.Keys != nil {
		s.Keys.fixed = s.fixedPath(s.Leaves)
	}
	for _, leaf := range s.Leaves {
		s.Rows, s.Cost = s.Rows+leaf.Rows, s.Cost+leaf.Cost
	}
	for position, slot := range slots {
		if !slices.Contains(wanted, slot) {
			slots[position] = noSlot
		}
	}
	return s, slots
}

// mayUseIndexes is false for dead rows, which can outlast their index entries, and for a salvage, which trusts none.
func (s *statement) mayUseIndexes(scan *Scan) bool { return scan.Versions == heap.Live && !s.Salvage }

// leaves chooses how to read each of a scan's relations.
func (p *planner) leaves(s *Scan, conditions []*expr.Expr, orders []wantedOrder) ([]*Leaf, error) {
	return p.leavesOf(&table{planner: p, scan: s, conditions: conditions}, orders)
}

func (p *planner) leavesOf(t *table, orders []wantedOrder) ([]*Leaf, error) {
	s, conditions := t.scan, t.conditions
	if slices.ContainsFunc(conditions, func(e *expr.Expr) bool { return isConstant(e) && (e.Value.Null || e.Value.Word == 0) }) {
		return nil, nil
	}
	t.mentioned = expr.Slots(conditions...)
	p.restrictions = nil
	if len(s.Members) > 1 {
		p.restrictions = map[restrictionKey]restriction{}
	}
	for _, condition := range conditions {
		t.calls = append(t.calls, float64(max(countCalls(condition), 1)))
	}
	members := t.members()
	chosen := make([]*Leaf, 0, len(members))
	for _, relation := range members {
		if err := p.ctx.Err(); err != nil {
			return nil, err
		}
		admitted, err := t.admits(relation)
		if admitted {
			err = t.open(relation, (len(conditions)+len(orders) > 0 || t.mayPayToCover(relation)) && p.mayUseIndexes(s))
		}
		switch {
		case p.Salvage && source.IsDamage(err):
			p.Losses.Skip("the table "+relation.QualifiedName(), err)
			continue
		case err != nil:
			return nil, err
		case !admitted:
			continue
		}
		leaves, err := t.cheapest(conditions, orders)
		if err != nil {
			return nil, err
		}
		for _, leaf := range leaves {
			leaf.Cost += leaf.Rows * t.decodeCost(s.Wanted)
			// A join's keys follow the scan's own conditions, and have no stage to skip.
			leaf.Proven = leaf.Proven[:min(len(leaf.Proven), len(s.Conditions))]
		}
		chosen = append(chosen, leaves...)
	}
	return chosen, nil
}

func (t *table) open(relation *catalog.Relation, withIndexes bool) (err error) {
	t.relation, t.columns, t.indexes, t.passedOver = relation, t.columns[:0], t.indexes[:0], nil
	if t.Salvage {
		t.heap, err = relation.SalvagedHeap(t.Losses)
	} else {
		t.heap, err = relation.Heap()
	}
	if err == nil && t.scan.Versions != heap.Live {
		t.heap, err = changes.WithReclaimed(relation, t.heap, t.scan.Versions, changes.Options{Context: t.ctx, Pool: t.Mem.Pool(), Temp: t.Temp})
	}
	if err != nil {
		return err
	}
	// A child's columns have the parent's names, but numbers of their own.
	for _, wanted := range t.scan.Columns {
		own, err := relation.Column(wanted.Name)
		if err != nil {
			return err
		}
		if own == nil || own.Type != wanted.Type || own.Virtual {
			return sqlstate.Unsupported("column %q of %q, which differs from its parent's,", wanted.Name, relation.Name)
		}
		t.columns = append(t.columns, own)
	}
	blocks := t.heap.Pages.Blocks()
	t.pages = max(float64(blocks), 1)
	t.rows = t.pages * defaultRowsPerPage
	if relation.EstimatedRows > 0 && relation.EstimatedPages > 0 && !math.IsInf(relation.EstimatedRows, 0) {
		t.rows = t.pages * relation.EstimatedRows / float64(relation.EstimatedPages)
	}
	if !withIndexes || !t.EnableBitmapScan && !t.EnableIndexScan {
		return nil
	}
	indexes, err := relation.Indexes()
	for _, index := range indexes {
		if obstacle := index.Obstacle(); obstacle != "" {
			t.passOver(index, obstacle)
		} else if index.Partial && !t.covers(index) {
			t.passOver(index, "it is partial, and the conditions do not imply its predicate")
		} else {
			t.indexes = append(t.indexes, index)
		}
	}
	return err
}

func (t *table) passOver(index *catalog.Index, reason string) {
	if note := index.Name + " (" + reason + ")"; !slices.Contains(t.passedOver, note) {
		t.passedOver = append(t.passedOver, note)
	}
}

// slotOfColumn returns the slot of a column number, or -1 if the query does not use it.
func (t *table) slotOfColumn(number int) int {
	return slices.IndexFunc(t.columns, func(c *catalog.Column) bool { return c.Number == number })
}

func (t *table) distribution(slot int) stats.Column {
	if slot < 0 {
		return stats.Column{Rows: t.rows}
	}
	return stats.Column{Found: t.relation.Statistics(t.columns[slot]), Rows: t.rows}
}

// ownKey returns a column under its own order, as its statistics have it, or nil if it has none.
func (t *table) ownKey(column *expr.Expr) *searchKey {
	key := &searchKey{slot: column.Slot, typ: column.Type, order: column.Collation}
	// An index under an order that cannot be trusted is searched by bytes, which serve for equality.
	// The sets of keys are shared with it, and so must be sorted alike.
	order := key.order
	if order != nil && !order.Descendable() {
		order = collation.C
	}
	var err error
	if key.compare, err = key.typ.Comparer(order); err != nil {
		return nil
	}
	return key
}

// match is what some conditions say of one key.
type match struct {
	keys keyset.Set
	// used has the positions of the conditions that narrow keys, and proven of those that add nothing to it.
	used, proven []int
}

type keyMatch struct {
	id restrictionKey
	match
}

func (t *table) match(conditions []*expr.Expr, key *searchKey) match {
	if len(conditions) == 0 || &conditions[0] != &t.conditions[0] {
		return t.matchOf(conditions, key)
	}
	id := restrictionKey{nil, key.value, key.slot, key.typ, key.order}
	for i := range t.matches {
		if t.matches[i].id == id {
			return t.matches[i].match
		}
	}
	m := t.matchOf(conditions, key)
	t.matches = append(t.matches, keyMatch{id, m})
	return m
}

func (t *table) matchOf(conditions []*expr.Expr, key *searchKey) match {
	var m match
	sets := make([]keyset.Set, 0, 4)
	for i, condition := range conditions {
		if r := t.restrict(condition, key); r.found {
			m.used, sets = append(m.used, i), append(sets, r.keys)
			if r.exact {
				m.proven = append(m.proven, i)
			}
		}
	}
	m.keys = intersection(sets, key.compare)
	return m
}

// survey returns the share of the rows that pass some conditions, and the values of ctid that they leave.
func (t *table) survey(conditions []*expr.Expr) (share float64, tids keyset.Set) {
	tids = keyset.All()
	restrictions := make([]stats.Restriction, 0, 4)
	counted, seen := make([]bool, len(conditions)), make([]bool, len(t.columns))
	t.shares = make([]float64, len(conditions))
	for _, condition := range conditions {
		condition.Walk(func(e *expr.Expr) {
			if e.Op != expr.Column || seen[e.Slot] {
				return
			}
			seen[e.Slot] = true
			key := t.ownKey(e)
			if key == nil {
				return
			}
			m := t.match(conditions, key)
			for _, i := range m.used {
				counted[i] = true
			}
			if t.columns[e.Slot].Number == heap.CtidColumn {
				tids = m.keys
			} else if len(m.used) > 0 {
				alone := t.distribution(e.Slot).Share(m.keys, key.typ.Kind, key.compare)
				for _, i := range m.used {
					t.shares[i] = alone
				}
				restrictions = append(restrictions, stats.Restriction{Column: t.columns[e.Slot].Number, Wanted: m.keys, Compare: key.compare, Share: alone})
			}
		})
	}
	share = stats.ShareOfAll(t.relation, restrictions)
	for i, isCounted := range counted {
		if !isCounted {
			t.shares[i] = t.sampledShare(conditions[i])
			share *= t.shares[i]
		}
	}
	return share, tids
}

func (t *table) newLeaf(rows, cost float64, enabled bool) *Leaf {
	leaf := &Leaf{Step: Step{rows, cost}, Relation: t.relation, Table: t.heap, Columns: make([]int, len(t.columns))}
	for slot, c := range t.columns {
		leaf.Columns[slot] = c.Number
	}
	if !enabled {
		leaf.Cost += disabledCost
	}
	return leaf
}

func marks(positions []int, n int) []bool {
	marked := make([]bool, n)
	for _, i := range positions {
		marked[i] = true
	}
	return marked
}

// cheapest returns the best way to read the table: one leaf, or one for each wanted order.
func (t *table) cheapest(conditions []*expr.Expr, orders []wantedOrder) ([]*Leaf, error) {
	share, tids := t.survey(conditions)
	best := t.blockScan(share, tids)
	if t.EnableBitmapScan {
		path, err := t.bestPath(conditions)
		if err != nil {
			return nil, err
		}
		if path != nil {
			proven, passing := marks(path.proven, len(conditions)), share*t.rows
			// An index's estimate takes its columns to be independent.
			if len(t.mentioned) < 2 || !stats.KnowsTogether(t.relation) {
				passing = min(share, path.rowShare) * t.rows
			}
			cost := t.totalCost(path) + t.testCost(proven, path.rowShare*t.rows, passing)
			if cost < best.Cost && !t.meetsLimitSooner(best, path) {
				*best = Leaf{Step: Step{passing, cost}, Relation: t.relation, Table: t.heap, Columns: best.Columns, Bitmap: path.bitmap, Proven: proven}
			}
		}
	}
	leaves, err := t.orderedInstead(t.indexOnlyInstead(best, conditions), conditions, orders)
	for _, leaf := range leaves {
		leaf.PassedOver = t.passedOver
		leaf.Cost = math.Mod(leaf.Cost, disabledCost)
	}
	return leaves, err
}

// meetsLimitSooner reports whether a sequential scan would meet a plain LIMIT before
// a bitmap was even built. A wrong guess costs a full scan, so it takes the
// statistics of a single column to say so, and clustered rows may all lie at the end.
func (t *table) meetsLimitSooner(sequential *Leaf, p *path) bool {
	if !t.stopsEarly || !t.EnableSeqScan ||
		p.bitmap.BTree == nil || len(t.mentioned) != 1 || len(p.proven) != len(t.conditions) {
		return false
	}
	const margin = 10
	d := t.distribution(t.mentioned[0])
	read := margin*float64(t.enough())/max(sequential.Rows, 1) + d.Clustered()
	return d.IsKnown() && read*sequential.Cost < p.bitmap.Cost
}

// testCost returns what it costs to test the conditions that are not proven. The
// first sees every row that is read, and the others at least those that pass.
func (t *table) testCost(proven []bool, read, passing float64) (cost float64) {
	for i, calls := range t.calls {
		if proven == nil || !proven[i] {
			cost, read = cost+read*calls*callCost, passing
		}
	}
	return cost
}

// decodeCost returns what it costs to find the columns of some slots in one tuple.
func (t *table) decodeCost(slots []int) float64 {
	last := 0
	for _, slot := range slots {
		last = max(last, t.columns[slot].Number)
	}
	return steppingCost(t.heap, last)
}

// steppingCost returns what it costs to reach a column, by its number.
func steppingCost(table *heap.Table, number int) (cost float64) {
	for i := range max(number, 0) {
		if table.Columns[i].Length < 0 {
			cost = max(cost, steppedColumnCost) + steppedColumnCost
		}
	}
	return cost
}

// blockScan reads the blocks that hold some TIDs, which are usually all.
func (t *table) blockScan(share float64, tids keyset.Set) *Leaf {
	blocks := t.heap.Pages.Blocks()
	byTID := t.EnableTIDScan && !tids.IsAll()
	if !byTID {
		tids = keyset.All()
	}
	var ranges []BlockRange
	var count uint32
	for _, r := range tids.Ranges {
		next := BlockRange{0, blocks}
		if r.Low.IsFinite() {
			next.First = tid.TID(r.Low.Value.Word).Block()
		}
		if last := tid.TID(r.High.Value.Word).Block(); r.High.IsFinite() && last < blocks {
			next.End = last + 1
		}
		if len(ranges) > 0 {
			next.First = max(next.First, ranges[len(ranges)-1].End)
		}
		if next.First < next.End {
			ranges, count = append(ranges, next), count+next.End-next.First
		}
	}
	rows := t.rows * float64(count) / t.pages
	cost := float64(count)*sequentialPageCost + rows*(scannedRowCost+t.decodeCost(t.mentioned)) + t.testCost(nil, rows, rows*share)
	leaf := t.newLeaf(rows*share, cost, byTID || t.EnableSeqScan)
	leaf.Blocks, leaf.ByTID = ranges, byTID
	return leaf
}
