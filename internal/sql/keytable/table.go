// Package keytable is the hash table of every operator: joins, GROUP BY, DISTINCT, IN, UNION and remembered subqueries.
//
// An Index maps a 64-bit tag to a number. A join links its rows into one directly. The others use a Table, which numbers
// distinct keys of any types in the order in which they first come:
//
//	table.EachLoaded(columns, rows, func(rows batch.Rows) error { // keys become words, a column at a time
//		fresh, err := table.Add(rows) // table.Numbers()[row] is now each row's
//		...
//	})
//
// A key is a tuple of words: one for each integer, two for any other value, with a string of up to 15 bytes inline, and
// flags for NULLs once there has been one. Its tag is the tuple itself if that can be packed, and else a hash. Keys
// that share a hash take the tags that follow it, so a match is confirmed by comparing words, and long strings.
package keytable

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

const (
	firstCapacity = 64
	// MaxKeys keeps a slot's position within 32 bits.
	MaxKeys = 1 << 30
	// Missing is the number of a row whose key a Table does not have.
	Missing = -1
	// arrayShare is the part of a Table's memory, one in so many, that an array may take.
	arrayShare = 4
)

// Numbers has a key's number for each row of a batch.
type Numbers = [batch.Capacity]int32

// Table numbers distinct keys from 0. It belongs to one goroutine, but any number may Read it while none changes it.
type Table struct {
	mem, scratchMem *memctx.Context
	index           Index
	arrayBytes      int64
	count, capacity int

	// A tuple has a word for each column in words, then two for each of cells, and from flagsAt on the flags.
	words   []int
	cells   []cell
	flagsAt int
	// loaded and stored have a list for each word of the tuple, by row and by number. masked is room for words that have NULLs.
	loaded, stored, masked [][]int64
	// kept has the first value that was seen of each column in keptFrom, and then the keys that a Keyer has made.
	kept     *rowstore.Array
	keptFrom []int
	keeping  []*batch.Vector

	// fields says how tuples are packed, unless hashed is set, which is final. hasGrown asks whether an array would now serve.
	fields           []field
	hashed, hasGrown bool
	// hashMask has every bit set, except where a test wants collisions.
	hashMask int64

	// The rest describes the loaded batch. made holds the keys that a Keyer has made.
	input              []*batch.Vector
	made               []byte
	anyLong            bool
	tags               []int64
	values             *Values
	numbers            *Numbers
	fresh, unconfirmed batch.Rows
	scratch            Scratch
}

// New returns an empty table that expects to have workMem. What grows lives in mem, a General context, and the rest in scratch.
func New(mem, scratch *memctx.Context, columns []Column, workMem int64) (*Table, error) {
	t := &Table{mem: mem, scratchMem: scratch, index: NewIndex(mem), arrayBytes: workMem / arrayShare, hashMask: -1}
	if err := t.layOut(columns); err != nil {
		return nil, err
	}
	const n = batch.Capacity
	values, valuesErr := memctx.Make[uint32](scratch, n)
	numbers, numbersErr := memctx.Make[int32](scratch, n)
	lists, listsErr := memctx.Make[uint16](scratch, 2*n)
	var tagsErr, scratchErr error
	t.tags, tagsErr = memctx.Make[int64](scratch, n)
	t.scratch, scratchErr = NewScratch(scratch)
	if err := cmp.Or(valuesErr, numbersErr, listsErr, tagsErr, scratchErr); err != nil {
		return nil, err
	}
	t.values, t.numbers, t.fresh, t.unconfirmed = (*Values)(values), (*Numbers)(numbers), lists[:0:n], lists[n:n]
	return t, nil
}

func (t *Table) layOut(columns []Column) (err error) {
	var kept []*types.Type
	for position, column := range columns {
		if column.isWord() {
			t.words = append(t.words, position)
			continue
		}
		if !column.Dependent {
			t.cells = append(t.cells, cell{Column: column, position: position, key: len(kept)})
		}
		t.keptFrom, kept = append(t.keptFrom, position), append(kept, column.typ)
	}
	t.loaded, t.masked, t.keeping = make([][]int64, len(t.words)), make([][]int64, len(t.words)), make([]*batch.Vector, len(kept))
	for i := range t.cells {
		c := &t.cells[i]
		if c.own, err = batch.NewVector(t.scratchMem, types.Bytea); err != nil {
			return err
		}
		words, err := memctx.Make[int64](t.scratchMem, 2*batch.Capacity)
		if err != nil {
			return err
		}
		c.heads, c.tails = words[:batch.Capacity], words[batch.Capacity:]
		t.loaded = append(t.loaded, c.heads, c.tails)
		if c.keyer != nil {
			c.key, kept, t.keeping = len(kept), append(kept, &types.Type{Kind: types.Bytea}), append(t.keeping, c.own)
		}
	}
	if len(t.loaded) == 0 {
		// All keys are the same.
		t.loaded = [][]int64{make([]int64, batch.Capacity)}
	}
	t.flagsAt, t.stored = len(t.loaded), make([][]int64, len(t.loaded))
	t.kept, err = rowstore.NewArray(t.mem, kept)
	return err
}

// Len returns how many keys there are.
func (t *Table) Len() int { return t.count }

