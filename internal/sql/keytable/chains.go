package keytable

import (
	"context"
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/value/batch"
)

const (
	// rowsPerLinker is how many rows earn one more goroutine. Each looks at all the tags, so mostLinkers are enough.
	rowsPerLinker, mostLinkers = 1 << 15, 8
	linkedAtOnce               = 256
)

// Chains is rows on their way into an Index, whose value for a tag becomes the first row that has it. Row 0 is none.
type Chains struct {
	Tags []int64
	// Nulls is empty, or marks the rows that are left out.
	Nulls []bool
	// Next is set to the next row with the same tag, or Absent.
	Next []uint32
}

// linker fills one partition of an index: the entries or slots from first up to end. No other touches those, or their rows' links.
type linker struct {
	*Index
	Chains
	first, end uint32
	repeats    bool
	// crossing has the rows whose search has run out of the partition. All later rows of such a tag do too.
	crossing []uint32
	// touched keeps the loads that only fill the cache.
	touched uint32
}

// Link puts rows in an empty index, on up to so many goroutines. It reports whether no two have the same tag.
func (x *Index) Link(ctx context.Context, c Chains, goroutines int) (unique bool, _ error) {
	linkers := make([]linker, min(goroutines, 1+len(c.Tags)/rowsPerLinker, mostLinkers))
	size := x.slots
	if x.IsArray() {
		size = uint64(len(x.words))
	}
	var group sync.WaitGroup
	for i := range slices.Backward(linkers) {
		l, parts := &linkers[i], uint64(len(linkers))
		*l = linker{Index: x, Chains: c, first: uint32(size * uint64(i) / parts), end: uint32(size * uint64(i+1) / parts)}
		if i > 0 {
			group.Go(func() { l.run(ctx) })
		} else {
			l.run(ctx)
		}
	}
	group.Wait()
	unique = true
	for i := range linkers {
		l := &linkers[i]
		for _, row := range l.crossing {
			l.link(x.slotFrom(x.firstSlot(c.Tags[row]), c.Tags[row]), row)
		}
		unique = unique && !l.repeats
	}
	return unique, ctx.Err()
}

// run goes backwards, which leaves each chain in order of arrival.
func (l *linker) run(ctx context.Context) {
	var rows, places [linkedAtOnce]uint32
	for last := len(l.Tags) - 1; last > 0 && ctx.Err() == nil; last -= linkedAtOnce {
		n := l.choose(max(last-linkedAtOnce, 0), last, &rows, &places)
		if l.IsArray() {
			l.linkInArray(rows[:n], places[:n])
		} else {
			l.linkInSlots(rows[:n], places[:n])
		}
	}
}

// choose lists those of the rows from last down to, but without, before that belong to the partition.
func (l *linker) choose(before, last int, rows, places *[linkedAtOnce]uint32) (n uint) {
	for row := last; row > before; row-- {
		at := uint32(l.Tags[row] - l.low)
		if !l.IsArray() {
			at = l.firstSlot(l.Tags[row])
		}
		rows[n%linkedAtOnce], places[n%linkedAtOnce] = uint32(row), at
		if len(l.Nulls) == 0 || !l.Nulls[row] {
			n += uint(batch.Bit(at-l.first < l.end-l.first))
		}
	}
	return n
}

func (l *linker) linkInArray(rows, places []uint32) {
	var earlier uint32
	for i, row := range rows {
		head := &l.words[places[i]]
		earlier |= *head
		l.Next[row], *head = *head, row
	}
	l.repeats = l.repeats || earlier != Absent
}

func (l *linker) linkInSlots(rows, places []uint32) {
	var touched uint32
	for _, at := range places {
		touched |= l.slot(at)[2]
	}
	l.touched = touched
	for i, row := range rows {
		at := places[i]
		for at < l.end && l.slot(at).isOthers(l.Tags[row]) != 0 {
			at++
		}
		if at < l.end {
			l.link(l.slot(at), row)
		} else {
			l.crossing = append(l.crossing, row)
		}
	}
}

func (l *linker) link(s *slot, row uint32) {
	l.Next[row] = s[2]
	if s[2] != Absent && !l.repeats {
		l.repeats = true
	}
	s.set(l.Tags[row], row)
}
