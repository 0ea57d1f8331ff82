package datetime

import "sync/atomic"

// Package time reads a zone's yearly rule from its text for each instant that the rule governs, which is most recent ones.

const (
	// A stretch is about 48 days, so it seldom has two changes. The cache covers 136 years before any two compete for a place.
	stretchBits     = 22
	cachedStretches = 1 << 10
)

// stretch is what a zone has before a change and from it on. One with more changes is not simple.
type stretch struct {
	number, change int64
	sides          [2]period
	isSimple       bool
}

type stretchCache [cachedStretches]atomic.Pointer[stretch]

func (z *Zone) lookup(seconds int64) (label string, offset int64) {
	if z.rules == nil {
		return z.constant().label, z.fixed.offset
	}
	number := seconds >> stretchBits
	place := &z.cache[number&(cachedStretches-1)]
	s := place.Load()
	if s == nil {
		s = z.stretchOf(number)
		place.Store(s)
	}
	switch {
	case s.number != number || !s.isSimple:
		p := z.periodAt(seconds)
		return p.label, p.offset
	case seconds < s.change:
		return s.sides[0].label, s.sides[0].offset
	}
	return s.sides[1].label, s.sides[1].offset
}

func (z *Zone) periodAt(seconds int64) period {
	t, _ := z.moment(seconds)
	label, east := t.Zone()
	return period{label: label, offset: int64(east)}
}

func (z *Zone) stretchOf(number int64) *stretch {
	start, end := number<<stretchBits, (number+1)<<stretchBits
	s := &stretch{number: number, change: end, sides: [2]period{z.periodAt(start), z.periodAt(end - 1)}}
	change, changes := z.nextChange(start)
	if changes && change < end {
		s.change = change
		change, changes = z.nextChange(change)
	}
	s.isSimple = !changes || change >= end
	return s
}
