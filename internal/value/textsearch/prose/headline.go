package prose

import (
	"iter"
	"slices"

	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/textsearch"
	"github.com/pgsift/pgsift/internal/value/textsearch/token"
	"github.com/pgsift/pgsift/memctx"
)

type stretch = textsearch.Stretch

// piece is a token of the document. One that several operands ask for is followed by an echo for each but the first.
// An echo counts as a word, and is never printed.
type piece struct {
	text               []byte
	wordsBefore        int32
	matchesBefore      int32
	kind               token.Kind
	match, echo, shown bool
}

// headline chooses what to show of one document.
type headline struct {
	*HeadlineOptions
	// pieces ends with one more, which only holds the totals.
	pieces    []piece
	hits      textsearch.Hits
	fragments []fragment
}

// AppendHeadline appends the part of a document that best shows a query's matches. It charges a pool for what outgrows the document.
func (a *Analyzer) AppendHeadline(dst, document, query []byte, options *HeadlineOptions, pool *memctx.Pool) ([]byte, error) {
	h := &a.headline
	h.HeadlineOptions, h.pieces, a.place = options, append(h.pieces[:0], piece{}), 0
	h.hits.Start(query)
	var full error
	err := a.each(document, func(t token.Token, found answer) {
		operands := 0
		if found.isLexeme() && full == nil {
			operands = h.hits.Add(found.lexeme, h.end(), a.place)
			h.pieces, full = memctx.Grow(pool, h.pieces, operands+1)
		}
		h.add(piece{text: t.Text, kind: t.Kind, match: operands > 0})
		for range operands - 1 {
			h.add(piece{text: t.Text, kind: t.Kind, echo: true})
		}
	})
	if err != nil {
		return dst, err
	}
	if full != nil {
		return dst, full
	}
	covers := h.hits.TightCovers()
	if !a.config.Locale.Release.Has(version.TightHeadlineCovers) {
		covers = h.hits.ShortCovers(max(10*h.maxWords, 100) * max(h.maxFragments, 1))
	}
	h.choose(covers)
	return h.print(dst, pool)
}

// end returns the number of pieces.
func (h *headline) end() int { return len(h.pieces) - 1 }

func (h *headline) add(p piece) {
	totals := h.pieces[h.end()]
	p.wordsBefore, p.matchesBefore = totals.wordsBefore, totals.matchesBefore
	if p.kind != token.Blank && p.kind != token.Tag && !p.kind.IsCompound() {
		totals.wordsBefore++
	}
	if p.match {
		totals.matchesBefore++
	}
	h.pieces = append(h.pieces[:h.end()], p, totals)
}

func (h *headline) words(first, last int) int {
	return int(h.pieces[last+1].wordsBefore - h.pieces[first].wordsBefore)
}

func (h *headline) matches(first, last int) int {
	return int(h.pieces[last+1].matchesBefore - h.pieces[first].matchesBefore)
}

// isEdge reports whether a headline may start or end at a piece: a match, or a proper word that is not short.
func (h *headline) isEdge(i int) bool {
	p := &h.pieces[i]
	return p.match || h.words(i, i) > 0 && !p.kind.IsNumber() && p.kind != token.Protocol && p.kind != token.Entity && len(p.text) > h.shortWord
}

// forward returns the first of the pieces from one up to another at which a test holds, or else the last of them.
func forward(from, to int, stop func(int) bool) int {
	for from < to && !stop(from) {
		from++
	}
	return from
}

// backward is forward for descending pieces.
func backward(from, to int, stop func(int) bool) int {
	for from > to && !stop(from) {
		from--
	}
	return from
}

// reach returns the piece that completes so many words from a first one, or else limit.
func (h *headline) reach(first, limit, words int) int {
	return forward(first, limit, func(i int) bool { return h.words(first, i) >= words })
}

func (h *headline) show(s stretch) {
	for i := s.First; i <= s.Last; i++ {
		h.pieces[i].shown = !h.pieces[i].echo
	}
}

func (h *headline) choose(covers iter.Seq[stretch]) {
	switch {
	case h.end() == 0:
	case h.maxFragments == 0 && h.highlightAll:
		h.show(stretch{Last: h.end() - 1})
	case h.maxFragments == 0 && h.showBest(covers), h.maxFragments > 0 && h.showFragments(covers):
	default:
		h.show(stretch{Last: h.reach(0, h.end()-1, h.minWords)})
	}
}

// showBest prefers a stretch that has its whole cover, then more matches, then a good end, and then the first.
func (h *headline) showBest(covers iter.Seq[stretch]) (found bool) {
	var best stretch
	var bestScore [3]int
	for cover := range covers {
		s := h.fitted(cover)
		score := [3]int{count(s.Last >= cover.Last), h.matches(s.First, s.Last), count(h.isEdge(s.Last))}
		if !found || slices.Compare(score[:], bestScore[:]) > 0 {
			best, bestScore, found = s, score, true
		}
	}
	if found {
		h.show(best)
	}
	return found
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// fitted widens or cuts a cover to between MinWords and MaxWords, with good ends where it can.
func (h *headline) fitted(cover stretch) stretch {
	first, last := cover.First, h.reach(cover.First, cover.Last, h.maxWords)
	if h.words(first, last) >= h.maxWords {
		// The search for an end starts at the piece after the last that fits.
		beyond := min(last+1, cover.Last)
		edge := backward(beyond, first, func(i int) bool { return h.isEdge(i) || h.maxWords-h.words(i+1, beyond) <= h.minWords })
		return stretch{First: first, Last: min(edge, last)}
	}
	isEnough := func(first, last, edge int) bool {
		words := h.words(first, last)
		return words >= h.maxWords || words >= h.minWords && h.isEdge(edge)
	}
	last = forward(last, h.end()-1, func(i int) bool { return isEnough(first, i, i) })
	if h.words(first, last) < h.minWords {
		first = backward(first, 0, func(i int) bool { return isEnough(i, last, i) })
	}
	return stretch{First: first, Last: last}
}

func (h *headline) print(dst []byte, pool *memctx.Pool) (_ []byte, err error) {
	started, inside := false, false
	for i := range h.pieces[:h.end()] {
		p := &h.pieces[i]
		if !p.shown {
			inside = inside && p.echo
			continue
		}
		if dst, err = memctx.Grow(pool, dst, len(h.fragmentDelimiter)+len(h.startSel)+len(p.text)+len(h.stopSel)); err != nil {
			return dst, err
		}
		if started && !inside {
			dst = append(dst, h.fragmentDelimiter...)
		}
		started, inside = true, true
		switch {
		case p.kind.IsCompound():
		case p.kind == token.Tag && !h.highlightAll:
			dst = append(dst, ' ')
		case p.match:
			dst = append(append(append(dst, h.startSel...), p.text...), h.stopSel...)
		default:
			dst = append(dst, p.text...)
		}
	}
	return dst, nil
}
