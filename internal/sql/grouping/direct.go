package grouping

import (
	"math"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// Word keys that lie close together, as most identifiers and dates do, index an array instead of the slots.
// That needs no hash, and input in the order of its key reads the array in sequence.
const (
	// directSpread is the most entries that the keys may span for each of them, beyond the first directEntries.
	directSpread, directEntries = 32, 1024
	// directShare is the part of WorkMem, one in so many, that the array may take.
	directShare = 4
)

// directIndex has, for each key from low on, its group's number plus one, or 0.
type directIndex struct {
	groups []int32
	low    int64
	// most bounds the length of groups.
	most int
}

// bounds returns the lowest and highest of some rows' keys, and of those in the store if all is set.
func (k *wordKeys) bounds(x *index, rows batch.Rows, all bool) (low, high int64) {
	low, high = math.MaxInt64, math.MinInt64
	words := k.input.Words
	for _, row := range k.input.NotNull(rows, k.present) {
		low, high = min(low, words[row]), max(high, words[row])
	}
	for group := 0; all && group < x.count; group++ {
		if group != k.nullGroup {
			low, high = min(low, k.words[group]), max(high, k.words[group])
		}
	}
	return low, high
}

// arrange readies the array or the slots for the loaded rows. From the slots it goes back only after they have grown, so its time is amortised.
func (k *wordKeys) arrange(x *index, rows batch.Rows) error {
	d := &k.direct
	if d.groups == nil && k.hashedAt == x.capacity {
		return nil
	}
	low, high := k.bounds(x, rows, false)
	if d.groups != nil && (low > high || low >= d.low && uint64(high-d.low) < uint64(len(d.groups))) {
		return nil
	}
	risen := d.groups == nil || low >= d.low
	low, high = k.bounds(x, rows, true)
	span := uint64(high - low)
	if low > high || span >= uint64(min(directEntries+directSpread*(x.count+len(rows)), d.most/2)) || low < math.MinInt64/2 {
		k.hashedAt = x.capacity
		return k.useSlots(x)
	}
	// As much again is left free, on the side to which the keys have moved.
	groups, err := memctx.Extend[int32](k.mem, nil, 2*int(span+1))
	if err != nil {
		return err
	}
	if !risen {
		low -= int64(span + 1)
	} else if d.groups != nil {
		low = max(d.low, low-int64(span/2))
	}
	for group, word := range k.words[:x.count] {
		if group != k.nullGroup {
			groups[word-low] = int32(group + 1)
		}
	}
	memctx.Free(k.mem, d.groups)
	memctx.Free(k.mem, x.slots)
	d.groups, d.low, x.slots = groups, low, nil
	return nil
}

func (k *wordKeys) useSlots(x *index) error {
	if x.slots != nil {
		return nil
	}
	memctx.Free(k.mem, k.direct.groups)
	k.direct.groups = nil
	if err := x.resize(); err != nil {
		return err
	}
	for group, word := range k.words[:x.count] {
		if group != k.nullGroup {
			x.insert(newSlot(x.seed.Word(word), group))
		}
	}
	return nil
}

func (k *wordKeys) probeDirect(x *index, rows, missing batch.Rows) batch.Rows {
	if k.input.HasNulls() || x.limit-x.count < len(rows) {
		for _, row := range rows {
			if !k.probeEntry(x, row) {
				missing = append(missing, row)
			}
		}
		return missing
	}
	// Whether a key is new cannot be predicted, so every row is written down as if it were.
	input, entries, low, words, count := k.input.Words, k.direct.groups, k.direct.low, k.words, int32(x.count)
	for _, row := range rows {
		word := input[row]
		entry := &entries[word-low]
		isNew := int32(batch.Bit(*entry == 0))
		words[count] = word
		count += isNew
		*entry += count & -isNew
		x.groups[row%batch.Capacity] = *entry - 1
	}
	x.count = int(count)
	return missing
}

// probeEntry reports whether a row has a group now.
func (k *wordKeys) probeEntry(x *index, row uint16) bool {
	if k.input.IsNull(row) {
		return k.probeRow(x, row)
	}
	word := k.input.Words[row]
	entry := &k.direct.groups[word-k.direct.low]
	if *entry == 0 && x.count < x.limit {
		k.words[x.count] = word
		x.count++
		*entry = int32(x.count)
	}
	x.groups[row] = *entry - 1
	return *entry != 0
}
