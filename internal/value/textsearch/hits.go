package textsearch

import (
	"iter"
	"math"
	"slices"
	"sort"
)

// Hits is where a query's operands occur in a sequence, such as the words of a document. It runs the
// query on any stretch of that. It keeps its memory between queries, and belongs to one goroutine.
type Hits struct {
	matcher
	// byItem has the hits of each of the query's items, and all has them together. Both ascend.
	byItem   [][]hit
	all      []hit
	operands []numbered
	stretch  Stretch
}

// Stretch is the members of a sequence from First to Last.
type Stretch struct{ First, Last int }

type hit struct {
	index int32
	place uint16
}

type numbered struct {
	item
	number int
}

// Start forgets all hits, and takes a query, which it keeps.
func (h *Hits) Start(query []byte) {
	h.query, h.in, h.all, h.operands = query, h, h.all[:0], h.operands[:0]
	h.byItem = slices.Grow(h.byItem[:0], Len(query))[:Len(query)]
	for i := range h.byItem {
		h.byItem[i] = h.byItem[i][:0]
		if it := itemAt(query, i); it.operator == operand {
			h.operands = append(h.operands, numbered{it, i})
		}
	}
}

// Add takes a lexeme, whatever its weight. Each operand that accepts it gets a member of the sequence
// of its own, from index on. It returns how many did.
func (h *Hits) Add(lexeme []byte, index, place int) (n int) {
	for _, o := range h.operands {
		if o.accepts(lexeme) {
			h.add(o.number, index+n, min(place, maxPlace))
			n++
		}
	}
	return n
}

func (h *Hits) add(operand, index, place int) {
	found := hit{int32(index), uint16(place)}
	h.byItem[operand] = append(h.byItem[operand], found)
	h.all = append(h.all, found)
}

func (h *Hits) within(operand int) []hit {
	list := h.byItem[operand]
	list = list[sort.Search(len(list), func(i int) bool { return int(list[i].index) >= h.stretch.First }):]
	return list[:sort.Search(len(list), func(i int) bool { return int(list[i].index) > h.stretch.Last })]
}

func (h *Hits) has(i int, _ item) bool { return len(h.within(i)) > 0 }

func (h *Hits) appendPlaces(dst []uint16, i int, _ item) (_ []uint16, known bool) {
	start := len(dst)
	for _, found := range h.within(i) {
		if len(dst) == start || dst[len(dst)-1] != found.place {
			dst = append(dst, found.place)
		}
	}
	return dst, true
}

func (h *Hits) holdsIn(first, last int) bool {
	h.stretch = Stretch{first, last}
	return h.matches()
}

// ShortCovers gives, for each hit, the shortest stretch from there on which the query holds, if it has fewer than limit more members.
func (h *Hits) ShortCovers(limit int) iter.Seq[Stretch] {
	return func(yield func(Stretch) bool) {
		for i, from := range h.all {
			for _, to := range h.all[i:] {
				if int(to.index-from.index) >= limit {
					break
				}
				if h.holdsIn(int(from.index), int(to.index)) {
					if !yield(h.stretch) {
						return
					}
					break
				}
			}
		}
	}
}

// TightCovers gives the stretches that reach from a match of each of the query's required parts to the nearest of the others.
func (h *Hits) TightCovers() iter.Seq[Stretch] {
	return func(yield func(Stretch) bool) {
		if Len(h.query) == 0 {
			return
		}
		h.stretch = Stretch{0, math.MaxInt32}
		parts, _ := h.requiredParts(0)
		for from := 0; len(parts) > 0; from++ {
			first, last, found := nextSpan(parts, from)
			if !found {
				return
			}
			from = first
			start := sort.Search(len(h.all), func(i int) bool { return int(h.all[i].place) >= first })
			end := sort.Search(len(h.all), func(i int) bool { return int(h.all[i].place) > last })
			if start < end && h.holdsIn(int(h.all[start].index), int(h.all[end-1].index)) && !yield(h.stretch) {
				return
			}
		}
	}
}

// nextSpan returns the places of the first span, from a place on, that has a match of every part.
func nextSpan(parts []ends, from int) (first, last int, found bool) {
	for _, part := range parts {
		i := sort.Search(len(part.places), func(i int) bool { return int(part.places[i]) >= from })
		if i == len(part.places) {
			return 0, 0, false
		}
		last = max(last, int(part.places[i]))
	}
	first = last
	for _, part := range parts {
		i := sort.Search(len(part.places), func(i int) bool { return int(part.places[i])-part.width > last })
		if i == 0 {
			return from, last, true
		}
		first = min(first, int(part.places[i-1])-part.width)
	}
	return max(first, from), last, true
}

// requiredParts returns the query as an AND of sets of matches, with its negations left out, and whether it holds.
func (h *Hits) requiredParts(i int) (parts []ends, holds bool) {
	it := itemAt(h.query, i)
	switch it.operator {
	case not:
		return nil, !h.holds(i + 1)
	case operand, phrase:
		h.arena = h.arena[:0]
		found := h.endsOf(i)
		if found.isEmpty() || found.complement {
			return nil, found.complement
		}
		found.places = slices.Clone(found.places)
		return []ends{found}, true
	}
	left, leftHolds := h.requiredParts(it.left)
	right, rightHolds := h.requiredParts(i + 1)
	switch {
	case it.operator == and && (!leftHolds || !rightHolds):
		return nil, false
	case it.operator == and || len(left) == 0 || len(right) == 0:
		return append(left, right...), leftHolds || rightHolds
	}
	for _, a := range left {
		for _, b := range right {
			h.arena = h.arena[:0]
			union := h.combine(a, b, 0, 0, func(l, r bool) bool { return l || r })
			parts = append(parts, ends{places: slices.Clone(union.places), width: max(a.width, b.width)})
		}
	}
	return parts, true
}