// Capacity returns how many there is room for.
func (t *Table) Capacity() int { return t.capacity }

// IsArray reports whether keys are found without hashing, and so cost little even if they are many.
func (t *Table) IsArray() bool { return t.index.IsArray() }

// Numbers returns where each call of Add, AddWithin or Find leaves its results.
func (t *Table) Numbers() *Numbers { return t.numbers }

// Reset empties the table, and keeps its memory.
func (t *Table) Reset() {
	t.count, t.fields, t.hashed = 0, nil, false
	t.kept.Reset()
}

// Reserve makes room for at least so many keys, and for twice as many as before.
func (t *Table) Reserve(keys int) (err error) {
	t.capacity = max(keys, 2*t.capacity, firstCapacity)
	if t.capacity > MaxKeys {
		return sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "too many distinct values in memory").WithHint("Lower work_mem.")
	}
	for i := range t.stored {
		if t.stored[i], err = memctx.Lengthen(t.mem, t.stored[i], t.capacity); err != nil {
			return err
		}
	}
	if t.index.IsArray() {
		return nil
	}
	t.hasGrown = true
	return t.index.grow(t.capacity)
}

// Add numbers some loaded rows, and returns those whose keys are new. They live until the next call.
func (t *Table) Add(rows batch.Rows) (fresh batch.Rows, err error) {
	if t.count+len(rows) > t.capacity {
		if err := t.Reserve(t.count + len(rows)); err != nil {
			return nil, err
		}
	}
	return t.AddWithin(rows, t.capacity)
}

// Find is Add that leaves a new key Missing.
func (t *Table) Find(rows batch.Rows) error {
	_, err := t.AddWithin(rows, 0)
	return err
}

// AddWithin is Add until there are limit keys, for which there must be room, and then Find.
func (t *Table) AddWithin(rows batch.Rows, limit int) (fresh batch.Rows, err error) {
	if err := t.arrange(rows); err != nil {
		return nil, err
	}
	fresh, open, rounds := t.fresh, rows, 0
	for ; len(open) > 0; rounds++ {
		before := len(fresh)
		fresh = t.index.number(t.tags, open, t.values, t.scratch, t.count, limit, fresh)
		if err := t.store(fresh[before:]); err != nil {
			return nil, err
		}
		open = t.strangers(open)
	}
	if rounds > 1 {
		slices.Sort(fresh)
	}
	for _, row := range rows {
		t.numbers[row%batch.Capacity] = int32(t.values[row%batch.Capacity]) + Missing
	}
	return fresh, nil
}

func (t *Table) store(fresh batch.Rows) error {
	if len(fresh) == 0 {
		return nil
	}
	for i, loaded := range t.loaded {
		stored := t.stored[i][t.count:][:len(fresh)]
		for k, row := range fresh {
			stored[k] = loaded[row]
		}
	}
	t.count += len(fresh)
	for i, position := range t.keptFrom {
		t.keeping[i] = t.input[position]
	}
	return t.kept.Append(t.keeping, fresh)
}

// strangers returns the rows that have only met a key with the same hash, and gives them the next tag.
func (t *Table) strangers(rows batch.Rows) batch.Rows {
	if !t.hashed || t.count == 0 || t.areConfirmed(rows) {
		return nil
	}
	strangers := t.unconfirmed
	for i, row := range rows {
		if !t.areConfirmed(rows[i : i+1]) {
			strangers = append(strangers, row)
			t.tags[row]++
		}
	}
	return strangers
}

// areConfirmed reports whether every row that has a value has that value's key.
func (t *Table) areConfirmed(rows batch.Rows) bool {
	var difference int64
	for i, loaded := range t.loaded {
		stored := t.stored[i]
		for _, row := range rows {
			value := t.values[row%batch.Capacity]
			has := min(value, 1)
			difference |= (loaded[row] ^ stored[value-has]) & -int64(has)
		}
	}
	for i := 0; i < len(t.cells) && difference == 0; i++ {
		c := &t.cells[i]
		for _, row := range rows[:len(rows)*batch.Bit(c.anyLong)] {
			// What is kept starts with the key, whose length is in the tuple.
			if key, value := c.keys[row], t.values[row]; len(key) > inlineBytes && value != Absent && !bytes.HasPrefix(t.kept.Value(c.key, value), key) {
				return false
			}
		}
	}
	return difference == 0
}

// Read stores some keys in the first rows of vectors. Bytes point into the table.
func (t *Table) Read(numbers []int32, out []*batch.Vector) {
	for i, position := range t.words {
		v, stored := out[position], t.stored[i]
		v.Reset()
		words := v.Words[:len(numbers)]
		for row, number := range numbers {
			words[row] = stored[number]
		}
		if len(t.stored) == t.flagsAt {
			continue
		}
		flags, nulls := t.stored[t.flagsAt+i/flagsPerWord], v.NullFlags()[:len(numbers)]
		for row, number := range numbers {
			nulls[row] = flags[number]>>(i%flagsPerWord)&1 != 0
		}
	}
	if len(t.keptFrom) == 0 {
		return
	}
	var rows Values
	for i, number := range numbers {
		rows[i] = uint32(number + 1)
	}
	for i, position := range t.keptFrom {
		t.kept.Gather(i, rows[:len(numbers)], out[position])
	}
}
