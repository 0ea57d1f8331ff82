package btree

import (
	"slices"

	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/format/indextuple"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Target is a column of the index, a key or an INCLUDE one, and the vector that its values go to.
type Target struct {
	Column int
	Type   *types.Type
	Vector *batch.Vector
}

// takenLine is a leaf's tuple, and how many of its TIDs have yet to get their keys.
type takenLine struct {
	tuple indextuple.Tuple
	count int
}

// keyReader is the state of a scan that has Targets.
type keyReader struct {
	targets []Target
	// words has each target's place in a tuple without NULLs, or is empty if some target has none.
	words   []wordColumn
	wordEnd int
	// entries go with the TIDs of the last call of Next, of which ReadKeys has done those before next.
	entries []takenLine
	next    int
}

func (k *keyReader) start(index *Index, targets []Target) {
	k.targets, k.words, k.wordEnd = targets, k.words[:0], 0
	if len(targets) == 0 {
		return
	}
	all := appendWordColumns(make([]wordColumn, 0, 4), index.Columns)
	if targets[len(targets)-1].Column >= len(all) {
		return
	}
	for _, t := range targets {
		k.words, k.wordEnd = append(k.words, all[t.Column]), all[t.Column].end
	}
}

// collect takes the TIDs of some lines of the current leaf, with their entries if keys are wanted.
func (s *Scan) collect(first, last int) (err error) {
	if s.tids, err = s.node.AppendTIDs(s.tids, first, last); err != nil || len(s.keys.targets) == 0 {
		return err
	}
	p, entries := s.node.Page, slices.Grow(s.keys.entries, max(last-first+1, 0))
	for line := first; line <= last; line++ {
		t := indextuple.Tuple(p.Item(p.Line(line), indextuple.HeaderSize))
		entries = append(entries, takenLine{t[:btreepage.KeySize(t)], btreepage.TIDCount(t)})
	}
	s.keys.entries = entries
	return nil
}

// keyBudget ends a call of ReadKeys, since a compressed key can be far larger than its page.
const keyBudget = 1 << 20

// ReadKeys stores the keys of the next TIDs of those that Next last gave, in the rows from first up to end. It
// returns the row at which it stopped, which is before end only if the keys are very long.
func (s *Scan) ReadKeys(first, end int) (int, error) {
	k := &s.keys
	if len(k.targets) == 0 {
		return end, nil
	}
	for size := 0; first < end && size < keyBudget; {
		e := &k.entries[k.next]
		count := min(e.count, end-first)
		if len(k.words) > 0 && !e.tuple.HasNulls() && len(e.tuple) >= k.wordEnd {
			for i := range k.words {
				word, rows := k.words[i].load(e.tuple), k.targets[i].Vector.Words[first:first+count]
				for row := range rows {
					rows[row] = word
				}
			}
		} else if n, err := s.decodeKeys(e.tuple, batch.First(first + count)[first:]); err != nil {
			return 0, s.located(err)
		} else {
			size += n
		}
		first, e.count = first+count, e.count-count
		if e.count == 0 {
			k.next++
		}
	}
	return first, nil
}

// decodeKeys gives some rows the values of one tuple, and returns their size.
func (s *Scan) decodeKeys(tuple indextuple.Tuple, rows batch.Rows) (size int, _ error) {
	values, targets := tuple.Values(), s.keys.targets
	for column := 0; len(targets) > 0; column++ {
		stored, err := values.Next(s.index.Layouts[column])
		for ; err == nil && len(targets) > 0 && targets[0].Column == column; targets = targets[1:] {
			value := types.Element{Null: stored == nil}
			if stored != nil {
				value.Datum, err = targets[0].Type.Load(stored)
			}
			targets[0].Vector.Fill(value, rows)
		}
		size += len(stored)
		if err != nil {
			return 0, err
		}
	}
	return size, nil
}
