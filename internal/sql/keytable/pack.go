package keytable

import (
	"math"
	"math/bits"

	"github.com/pgsift/pgsift/internal/value/batch"
)

// While the ranges of a tuple's words multiply to less than 2^64, its tag is the tuple as one number of mixed radix. Equal tags
// then mean equal keys, and small ranges index an array. A word that leaves its range gets one of twice the size, and the index is rebuilt.

// field is the range of one word, from low to low+span, which may wrap round.
type field struct {
	low  int64
	span uint64
}

func (f field) holds(other field) bool {
	start := uint64(other.low - f.low)
	return start <= f.span && other.span <= f.span-start
}

// widened returns the range with more room below and above, as far as there is any.
func (f field) widened(below, above uint64) field {
	below = min(below, math.MaxUint64-f.span)
	above = min(above, math.MaxUint64-f.span-below)
	return field{f.low - int64(below), f.span + below + above}
}

// highestTag returns that of some fields, unless it does not fit.
func highestTag(fields []field) (highest uint64, fits bool) {
	for _, f := range fields {
		over, product := bits.Mul64(highest, f.span)
		product, carry := bits.Add64(product, highest, 0)
		product, lastCarry := bits.Add64(product, f.span, 0)
		if over|carry|lastCarry != 0 {
			return 0, false
		}
		highest = product
	}
	return highest, true
}

// pack sets some rows' tags, and reports whether all their words are within range.
func (t *Table) pack(words [][]int64, first int, rows batch.Rows) bool {
	if len(t.fields) != len(words) {
		return false
	}
	tags, outside := (*[batch.Capacity]int64)(t.tags), 0
	for i, f := range t.fields {
		// The first field's radix drops what the tags had.
		column, radix := words[i][first:], int64(f.span+1)*int64(min(i, 1))
		for _, row := range rows {
			digit := column[row] - f.low
			outside |= batch.Bit(uint64(digit) > f.span)
			tags[row%batch.Capacity] = tags[row%batch.Capacity]*radix + digit
		}
	}
	return outside == 0
}

// extents returns the range of each word in some loaded rows and in the stored keys.
func (t *Table) extents(rows batch.Rows) []field {
	extents := make([]field, len(t.loaded))
	for i, loaded := range t.loaded {
		low, high := int64(math.MaxInt64), int64(math.MinInt64)
		for _, row := range rows {
			low, high = min(low, loaded[row]), max(high, loaded[row])
		}
		for _, word := range t.stored[i][:t.count] {
			low, high = min(low, word), max(high, word)
		}
		extents[i] = field{low, uint64(high - low)}
	}
	return extents
}

// snugFields returns ranges with a little room, or with as much again on the side where a word has left its last one.
func (t *Table) snugFields(rows batch.Rows) []field {
	fields := t.extents(rows)
	for i, f := range fields {
		switch {
		case i >= len(t.fields) || t.fields[i].holds(f) && !t.index.IsArray():
			fields[i] = f.widened(f.span/16, f.span/16)
		case t.fields[i].holds(f):
			fields[i] = t.fields[i]
		case t.fields[i].holds(field{low: f.low}):
			fields[i] = f.widened(0, f.span)
		default:
			fields[i] = f.widened(f.span, f.span/16)
		}
	}
	return fields
}

// loosen shares the bits that some fields leave spare among them.
func loosen(fields []field) {
	spare := 64
	for _, f := range fields {
		spare -= bits.Len64(f.span)
	}
	for i := 0; i < len(fields) && spare > 0; i++ {
		room := 1<<(bits.Len64(fields[i].span)+spare/len(fields)) - 1 - fields[i].span
		fields[i] = fields[i].widened(room/2, room-room/2)
	}
}

// arrange sets the loaded rows' tags, and readies the index for them. From slots it goes back to an array only after they have grown, so its time is amortised.
func (t *Table) arrange(rows batch.Rows) error {
	if !t.hashed {
		if err := t.arrangePacked(rows); err != nil || !t.hashed {
			return err
		}
	}
	t.hash(rows)
	return nil
}

func (t *Table) arrangePacked(rows batch.Rows) (err error) {
	isWithin, hasGrown := !t.anyLong && t.pack(t.loaded, 0, rows), t.hasGrown
	t.hasGrown = false
	if isWithin && !hasGrown {
		return nil
	}
	fields := t.snugFields(rows)
	highest, fits := highestTag(fields)
	switch {
	case t.anyLong || !fits && !isWithin:
		t.hashed = true
		err = t.index.UseSlots(t.capacity)
	case fits && SuitsArray(highest, t.count+len(rows), t.arrayBytes):
		err = t.index.UseArray(0, highest)
	case isWithin:
		return nil
	default:
		loosen(fields)
		err = t.index.UseSlots(t.capacity)
	}
	t.fields = fields
	if err != nil {
		return err
	}
	t.reindex()
	if !t.hashed {
		t.pack(t.loaded, 0, rows)
	}
	return nil
}

// reindex fills an empty index with the stored keys, none of which is long.
func (t *Table) reindex() {
	for first := 0; first < t.count; first += batch.Capacity {
		rows := batch.First(min(t.count-first, batch.Capacity))
		if !t.hashed {
			t.pack(t.stored, first, rows)
			t.index.number(t.tags, rows, t.values, t.scratch, first, t.count, t.fresh[:0])
			continue
		}
		t.hashWords(t.stored, first, rows, t.index.seed, 0)
		for _, row := range rows {
			tag := t.tags[row] & t.hashMask
			s := t.index.slotFrom(t.index.firstSlot(tag), tag)
			for ; s[2] != Absent; s = t.index.slotFrom(t.index.firstSlot(tag), tag) {
				tag++
			}
			s.set(tag, uint32(first+int(row)+1))
		}
	}
}
