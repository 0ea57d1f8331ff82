package plan

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/hashjoin"
	"github.com/pgsift/pgsift/internal/sql/rewrite"
	"github.com/pgsift/pgsift/internal/sql/stats"
	"github.com/pgsift/pgsift/internal/value/types"
)

// A hash join fills its table before it reads its probe side. So the scan that a probe key comes from can drop the
// rows that will find no match, before it decodes their other columns. If the keys are few it can search an index
// for them, as a nested loop would, but for all at once and in the order of the heap.
//
//	Hash Join (f.d = d.id)               Hash Join (f.d = d.id)
//	  Hash Join (f.p = p.id)               Hash Join (f.p = p.id)
//	    Scan f                     =>        Scan f, filtered by d.id and p.id
//	    Scan p                               Scan p
//	  Scan d                               Scan d

// RuntimeFilter is the values of one key in a hash join's build side.
type RuntimeFilter struct {
	// Key is the key's position in the build side.
	Key int
	// Tested is set if a scan tests its rows against the values.
	Tested bool
	// MaxKeys is the most values that a scan would search an index for.
	MaxKeys int
}

// ScanFilter is a scan's use of a RuntimeFilter.
type ScanFilter struct {
	*RuntimeFilter
	// Equality is the join's condition, for EXPLAIN.
	Equality *expr.Expr
	// Column is the slot to test, or -1.
	Column int
	// SearchedKeys is the most values to search an index for. It is 0 if there is no index.
	SearchedKeys int

	// First is set if testing it is likely to drop most rows for less than any condition would.
	First bool
	// search compares the indexed expression with a stand-in for the values.
	search *expr.Expr
	// share is how many of the rows are expected to pass.
	share float64
	// among is 0, or how many values the side of the equality that has more has in its table.
	among float64
}

// joinedKeys are the values that a stand-in has, in any order and with repeats.
type joinedKeys struct {
	standIn *expr.Expr
	values  []types.Datum
	// column is what they are compared with, and among is ScanFilter's.
	column *expr.Expr
	among  float64
}

const (
	// searchedKeyBytes is what a key takes in a list and as a range. So many as fewestSearchedKeys fit beside any work_mem.
	searchedKeyBytes, fewestSearchedKeys = 112, 100_000
	// fewestFilteredRows is the size of a scan below which a filter costs more than it can save.
	fewestFilteredRows = 32
)

// addRuntimeFilters is a pass over a finished tree. reruns is set if that may run many times.
func (s *statement) addRuntimeFilters(node Node, reruns bool) {
	if join, isJoin := node.(*HashJoin); isJoin && !KeepsProbeRows(join.Config.Kind) {
		for i, key := range join.Config.Keys {
			if !key.NullsMatch {
				s.addRuntimeFilter(join, i, reruns)
			}
		}
	}
	for _, input := range inputsOf(node) {
		s.addRuntimeFilters(*input, reruns || input == rerunInput(node))
	}
}

