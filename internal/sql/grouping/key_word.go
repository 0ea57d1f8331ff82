package grouping

import (
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/keyhash"
	"github.com/pgsift/pgsift/memctx"
)

const noGroup = -1

// wordKeys stores a single key that is its own word.
type wordKeys struct {
	mem   *memctx.Context
	words []int64
	// nullGroup has no slot. It is noGroup until a NULL arrives.
	nullGroup int
	input     *batch.Vector
	present   batch.Rows

	// direct has no groups while the slots serve. hashedAt is the capacity at which those were last chosen.
	direct   directIndex
	hashedAt int
}

func (k *wordKeys) reserve(groups int) (err error) {
	k.words, err = memctx.Lengthen(k.mem, k.words, groups)
	return err
}

func (k *wordKeys) load(columns []*batch.Vector, rows batch.Rows) (int, error) {
	k.input = columns[0]
	return len(rows), nil
}

func (k *wordKeys) hash(rows batch.Rows, s keyhash.Seed, hashes *rowHashes) {
	words := k.input.Words
	for _, row := range rows {
		hashes[row%batch.Capacity] = s.Word(words[row])
	}
	if k.input.HasNulls() {
		for _, row := range rows {
			if k.input.IsNull(row) {
				hashes[row] = 0
			}
		}
	}
}

func (k *wordKeys) probe(x *index, rows, missing batch.Rows) (batch.Rows, error) {
	if k.direct.groups != nil {
		return k.probeDirect(x, rows, missing), nil
	}
	for {
		if rows = k.skipEasy(x, rows); len(rows) == 0 {
			return missing, nil
		}
		if !k.probeRow(x, rows[0]) {
			missing = append(missing, rows[0])
		}
		rows = rows[1:]
	}
}

// skipEasy settles rows until one is NULL or not in its first slot. It is a loop of its own to stay in registers.
func (k *wordKeys) skipEasy(x *index, rows batch.Rows) batch.Rows {
	input, words, slots, shift, hashes, groups := k.input, k.words, x.slots, x.shift&63, x.hashes, x.groups
	for i, row := range rows {
		hash := hashes[row%batch.Capacity]
		s := slots[hash>>shift]
		group := s.group()
		if !s.matches(hash) || uint(group) >= uint(len(words)) || words[group] != input.Words[row] || input.IsNull(row) {
			return rows[i:]
		}
		groups[row%batch.Capacity] = int32(group)
	}
	return nil
}

// probeRow reports whether the row has a group now.
func (k *wordKeys) probeRow(x *index, row uint16) bool {
	if k.input.IsNull(row) {
		if k.nullGroup == noGroup && x.count < x.limit {
			k.nullGroup = x.count
			x.count++
		}
		x.groups[row] = int32(k.nullGroup)
		return k.nullGroup != noGroup
	}
	hash, word := x.hashes[row], k.input.Words[row]
	at := x.firstSlot(hash)
	for ; x.slots[at] != 0; at = x.nextSlot(at) {
		if s := x.slots[at]; s.matches(hash) && k.words[s.group()] == word {
			x.groups[row] = int32(s.group())
			return true
		}
	}
	if x.count == x.limit {
		return false
	}
	k.words[x.occupy(at, row)] = word
	return true
}

func (k *wordKeys) read(first, n int, out []*batch.Vector) {
	copy(out[0].Words, k.words[first:first+n])
	if row := k.nullGroup - first; row >= 0 && row < n {
		out[0].SetNull(uint16(row))
	}
}
