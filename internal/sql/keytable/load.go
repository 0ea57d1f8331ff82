package keytable

import (
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/keyhash"
	"github.com/pgsift/pgsift/memctx"
)

// flagsPerWord is how many word columns share one word of NULL flags.
const flagsPerWord = 64

// EachLoaded visits some rows, as many at a time as can have their keys loaded. The first of columns are the key's.
func (t *Table) EachLoaded(columns []*batch.Vector, rows batch.Rows, visit func(batch.Rows) error) error {
	for len(rows) > 0 {
		loaded, err := t.load(columns, rows)
		if err != nil {
			return err
		}
		if err := visit(loaded); err != nil {
			return err
		}
		rows = rows[len(loaded):]
	}
	return nil
}

// load readies the keys of the first of rows, at least one, and returns those rows.
func (t *Table) load(columns []*batch.Vector, rows batch.Rows) (_ batch.Rows, err error) {
	t.input, t.made, t.anyLong = columns, t.made[:0], false
	for i := range t.cells {
		c := &t.cells[i]
		v := columns[c.position]
		if c.keyer == nil {
			c.viewKeys(v, rows)
		} else if rows, t.made, err = c.makeKeys(v, rows, t.made, t.mem.Pool()); err != nil {
			return nil, err
		}
		c.fill(v, rows)
		t.anyLong = t.anyLong || c.anyLong
	}
	for _, flags := range t.loaded[t.flagsAt:] {
		clear(flags[rows[0] : rows[len(rows)-1]+1])
	}
	for i, position := range t.words {
		t.loaded[i] = columns[position].Words
		if columns[position].HasNulls() {
			if err := t.loadNullable(i, columns[position], rows); err != nil {
				return nil, err
			}
		}
	}
	return rows, nil
}

// loadNullable gives a NULL the word 0 and a flag.
func (t *Table) loadNullable(i int, v *batch.Vector, rows batch.Rows) (err error) {
	if len(t.loaded) == t.flagsAt {
		if err := t.addFlags(); err != nil {
			return err
		}
	}
	if t.masked[i] == nil {
		if t.masked[i], err = memctx.Make[int64](t.scratchMem, batch.Capacity); err != nil {
			return err
		}
	}
	t.loaded[i] = t.masked[i]
	to, flags := (*[batch.Capacity]int64)(t.masked[i]), (*[batch.Capacity]int64)(t.loaded[t.flagsAt+i/flagsPerWord])
	words, nulls, bit := v.Words, v.Nulls(), int64(1)<<(i%flagsPerWord)
	for _, row := range rows {
		mask := -int64(batch.Bit(nulls[row]))
		to[row%batch.Capacity] = words[row] &^ mask
		flags[row%batch.Capacity] |= bit & mask
	}
	return nil
}

// addFlags lengthens every tuple by the words of NULL flags.
func (t *Table) addFlags() error {
	for range (len(t.words) + flagsPerWord - 1) / flagsPerWord {
		loaded, err := memctx.Extend[int64](t.scratchMem, nil, batch.Capacity)
		if err != nil {
			return err
		}
		stored, err := memctx.Extend[int64](t.mem, nil, t.capacity)
		if err != nil {
			return err
		}
		t.loaded, t.stored = append(t.loaded, loaded), append(t.stored, stored)
	}
	return nil
}

// Hash returns, by row, a hash of the loaded keys that is the same in every table of these columns. It lives until the next call of Hash or Add.
// With runs, a few hundred consecutive values of a lone word get the same, so that they stay together.
func (t *Table) Hash(rows batch.Rows, seed keyhash.Seed, runs bool) []int64 {
	const runBits = 8
	t.hashWords(t.loaded, 0, rows, seed, runBits*batch.Bit(runs && t.flagsAt == 1))
	for i := range t.cells {
		for _, row := range rows[:len(rows)*batch.Bit(t.cells[i].anyLong)] {
			if key := t.cells[i].keys[row]; len(key) > inlineBytes {
				t.tags[row] = 3*t.tags[row] + int64(seed.Bytes(key))
			}
		}
	}
	return t.tags
}

// hashWords sets tags from some tuples, without the lowest bits of their first word.
func (t *Table) hashWords(words [][]int64, first int, rows batch.Rows, seed keyhash.Seed, dropped int) {
	hashes, leading, factor := (*[batch.Capacity]int64)(t.tags), words[0][first:], seed.Word(0)
	for _, row := range rows {
		hashes[row%batch.Capacity] = int64(seed.Word(leading[row] >> (dropped & 63)))
	}
	for _, column := range words[1:t.flagsAt] {
		column = column[first:]
		for _, row := range rows {
			hashes[row%batch.Capacity] = int64(seed.Mix(uint64(hashes[row%batch.Capacity]), column[row]))
		}
	}
	// Flags that are 0 leave the hash as it was before there were any.
	for _, flags := range words[t.flagsAt:] {
		flags, factor = flags[first:], seed.Mix(factor, 1)|1
		for _, row := range rows {
			hashes[row%batch.Capacity] += flags[row] * int64(factor)
		}
	}
}

// hash sets the tags of loaded keys that are not packed.
func (t *Table) hash(rows batch.Rows) {
	t.Hash(rows, t.index.seed, false)
	for _, row := range rows[:len(rows)*batch.Bit(t.hashMask != -1)] {
		t.tags[row] &= t.hashMask
	}
}
