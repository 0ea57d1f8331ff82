package grouping

import (
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/keyhash"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/memctx"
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
	seed  keyhash.Seed
	file  *spill.File
	parts *spill.Partitions
	// stored holds the bytes of a batch's values in the columns onlyDecimals.
	stored       *memctx.Context
	onlyDecimals []int
}

func (o *overflow) open(s *groupSet) {
	config := &s.table.config
	if o.seed = keyhash.FixedSeed(o.depth); o.depth >= repeatableDepth {
		o.seed = keyhash.RandomSeed()
	}
	o.file = config.Temp.NewFile()
	o.stored, o.onlyDecimals = s.mem.NewChild("spilled numerics", memctx.Bump), config.OnlyDecimals()
	o.parts = o.file.NewPartitions(s.mem, spill.NewCodec(config.Columns), config.partitions())
}

// write takes rows that the set's index has prepared.
func (o *overflow) write(s *groupSet, columns []*batch.Vector, rows batch.Rows) error {
	if o.file == nil {
		o.open(s)
	}
	defer o.stored.Reset()
	for _, column := range o.onlyDecimals {
		if err := columns[column].SetBytes(rows, o.stored); err != nil {
			return err
		}
	}
	hashes := s.index.hashes
	s.index.keys.hash(rows, o.seed, hashes)
	return o.parts.Write(columns, rows, hashes[:])
}

// finish returns a run for each partition, or nil if nothing was written.
func (o *overflow) finish() ([]spill.Run, error) {
	if o.parts == nil {
		return nil, nil
	}
	return o.parts.Finish()
}

func (o *overflow) close() {
	if o.file != nil {
		o.file.Close()
	}
}
