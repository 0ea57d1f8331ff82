package btree

import (
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/format/indextuple"
	"github.com/pgsift/pgsift/internal/format/page"
)

// pair is a key of one or two integers, inverted where need be so that it ascends with the index.
// With one column, minor is 0. A NULL or a truncated column becomes the extreme integer on its
// side: pairs are thus never out of order, but one that is equal to another may stand for a different key.
type pair struct{ major, minor int64 }

var (
	lowestPair  = pair{math.MinInt64, math.MinInt64}
	highestPair = pair{math.MaxInt64, math.MaxInt64}
)

func (a pair) less(b pair) bool { return a.major < b.major || a.major == b.major && a.minor < b.minor }

// span is the integers from low to high, both included.
type span struct{ low, high int64 }

// spans ascend, and do not overlap.
type spans []span

// appendSpans appends the integers that a forward scan wants of an axis.
func (a *axis) appendSpans(list spans) spans {
	list = slices.Grow(list, len(a.stretches))
	for i := range a.stretches {
		from, to, s := &a.stretches[i].from, &a.stretches[i].to, span{math.MinInt64, math.MaxInt64}
		if from.rank == a.null {
			continue
		}
		if from.rank == isValue {
			if s.low = from.value.Word ^ a.inversion(); from.after {
				if s.low++; s.low == math.MinInt64 {
					continue
				}
			}
		}
		if to.rank == isValue {
			if s.high = to.value.Word ^ a.inversion(); !to.after {
				if s.high--; s.high == math.MaxInt64 {
					continue
				}
			}
		}
		if s.low <= s.high {
			list = append(list, s)
		}
	}
	return list
}

// inversion is the mask that makes a column's integers ascend.
func (c *Column) inversion() int64 {
	if c.Descending {
		return -1
	}
	return 0
}

// from returns what is left, from n on, of the first span that reaches n. It searches outwards from near, and leaves its place there.
func (list spans) from(n int64, near *int) (_ span, found bool) {
	low, end := 0, len(list)
	for i, stride := min(*near, end-1), 1; low < end; stride *= 2 {
		if list[i].high >= n {
			end, i = i, i-stride
		} else {
			low, i = i+1, i+stride
		}
		if i < low || i >= end {
			i = (low + end) / 2
		}
	}
	if *near = end; end == len(list) {
		return span{}, false
	}
	return span{max(list[end].low, n), list[end].high}, true
}

// wantedPairs is every pair of one of the majors and one of the minors, of which there are none if the key has one column.
type wantedPairs struct {
	majors, minors spans
	// major and minor are where each list was last searched.
	major, minor int
}

// from returns the ends of the first unbroken stretch of wanted pairs that starts at key or later.
func (w *wantedPairs) from(key pair) (first, last pair, found bool) {
	major, found := w.majors.from(key.major, &w.major)
	if !found || len(w.minors) == 0 {
		return pair{major: major.low}, pair{major: major.high}, found
	}
	minor := w.minors[0]
	if major.low == key.major {
		if later, found := w.minors.from(key.minor, &w.minor); found {
			minor = later
		} else if major.low < major.high {
			major.low++
		} else if major, found = w.majors.from(key.major+1, &w.major); !found || key.major == math.MaxInt64 {
			return first, last, false
		}
	}
	return pair{major.low, minor.low}, pair{major.low, minor.high}, true
}

// pairLayout says where an entry with no NULLs holds its pair. With one column, minor repeats major and is masked out.
type pairLayout struct {
	major, minor                              wordColumn
	majorInversion, minorInversion, minorMask int64
}

// pairAt returns a line's key, and whether that is just what the pair says. A failure is kept in s.err.
// Only a pivot, which is a high key or an entry of an inner page, may be truncated.
func (s *Scan) pairAt(p *page.Page, line int, isPivot bool) (key pair, exact bool) {
	l := &s.hop.layout
	t := indextuple.Tuple(p.Item(p.Line(line), indextuple.HeaderSize))
	if len(t) < l.minor.end || t.HasNulls() || isPivot && btreepage.KeyCount(t, s.steering) < s.steering {
		return s.decodePair(p, line)
	}
	return pair{l.major.load(t) ^ l.majorInversion, (l.minor.load(t) ^ l.minorInversion) & l.minorMask}, true
}

func (s *Scan) decodePair(p *page.Page, line int) (key pair, exact bool) {
	t, err := indextuple.At(p, line)
	if err != nil {
		s.err = err
		return highestPair, false
	}
	var words [2]int64
	values, present := t.Values(), btreepage.KeyCount(t, s.steering)
	for i := range s.steering {
		m := mark{rank: beforeValues}
		if i < present {
			if err := s.axes[i].readMark(&values, &m); err != nil {
				s.err = err
				return highestPair, false
			}
		}
		if m.rank != isValue {
			if key = lowestPair; m.rank > isValue {
				key = highestPair
			}
			if i > 0 {
				key.major = words[0]
			}
			return key, false
		}
		words[i] = m.value.Word ^ s.axes[i].inversion()
	}
	return pair{words[0], words[1]}, true
}

// pairSearch looks for the first line of a page that reaches a key or, if past is set, that passes it.
type pairSearch struct {
	key           pair
	past, isPivot bool
}

func (search *pairSearch) endsAt(key pair) bool {
	if key.major != search.key.major {
		return key.major > search.key.major
	}
	return key.minor > search.key.minor || key.minor == search.key.minor && !search.past
}

// gallop returns the line in [low, end) that a search looks for, or end. It takes
// doubling steps from a guess until it has passed that line, and then bisects.
func (s *Scan) gallop(p *page.Page, low, end, guess int, search pairSearch) int {
	l := &s.hop.layout
	for line, stride := min(max(guess, low), end-1), 1; low < end; {
		// This is pairAt, which the compiler does not inline.
		var key pair
		t := indextuple.Tuple(p.Item(p.Line(line), indextuple.HeaderSize))
		if len(t) < l.minor.end || t.HasNulls() || search.isPivot && btreepage.KeyCount(t, s.steering) < s.steering {
			key, _ = s.decodePair(p, line)
		} else {
			key = pair{l.major.load(t) ^ l.majorInversion, (l.minor.load(t) ^ l.minorInversion) & l.minorMask}
		}
		if search.endsAt(key) {
			end, line = line, line-stride
		} else {
			low, line = line+1, line+stride
		}
		if stride = min(2*stride, page.Size); line < low || line >= end {
			line = (low + end) >> 1
		}
	}
	return end
}

// placeOf guesses how far, from 0 to 1, a key lies from one bound to another.
func placeOf(key, lower, upper pair) float32 {
	at, from, to := key.major, lower.major, upper.major
	if from == to {
		at, from, to = key.minor, lower.minor, upper.minor
	}
	if at <= from || at > to {
		return 0
	}
	return float32(uint64(at-from)>>1|1) / float32(uint64(to-from)>>1|1)
}
