package spill

import (
	"math/bits"
	"sort"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// Partitions divides rows among several runs of one file, by a hash of each.
type Partitions struct {
	writers []*Writer
	codec   *Codec
	keeper  keeper
	// A batch is encoded whole, in parts of about encodedBytes, and its rows are then dealt out.
	encoded buffer
	bounds  []int
}

const encodedBytes = 16 << 10

// NewPartitions returns count empty partitions, whose buffers live in mem.
func (f *File) NewPartitions(mem *memctx.Context, codec *Codec, count int) *Partitions {
	p := &Partitions{codec: codec, encoded: buffer{parent: mem}, bounds: make([]int, batch.Capacity+1)}
	for range count {
		p.writers = append(p.writers, f.NewWriter(mem, codec))
	}
	return p
}

// Hold lets the first so many bytes stay in mem, which must outlive the runs. It goes before the first Write.
func (p *Partitions) Hold(mem *memctx.Context, bytes int64) {
	p.keeper = keeper{mem, bytes}
	for _, w := range p.writers {
		w.keeper = &p.keeper
	}
}

// Holds reports whether there is room in memory for another block of each partition.
func (p *Partitions) Holds() bool { return p.keeper.left >= int64(len(p.writers))*BlockBytes }

// PartitionOf returns where a hash goes among some partitions.
func PartitionOf(hash int64, count int) int {
	partition, _ := bits.Mul64(uint64(hash), uint64(count))
	return int(partition)
}

// Write adds rows. hashes has one for each position of the vectors.
func (p *Partitions) Write(columns []*batch.Vector, rows batch.Rows, hashes []int64) error {
	bounds, err := p.codec.Layout(p.bounds, columns, rows)
	for err == nil && len(rows) > 0 {
		n := sort.SearchInts(bounds, bounds[0]+encodedBytes+1) - 1
		if n == 0 {
			// A wide row is spared the copy.
			n, err = 1, p.writers[PartitionOf(hashes[rows[0]], len(p.writers))].Write(columns, rows[:1])
		} else {
			err = p.deal(columns, rows[:n], hashes, bounds)
		}
		rows, bounds = rows[n:], bounds[n:]
	}
	return err
}

func (p *Partitions) deal(columns []*batch.Vector, rows batch.Rows, hashes []int64, bounds []int) error {
	if err := p.encoded.resize(encodedBytes); err != nil {
		return err
	}
	encoded := p.encoded.bytes
	p.codec.Encode(encoded, bounds, columns, rows)
	for i, row := range rows {
		w, size := p.writers[PartitionOf(hashes[row], len(p.writers))], bounds[i+1]-bounds[i]
		if size > len(w.room)-w.used {
			if err := w.makeRoom(size); err != nil {
				return err
			}
		}
		slice.CopyOver(w.room[w.used:], encoded, size)
		w.used += size
		w.run.Rows++
		encoded = encoded[size:]
	}
	return nil
}

// Finish returns a run for each partition.
func (p *Partitions) Finish() (runs []Run, err error) {
	p.encoded.release()
	runs = make([]Run, len(p.writers))
	for i, w := range p.writers {
		if runs[i], err = w.Finish(); err != nil {
			return nil, err
		}
	}
	return runs, nil
}
