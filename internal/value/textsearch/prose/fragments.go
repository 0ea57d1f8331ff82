package prose

import (
	"cmp"
	"iter"
	"slices"
)

// fragment is a candidate for a headline with MaxFragments: a cover, or a part of one that is too long.
type fragment struct {
	stretch
	words, matches int
}

// showFragments shows those with the most matches, and then the fewest words, unless they overlap one that is shown.
func (h *headline) showFragments(covers iter.Seq[stretch]) (found bool) {
	h.fragments = h.fragments[:0]
	for cover := range covers {
		for cover.First <= cover.Last {
			next := h.firstFragment(cover)
			h.fragments, cover.First = append(h.fragments, next), next.Last+1
		}
	}
	slices.SortStableFunc(h.fragments, func(a, b fragment) int { return cmp.Or(b.matches-a.matches, a.words-b.words) })
	var shown []stretch
	for _, f := range h.fragments {
		if len(shown) == h.maxFragments {
			break
		}
		if !slices.ContainsFunc(shown, func(s stretch) bool { return s.First <= f.Last && f.First <= s.Last }) {
			shown = append(shown, h.widened(f))
			h.show(shown[len(shown)-1])
		}
	}
	return len(shown) > 0
}

// firstFragment reaches from a cover's first match to the last that fits in MaxWords.
func (h *headline) firstFragment(cover stretch) fragment {
	isMatch := func(i int) bool { return h.pieces[i].match }
	first := forward(cover.First, cover.Last, isMatch)
	fits := h.reach(first, cover.Last, h.maxWords)
	f := fragment{stretch{First: first, Last: cover.Last}, h.words(first, fits), h.matches(first, fits)}
	if beyond := fits + 1; beyond < cover.Last {
		f.Last = backward(beyond, first, isMatch)
		f.words -= h.words(f.Last+1, beyond)
	}
	return f
}

// widened spends half of the spare words before a fragment and the rest after it, up to what is shown already.
func (h *headline) widened(f fragment) stretch {
	spare := h.maxWords - f.words
	if spare <= 0 {
		return f.stretch
	}
	first := backward(f.First, 0, func(i int) bool { return h.pieces[i-1].shown || h.words(i, f.First-1) >= spare/2 })
	first = forward(first, f.First, h.isEdge)
	spare -= h.words(first, f.First-1)
	last := forward(f.Last, h.end()-1, func(i int) bool { return h.pieces[i+1].shown || h.words(f.Last+1, i) >= spare })
	return stretch{First: first, Last: backward(last, f.Last, h.isEdge)}
}
