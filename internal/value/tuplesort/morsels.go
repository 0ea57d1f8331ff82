package tuplesort

import (
	"context"
	"sort"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// shareRows is the rows that one goroutine merges at a time.
const shareRows = 8 << 10

// morsels hands out runs that are all in memory. A run can be cut at any rank of the whole
// without merging, so each morsel can be merged by itself, and an OFFSET costs only a search.
type morsels struct {
	*order
	// runs are what remains of each participant's entries, left rows in all.
	runs [][]entry
	left int
	// bounds is the order of the keys that keep rows together, or nil.
	bounds *order
	// whole is set if order is by prefix alone, and has the order in which ties must yet be put.
	whole *order
	taken uint32
}

// morsel is a part of each run.
type morsel struct {
	parts []cursor
	rows  int
}

// take removes the n lowest rows, and those that must stay with them.
func (w *morsels) take(n int) morsel {
	m := morsel{w.cut(n), n}
	w.taken++
	if w.bounds == nil {
		return m
	}
	var last entry
	for _, part := range m.parts {
		if n := len(part.rest); n > 0 && (last.row == 0 || w.bounds.compare(last, part.rest[n-1]) < 0) {
			last = part.rest[n-1]
		}
	}
	for i, run := range w.runs {
		more := sort.Search(len(run), func(at int) bool { return w.bounds.compare(last, run[at]) < 0 })
		// The part lies just before what remains of its run.
		m.parts[i].rest, w.runs[i] = m.parts[i].rest[:len(m.parts[i].rest)+more], run[more:]
		m.rows, w.left = m.rows+more, w.left-more
	}
	return m
}

// merge puts a morsel's rows in order. mem is a General context that no other goroutine is using.
func (w *morsels) merge(ctx context.Context, mem *memctx.Context, m morsel, into []entry) (err error) {
	switch {
	case len(m.parts) == 1:
		copy(into, m.parts[0].rest)
	case len(m.parts) == 2 && w.byPrefixAlone:
		mergeByPrefix(into, m.parts[0].rest, m.parts[1].rest)
	default:
		merger := newMerger(w.order, m.parts)
		for i := 0; i < len(into) && err == nil; i++ {
			into[i], err = merger.next(ctx)
		}
	}
	if err != nil || w.whole == nil {
		return err
	}
	return w.whole.sortTies(ctx, mem, into)
}

// mergeByPrefix has no branch on which side comes next. The first wins ties.
func mergeByPrefix(into, first, second []entry) {
	i, k := 0, 0
	for i < len(first) && k < len(second) {
		pair := [2]entry{first[i], second[k]}
		later := batch.Bit(pair[1].prefix < pair[0].prefix)
		into[i+k] = pair[later&1]
		i, k = i+1-later, k+later
	}
	copy(into[i+k:], first[i:])
	copy(into[len(first)+k:], second[k:])
}

// cut removes the n lowest rows from the runs, and returns each run's part.
func (w *morsels) cut(n int) []cursor {
	// Each run's cut lies from low to high. The lows never add up to more than n, nor the highs to less.
	low, high, probe := make([]int, len(w.runs)), make([]int, len(w.runs)), make([]int, len(w.runs))
	for i, run := range w.runs {
		low[i], high[i] = max(n-(w.left-len(run)), 0), min(n, len(run))
	}
	for {
		widest := 0
		for i := range w.runs {
			if high[i]-low[i] > high[widest]-low[widest] {
				widest = i
			}
		}
		if low[widest] == high[widest] {
			break
		}
		if w.rank(probe, low, high, widest) < n {
			probe[widest]++
			low, probe = probe, low
		} else {
			high, probe = probe, high
		}
	}
	parts := make([]cursor, len(w.runs))
	for i, run := range w.runs {
		parts[i].rest, w.runs[i] = run[:low[i]], run[low[i]:]
	}
	w.left -= n
	return parts
}

// rank finds where in each run's range the middle row of one range belongs, and returns the sum.
func (w *morsels) rank(positions, low, high []int, pivotRun int) (sum int) {
	middle := (low[pivotRun] + high[pivotRun]) / 2
	pivot := contender{w.runs[pivotRun][middle], pivotRun}
	for i, run := range w.runs {
		positions[i] = middle
		if i != pivotRun {
			run = run[low[i]:high[i]]
			positions[i] = low[i] + sort.Search(len(run), func(at int) bool { return w.beats(pivot, contender{run[at], i}) })
		}
		sum += positions[i]
	}
	return sum
}