func (s *statement) addRuntimeFilter(join *HashJoin, position int, reruns bool) {
	probe, isProjected := join.Probe.(*Project)
	build, _ := join.Build.(*Project)
	if !isProjected || build == nil {
		return
	}
	filter, built := &RuntimeFilter{Key: position}, build.Exprs[position]
	under := join.Config.Keys[position].Collation
	isPlain := built.Type.IsOwnKey(under) && probe.Exprs[position].Type.IsOwnKey(under)
	// A build side that is kept from one run to the next must not depend on this one.
	sourcesOf(probe.Input, probe.Exprs[position], !reruns, func(scan *Scan, key *expr.Expr) {
		use := ScanFilter{RuntimeFilter: filter, Equality: join.Keys[position], Column: -1, share: join.Rows / max(probe.Rows, 1)}
		if isPlain && scan.Rows >= max(build.Rows/2, fewestFilteredRows) {
			use.Column = sameBits(key)
		}
		if use.Column >= 0 && use.share < 0.25 && len(scan.Leaves) > 0 {
			s.preferFilter(scan, &use)
		}
		if s.EnableNestLoop && s.isIndexed(scan, key) {
			use.SearchedKeys = s.searchedKeys(scan, key)
		}
		if use.SearchedKeys > 0 {
			// No constant may stand for the keys: it would match a partial index's predicate, or be looked up in a GIN index.
			use.search = use.Equality.WithArgs([]*expr.Expr{key, asArgument(built, 0)})
			use.among = max(s.distinctValues(use.Equality.Args[0]), s.distinctValues(use.Equality.Args[1]))
			s.prepareSearch(scan, use, build.Rows)
		} else if use.Column < 0 {
			return
		}
		filter.Tested, filter.MaxKeys = filter.Tested || use.Column >= 0, max(filter.MaxKeys, use.SearchedKeys)
		scan.Filters = append(scan.Filters, use)
		slices.SortStableFunc(scan.Filters, func(a, b ScanFilter) int { return cmp.Compare(a.share, b.share) })
	})
	if filter.Tested || filter.MaxKeys > 0 {
		join.Filters = append(join.Filters, filter)
	}
}

// preferFilter puts a selective filter first if its column lies at a fixed offset. The scan's
// conditions then see so few rows that a bitmap of a good part of the table no longer pays.
func (s *statement) preferFilter(scan *Scan, use *ScanFilter) {
	leaf := scan.Leaves[0]
	use.First = steppingCost(leaf.Table, leaf.Columns[use.Column]) == 0
	if !use.First {
		return
	}
	if len(scan.Leaves) > 1 || scan.Keys != nil || leaf.Bitmap == nil || !s.EnableSeqScan {
		return
	}
	t := &table{planner: s.unlimited(), scan: scan}
	if t.open(leaf.Relation, false) != nil {
		return
	}
	sequential := t.blockScan(0, keyset.All())
	if sequential.Cost < leaf.Cost-leaf.Rows*t.decodeCost(scan.Wanted) {
		sequential.Step, sequential.PassedOver = leaf.Step, leaf.PassedOver
		scan.Leaves = []*Leaf{sequential}
	}
}

// sameBits returns the column whose very bits e has, or -1.
func sameBits(e *expr.Expr) int {
	for e.Op == expr.Relabel {
		e = e.Args[0]
	}
	if e.Op != expr.Column {
		return -1
	}
	return e.Slot
}

// searchedKeys returns for how many keys a search of an index may cost less than a scan as it stands.
func (s *statement) searchedKeys(scan *Scan, key *expr.Expr) int {
	each := float64(keySearchCost)
	if slot := slotOf(key); slot >= 0 {
		// Keys share pages, so this takes half of the pages that each leads to.
		if d := stats.Over(scan.Members, scan.Columns[slot]); d.IsKnown() {
			each += d.Rows / d.Distinct() * (1 - d.Clustered()) * scatteredPageCost / 2
		}
	}
	fitting := max(s.WorkMem/searchedKeyBytes, fewestSearchedKeys)
	return int(min(scan.Cost/each, float64(fitting)))
}

// prepareSearch lets a scan choose its path when it starts. EXPLAIN shows the one for a typical key, if few are expected.
func (s *statement) prepareSearch(scan *Scan, use ScanFilter, expected float64) {
	p := s.unlimited()
	if scan.Keys == nil {
		scan.Keys = p.newRuntimeKeys(scan.Conditions, nil, nil)
		scan.Keys.unsearched = scan.Leaves
	}
	if expected > float64(use.SearchedKeys) {
		return
	}
	conditions := typical(scan, append(slices.Clip(scan.Keys.template), use.search))
	if leaves, err := p.leavesOf(&table{planner: p, scan: scan, conditions: conditions, isEstimate: true}, nil); err == nil && len(leaves) > 0 {
		scan.Leaves = leaves
	}
}

