package hashjoin

import (
	"math/bits"

	"github.com/pgsift/pgsift/internal/value/batch"
)

const (
	// filterShare is the part of WorkMem, one in so many, that a filter takes, up to maxFilterBytes.
	filterShare    = 8
	maxFilterBytes = 16 << 20
)

// filter is a Bloom filter of a spilled build side's keys, which spares most probe rows
// that match nothing their trip to the disk. A key's three bits are in one word.
type filter []uint64

func (c *Config) filterWords() int { return int(min(c.WorkMem/filterShare, maxFilterBytes))/8 + 1 }

// place leaves the hash's top bits alone, since they choose the partition.
func (f filter) place(hash uint64) (word *uint64, mask uint64) {
	at, _ := bits.Mul64(hash<<8, uint64(len(f)))
	return &f[at], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63)
}

func (f filter) add(rows batch.Rows, hashes []int64) batch.Rows {
	for _, row := range rows {
		word, mask := f.place(uint64(hashes[row]))
		*word |= mask
	}
	return rows
}

// keep returns, in the memory of kept, the rows whose keys may have been added.
func (f filter) keep(kept, rows batch.Rows, hashes []int64) batch.Rows {
	n := 0
	for _, row := range rows {
		// With no branch on what they read, these loads miss the cache side by side.
		word, mask := f.place(uint64(hashes[row]))
		kept[n] = row
		n += int(1 - min(mask&^*word, 1))
	}
	return kept[:n]
}
