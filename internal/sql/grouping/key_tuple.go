package grouping

import (
	"slices"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/keyhash"
	"github.com/pgsift/pgsift/memctx"
)

// tupleKeys stores keys of any types as tuples of words. A key that is its own word takes one, with 0
// for NULL, and a bit in the words that end the tuple, which is set for NULL. Any other takes a cell.
type tupleKeys struct {
	mem *memctx.Context
	// words has the columns that take a word, in the order of the tuple. The cells come before them.
	words []int
	cells cells
	width int
	// stored is by group, and loaded by row.
	stored, loaded []int64
}

func newTupleKeys(mem, scratch *memctx.Context, columns []keyColumn) (k *tupleKeys, err error) {
	k = &tupleKeys{mem: mem, cells: cells{mem: mem}}
	var dependents []cellColumn
	for i, column := range columns {
		if column.dependent {
			dependents = append(dependents, cellColumn{keyColumn: column, position: i})
		} else if column.isWord() {
			k.words = append(k.words, i)
		} else if err := k.cells.add(scratch, i, column); err != nil {
			return nil, err
		}
	}
	k.cells.kept = slices.Concat(k.cells.columns, dependents)
	k.cells.columns = k.cells.kept[:len(k.cells.columns)]
	k.width = k.cells.width() + len(k.words) + (len(k.words)+63)/64
	k.loaded, err = memctx.Make[int64](scratch, k.width*batch.Capacity)
	return k, err
}

func (k *tupleKeys) tuple(tuples []int64, n int) []int64 { return tuples[n*k.width:][:k.width] }

// places returns where the ith of words is in a tuple, and where its NULL flag is.
func (k *tupleKeys) places(i int) (word, flags int, bit int64) {
	return k.cells.width() + i, k.cells.width() + len(k.words) + i/64, 1 << (i % 64)
}

func (k *tupleKeys) reserve(groups int) (err error) {
	if k.stored, err = memctx.Lengthen(k.mem, k.stored, groups*k.width); err != nil {
		return err
	}
	return k.cells.reserve(groups)
}

func (k *tupleKeys) load(columns []*batch.Vector, rows batch.Rows) (int, error) {
	width := k.width
	rows, err := k.cells.load(columns, rows, k.loaded, width)
	for i, column := range k.words {
		at, flagsAt, bit := k.places(i)
		v, to, flags := columns[column], k.loaded[at:], k.loaded[flagsAt:]
		if bit == 1 {
			for _, row := range rows {
				flags[int(row)*width] = 0
			}
		}
		for _, row := range rows {
			to[int(row)*width] = v.Words[row]
		}
		if !v.HasNulls() {
			continue
		}
		nulls := v.NullFlags()
		for _, row := range rows {
			mask := -int64(batch.Bit(nulls[row]))
			to[int(row)*width] &^= mask
			flags[int(row)*width] |= bit & mask
		}
	}
	return len(rows), err
}

func (k *tupleKeys) hash(rows batch.Rows, s keyhash.Seed, hashes *rowHashes) {
	for _, row := range rows {
		hashes[row%batch.Capacity] = s.Words(k.tuple(k.loaded, int(row)))
	}
	k.cells.hashLong(rows, s, hashes)
}

func (k *tupleKeys) probe(x *index, rows, missing batch.Rows) (batch.Rows, error) {
	if len(x.slots) > cachedSlots {
		// As the slots before them, these loads miss the cache side by side.
		for _, row := range rows {
			hash := x.hashes[row%batch.Capacity]
			s := x.slots[x.firstSlot(hash)]
			x.groups[row%batch.Capacity] = int32(k.stored[max(s.group(), 0)*batch.Bit(s.matches(hash))*k.width])
		}
	}
	for len(rows) > 0 {
		if !k.cells.anyLong {
			if rows = k.skipEasy(x, rows); len(rows) == 0 {
				break
			}
		}
		row := rows[0]
		rows = rows[1:]
		at, found := k.find(x, row)
		switch {
		case found:
		case x.count == x.limit:
			missing = append(missing, row)
		default:
			group := x.occupy(at, row)
			copy(k.tuple(k.stored, group), k.tuple(k.loaded, int(row)))
			if err := k.cells.store(group, row); err != nil {
				return nil, err
			}
		}
	}
	return missing, nil
}

// skipEasy settles rows until one is not in its first slot. It is a loop of its own to stay in registers.
func (k *tupleKeys) skipEasy(x *index, rows batch.Rows) batch.Rows {
	for i, row := range rows {
		hash := x.hashes[row%batch.Capacity]
		s := x.slots[x.firstSlot(hash)]
		if s == 0 || !s.matches(hash) || !k.isSame(s.group(), row) {
			return rows[i:]
		}
		x.groups[row%batch.Capacity] = int32(s.group())
	}
	return nil
}

func (k *tupleKeys) isSame(group int, row uint16) bool {
	var difference int64
	stored := k.stored[group*k.width:]
	for i, word := range k.loaded[int(row)*k.width:][:k.width] {
		difference |= word ^ stored[i]
	}
	return difference == 0
}

// find sets a row's group, or returns the free slot where it belongs.
func (k *tupleKeys) find(x *index, row uint16) (at uint64, found bool) {
	hash := x.hashes[row]
	for at = x.firstSlot(hash); x.slots[at] != 0; at = x.nextSlot(at) {
		if s := x.slots[at]; s.matches(hash) && k.isSame(s.group(), row) && k.cells.hasLong(s.group(), row) {
			x.groups[row] = int32(s.group())
			return at, true
		}
	}
	return at, false
}

func (k *tupleKeys) read(first, n int, out []*batch.Vector) {
	for i, column := range k.words {
		at, flagsAt, bit := k.places(i)
		for _, row := range batch.First(n) {
			tuple := k.tuple(k.stored, first+int(row))
			if out[column].Words[row] = tuple[at]; tuple[flagsAt]&bit != 0 {
				out[column].SetNull(row)
			}
		}
	}
	k.cells.read(first, n, out)
}