// sourcesOf visits each scan whose rows may be dropped if an expression over a node's columns is to drop the node's
// own. It gives the expression as that scan has it. intoBuilds says whether to look in the build sides of joins.
func sourcesOf(node Node, e *expr.Expr, intoBuilds bool, visit func(*Scan, *expr.Expr)) {
	slots := expr.Slots(e)
	if len(slots) == 0 || !isRepeatable(e) || e.Has(expr.Subquery) || e.Has(expr.Param) || e.Size > rewrite.MaxTerms {
		return
	}
	first, last := slots[0], slots[len(slots)-1]
	below := func(input Node) { sourcesOf(input, e, intoBuilds, visit) }
	switch n := node.(type) {
	case *Scan:
		if !slices.ContainsFunc(n.Leaves, (*Leaf).stopsEarly) && (n.Keys == nil || n.Keys.orders == nil) {
			visit(n, e)
		}
	case *Project:
		e = e.Replace(func(column *expr.Expr) *expr.Expr {
			if column.Op != expr.Column {
				return nil
			}
			return n.Exprs[column.Slot]
		})
		below(n.Input)
	case *Filter:
		below(n.Input)
	case *Append:
		for _, input := range n.Inputs {
			below(input)
		}
	case *Sort:
		if n.Config.Offset == 0 && n.Config.Limit == NoLimit {
			below(n.Input)
		}
	case *Aggregate:
		if n.groupsBy(slotOf(e)) {
			below(n.Input)
		}
	case *Expand:
		if last < len(n.Carried) {
			below(n.Input)
		}
	case *Loop:
		if outer, isProjected := n.Outer.(*Project); isProjected && last < len(outer.Exprs) {
			below(outer)
		}
	case *HashJoin:
		width, kind := len(n.Config.Probe), n.Config.Kind
		if last < width && !kind.MarksBuild() {
			below(n.Probe)
		} else if first >= width && intoBuilds && kind != hashjoin.Semi && !KeepsProbeRows(kind) {
			e = shifted(e, -width)
			below(n.Build)
		}
	}
}

// stopsEarly reports whether the leaf gives only some of the rows that pass.
func (l *Leaf) stopsEarly() bool {
	return l.Chosen != nil || l.Ordered != nil && (l.Ordered.Limit != NoLimit || l.Ordered.Ties != nil || l.Ordered.Offset > 0)
}

// groupsBy reports whether all rows of a group are equal in a column, under any collation.
func (a *Aggregate) groupsBy(column int) bool {
	if column < 0 || column >= len(a.Keys) || a.Config.Sets != nil {
		return false
	}
	under := a.Config.Keys[column]
	return a.Config.Columns[column].IsOwnKey(under)
}

func shifted(e *expr.Expr, by int) *expr.Expr {
	return e.Replace(func(column *expr.Expr) *expr.Expr {
		if column.Op != expr.Column {
			return nil
		}
		moved := *column
		moved.Slot += by
		return &moved
	})
}

// isSearchable reports whether some rows are those of one scan, which could search an index for values of e.
func (s *statement) isSearchable(input rows, e *expr.Expr) (searchable bool) {
	node := input.Node
	for inputs := inputsOf(node); len(inputs) == 1; inputs = inputsOf(node) {
		node = *inputs[0]
	}
	if _, isScan := node.(*Scan); !isScan || !s.EnableNestLoop || e.Has(expr.Subquery) || !slice.All(expr.Slots(e), func(slot int) bool { return slices.Contains(input.slots, slot) }) {
		return false
	}
	sourcesOf(input.Node, s.local(e, input.slots), false, func(scan *Scan, key *expr.Expr) { searchable = s.isIndexed(scan, key) })
	return searchable
}

// isIndexed reports whether a B-tree of the scan's first relation starts with e, and the scan is free to use it.
func (s *statement) isIndexed(scan *Scan, e *expr.Expr) bool {
	if !s.mayUseIndexes(scan) || !s.EnableBitmapScan || len(scan.Leaves) == 0 || scan.Leaves[0].keepsOrder() {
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
