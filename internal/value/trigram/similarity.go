package trigram

import (
	"bytes"
	"slices"
)

// Comparer measures similarity. It remembers the trigrams of its last arguments, since one is usually a constant.
type Comparer struct {
	Splitter
	sets [2]textSet

	// For word similarity: the second text's different trigrams, and its sequence as indexes into them.
	haystack []Trigram
	tallies  []tally
	order    []int32
}

type textSet struct {
	text     []byte
	trigrams []Trigram
}

type tally struct {
	wanted bool
	// last is one more than the trigram's last place in the extent, or 0.
	last int32
}

func (c *Comparer) setOf(side int, text []byte) ([]Trigram, error) {
	set := &c.sets[side]
	if !bytes.Equal(set.text, text) {
		if err := c.Split(text); err != nil {
			return nil, err
		}
		set.text, set.trigrams = append(set.text[:0], text...), c.AppendSet(set.trigrams[:0])
	}
	return set.trigrams, nil
}

// extent counts a set's trigrams, and those that it shares with another.
type extent struct{ size, shared int }

// jaccard is the shared part of the union with a set of some size.
func (e extent) jaccard(other int) float32 {
	if e.shared == 0 {
		return 0
	}
	return float32(e.shared) / float32(e.size+other-e.shared)
}

// Similarity is the share of the two texts' trigrams that both have.
func (c *Comparer) Similarity(a, b []byte) (float32, error) {
	x, err := c.setOf(0, a)
	if err != nil {
		return 0, err
	}
	y, err := c.setOf(1, b)
	if err != nil {
		return 0, err
	}
	both := extent{size: len(x)}
	for i, j := 0, 0; i < len(x) && j < len(y); {
		switch {
		case x[i] < y[j]:
			i++
		case x[i] > y[j]:
			j++
		default:
			i, j, both.shared = i+1, j+1, both.shared+1
		}
	}
	return both.jaccard(len(y)), nil
}

// WordSimilarity is the greatest similarity of a needle to an extent of a text's trigrams. If strict, extents are whole words.
// As in pg_trgm, the search is greedy: an extent's start never moves back.
func (c *Comparer) WordSimilarity(needle, text []byte, strict bool) (best float32, _ error) {
	wanted, err := c.setOf(0, needle)
	if err != nil {
		return 0, err
	}
	if err := c.index(text, wanted); err != nil {
		return 0, err
	}
	var current extent
	first := -1
	for last, id := range c.order {
		t := &c.tallies[id]
		if first < 0 && !strict && !t.wanted {
			continue
		}
		if first < 0 {
			first = last
		}
		if int(t.last) <= first {
			current = current.with(t, 1)
		}
		t.last = int32(last + 1)
		if strict && c.WordEnds[last] || !strict && t.wanted {
			first, current = c.bestStart(first, last, current, len(wanted), strict)
			best = max(best, current.jaccard(len(wanted)))
		}
	}
	return best, nil
}

func (e extent) with(t *tally, change int) extent {
	e.size += change
	if t.wanted {
		e.shared += change
	}
	return e
}

func (c *Comparer) index(text []byte, wanted []Trigram) error {
	if err := c.Split(text); err != nil {
		return err
	}
	c.haystack, c.tallies, c.order = c.AppendSet(c.haystack[:0]), c.tallies[:0], c.order[:0]
	for _, t := range c.haystack {
		_, found := slices.BinarySearch(wanted, t)
		c.tallies = append(c.tallies, tally{wanted: found})
	}
	for _, t := range c.Sequence {
		id, _ := slices.BinarySearch(c.haystack, t)
		c.order = append(c.order, int32(id))
	}
	return nil
}

// bestStart drops trigrams from the front of an extent, and returns the first start that is most similar.
func (c *Comparer) bestStart(first, last int, whole extent, wanted int, strict bool) (start int, best extent) {
	start, best = first, whole
	// No later start can do better than to have nothing but the shared trigrams.
	for at := first; at < last && (extent{whole.shared, whole.shared}).jaccard(wanted) > best.jaccard(wanted); at++ {
		if t := &c.tallies[c.order[at]]; int(t.last) == at+1 {
			whole = whole.with(t, -1)
		}
		if (!strict || c.WordEnds[at]) && whole.jaccard(wanted) > best.jaccard(wanted) {
			start, best = at+1, whole
		}
	}
	return start, best
}
