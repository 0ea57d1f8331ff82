package tuplesort

import (
	"cmp"
	"context"
	"sort"
	"sync"

	"github.com/pgsift/pgsift/memctx"
)

// shareRows is the rows that one goroutine merges at a time.
const shareRows = 16 << 10

// windows merges runs that are all in memory, a window at a time. A run can be
// cut at any rank of the whole without merging, so a window is divided among
// as many goroutines as there are runs, and an OFFSET costs only a search.
type windows struct {
	*order
	// runs are what remains of each participant's entries, left rows in all.
	runs   [][]entry
	left   int
	buffer []entry
}

// next returns the next rows in order, at most wanted, and none at the end.
func (w *windows) next(ctx context.Context, mem *memctx.Context, wanted int64) (_ []entry, err error) {
	size := int(min(wanted, int64(w.left), int64(len(w.runs)*shareRows)))
	if size == 0 {
		return nil, nil
	}
	if len(w.runs) == 1 {
		return w.cut(size)[0].rest, nil
	}
	// No window is larger than the first.
	if w.buffer == nil {
		if w.buffer, err = makeEntries(mem, size); err != nil {
			return nil, err
		}
	}
	var group sync.WaitGroup
	failures := make([]error, len(w.runs))
	for i := 0; i*shareRows < size; i++ {
		share := w.buffer[i*shareRows : min((i+1)*shareRows, size)]
		merger := newMerger(w.order, w.cut(len(share)))
		if (i+1)*shareRows < size {
			group.Go(func() { failures[i] = merger.fill(ctx, share) })
		} else {
			failures[i] = merger.fill(ctx, share)
		}
	}
	group.Wait()
	return w.buffer[:size], cmp.Or(failures...)
}

func (m *merger) fill(ctx context.Context, entries []entry) (err error) {
	for i := 0; i < len(entries) && err == nil; i++ {
		entries[i], err = m.next(ctx)
	}
	return err
}

// cut removes the n lowest rows from the runs, and returns each run's part.
func (w *windows) cut(n int) []cursor {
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
func (w *windows) rank(positions, low, high []int, pivotRun int) (sum int) {
	middle := (low[pivotRun] + high[pivotRun]) / 2
	pivot := contender{w.runs[pivotRun][middle], pivotRun}
	for i, run := range w.runs {
		if positions[i] = middle; i != pivotRun {
			run = run[low[i]:high[i]]
			positions[i] = low[i] + sort.Search(len(run), func(at int) bool { return w.beats(pivot, contender{run[at], i}) })
		}
		sum += positions[i]
	}
	return sum
}
