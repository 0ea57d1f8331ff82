package window

import (
	"cmp"
	"context"

	"github.com/pgsift/pgsift/internal/value/batch"
)

// cumulative is scratch for the frames that start with their partition. A batch of them is computed at once: each different
// frame gets a group for the rows by which it is longer than the one before, and that one's group is then merged into it.
type cumulative struct {
	// ends is by group, and frames has each place's group. Group from[i] is merged into into[i].
	ends               []int
	frames, from, into []int32
}

func (c *cumulative) numberFrames(places []place) {
	c.ends, c.frames, c.from, c.into = c.ends[:0], c.frames[:0], c.from[:0], c.into[:0]
	var last span
	for i := range places {
		if frame := places[i].frame; i == 0 || frame != last {
			if group := int32(len(c.ends)); i > 0 && frame.start == last.start {
				c.from, c.into = append(c.from, group-1), append(c.into, group)
			}
			c.ends, last = append(c.ends, frame.end), frame
		}
		c.frames = append(c.frames, int32(len(c.ends)-1))
	}
}

func (a *aggregate) accumulate(ctx context.Context, places []place, out *batch.Vector) error {
	a.numberFrames(places)
	a.tail, a.merged = a.merged, a.tail
	if err := a.wipe(&a.tail, len(a.ends)); err != nil {
		return err
	}
	first := places[0].partition.start
	if places[0].row > first {
		first = a.end
		if err := a.tail.Merge(a.merged.Accumulator, a.merged.group[:], a.frames[:1]); err != nil {
			return err
		}
	}
	// The last frame of a partition has all its rows, so these follow one another with no gap.
	last, group := len(a.ends)-1, int32(0)
	a.end, a.tail.group[0] = a.ends[last], int32(last)
	err := a.add(ctx, &a.tail, span{first, a.end}, func(row int) int32 {
		for a.ends[group] <= row {
			group++
		}
		return group
	})
	if err := cmp.Or(err, a.tail.Merge(a.tail.Accumulator, a.from, a.into)); err != nil {
		return err
	}
	if len(a.ends) == len(places) {
		return a.tail.Results(0, len(places), out, a.window.results)
	}
	a.result.Reset()
	if err := a.tail.Results(0, len(a.ends), a.result, a.window.results); err != nil {
		return err
	}
	for i, group := range a.frames {
		out.Store(uint16(i), a.result.Element(uint16(group)))
	}
	return nil
}
