package grouping

import (
	"math/bits"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/keyhash"
	"github.com/pgsift/pgsift/internal/value/spill"
)

const (
	minPartitions = 8
	maxPartitions = 64
	// bufferShare is the part of WorkMem, one in so many, that partitions' buffers may add to it.
	bufferShare = 4
	// repeatableDepth is how often rows are divided by fixed seeds, which keep the
	// output's order the same in every run. Only keys made to collide get deeper.
	repeatableDepth = 12
)

func (c *Config) partitions() int {
	return int(min(max(c.WorkMem/bufferShare/spill.BlockBytes, minPartitions), maxPartitions))
}

// overflow divides the rows that a full set turns away among partitions on disk.
type overflow struct {
	depth int
	// The rest is set by the first write.
	seed    keyhash.Seed
	file    *spill.File
	writers []*spill.Writer
	rows    []batch.Rows
}

func (o *overflow) open(s *groupSet) {
	config := &s.table.config
	if o.seed = keyhash.FixedSeed(o.depth); o.depth >= repeatableDepth {
		o.seed = keyhash.RandomSeed()
	}
	o.file = config.Temp.NewFile()
	o.writers, o.rows = make([]*spill.Writer, config.partitions()), make([]batch.Rows, config.partitions())
	codec := spill.NewCodec(config.Columns)
	for i := range o.writers {
		o.writers[i] = o.file.NewWriter(s.mem, codec)
	}
}

// write takes rows that the set's index has prepared.
func (o *overflow) write(s *groupSet, columns []*batch.Vector, rows batch.Rows) error {
	if o.file == nil {
		o.open(s)
	}
	hashes := s.index.hashes
	s.index.keys.hash(rows, o.seed, hashes)
	for _, row := range rows {
		partition, _ := bits.Mul64(hashes[row], uint64(len(o.rows)))
		o.rows[partition] = append(o.rows[partition], row)
	}
	for i, rows := range o.rows {
		if err := o.writers[i].Write(columns, rows); err != nil {
			return err
		}
		o.rows[i] = rows[:0]
	}
	return nil
}

// finish returns a run for each partition, or nil if nothing was written.
func (o *overflow) finish() (runs []spill.Run, err error) {
	for _, w := range o.writers {
		run, err := w.Finish()
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

func (o *overflow) close() {
	if o.file != nil {
		o.file.Close()
	}
}
