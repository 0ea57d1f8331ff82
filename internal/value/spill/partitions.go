package spill

import (
	"math/bits"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// Partitions divides rows among several runs of one file, by a hash of each.
type Partitions struct {
	writers []*Writer
	rows    []batch.Rows
}

// NewPartitions returns count empty partitions, whose buffers live in mem.
func (f *File) NewPartitions(mem *memctx.Context, codec *Codec, count int) *Partitions {
	p := &Partitions{rows: make([]batch.Rows, count)}
	for range count {
		p.writers = append(p.writers, f.NewWriter(mem, codec))
	}
	return p
}

// Write adds rows. hashes has one for each position of the vectors.
func (p *Partitions) Write(columns []*batch.Vector, rows batch.Rows, hashes []uint64) error {
	for _, row := range rows {
		partition, _ := bits.Mul64(hashes[row], uint64(len(p.rows)))
		p.rows[partition] = append(p.rows[partition], row)
	}
	for i, rows := range p.rows {
		if err := p.writers[i].Write(columns, rows); err != nil {
			return err
		}
		p.rows[i] = rows[:0]
	}
	return nil
}

// Finish returns a run for each partition.
func (p *Partitions) Finish() (runs []Run, err error) {
	runs = make([]Run, len(p.writers))
	for i, w := range p.writers {
		if runs[i], err = w.Finish(); err != nil {
			return nil, err
		}
	}
	return runs, nil
}
