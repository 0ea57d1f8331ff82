package gin

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/value/textsearch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// forSearch serves tsvector_ops, whose keys are the lexemes without their positions.
func (c indexColumn) forSearch(query []byte) (q Query, exact, ok bool) {
	need, exact, narrows := textsearch.Needs(query)
	if !narrows {
		return Query{}, false, false
	}
	budget := maxLexemeProbes
	q, whole := c.forNeed(need, &budget)
	return q, exact && whole, budget >= 0
}

// maxLexemeProbes bounds a query's probes, each of which has a bitmap.
const maxLexemeProbes = 256

// forNeed takes its probes from a budget, and gives up once that is below zero. whole is false if it left part of an AND out.
func (c indexColumn) forNeed(need textsearch.Need, budget *int) (q Query, whole bool) {
	*budget--
	switch {
	case *budget < 0:
		return Query{}, false
	case need.Prefix:
		return c.leaf(keyset.Set{Ranges: []keyset.Range{startingWith(need.Text)}}), true
	case need.Text != nil:
		return c.anyOf([]types.Datum{{Bytes: need.Text}}), true
	}
	q.All, whole = need.All, true
	var words []types.Datum
	for _, part := range need.Parts {
		switch {
		case need.All && len(q.Children) == maxRequiredKeys:
			return q, false
		case !need.All && part.Text != nil && !part.Prefix:
			words = append(words, types.Datum{Bytes: part.Text})
		default:
			child, isWhole := c.forNeed(part, budget)
			q.Children, whole = append(q.Children, child), whole && isWhole
		}
	}
	if len(words) > 0 {
		q.Children = append(q.Children, c.anyOf(words))
	}
	if len(q.Children) == 1 {
		return q.Children[0], whole
	}
	return q, whole
}

// startingWith returns the range of the keys that have a prefix, in the order of their bytes.
func startingWith(prefix []byte) keyset.Range {
	r := keyset.Range{Low: keyset.Edge{Side: keyset.Below, Value: types.Datum{Bytes: prefix}}, High: keyset.Edge{Side: keyset.Top}}
	for last := len(prefix) - 1; last >= 0; last-- {
		if prefix[last] < 0xFF {
			next := bytes.Clone(prefix[:last+1])
			next[last]++
			r.High = keyset.Edge{Side: keyset.Below, Value: types.Datum{Bytes: next}}
			break
		}
	}
	return r
}
