package grouping

import (
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/keyhash"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/memctx"
)

const (
	minPartitions = 8
	maxPartitions = 128
	// bufferShare is the part of WorkMem, one in so many, that partitions' buffers may add to it.
	bufferShare = 4
	// repeatableDepth is how often rows are divided by fixed seeds, which keep the
	// output's order the same in every run. Only keys made to collide get deeper.
	repeatableDepth = 12
)

func (c *Config) partitions() int {
	return int(min(max(c.WorkMem/bufferShare/spill.BlockBytes, minPartitions), maxPartitions))
}

// cachedGroups returns from how many groups on a set may be better off partitioned, or 0 for never. That has a price, which only a long input repays.
func (c *Config) cachedGroups() int {
	const longInput, rowBytes = 1 << 18, 64
	switch {
	case c.InputRows == 0 || c.Sorted || c.partitions() < maxPartitions:
		return 0
	case !c.merges() && c.InputRows*rowBytes > float64(c.WorkMem):
		return 0 // Such a set cannot take groups again when the partitions have filled the memory.
	case c.InputRows >= longInput:
		return 1 << 15
	}
	return 1 << 17
}

// overflow divides the rows that a full set turns away among partitions.
type overflow struct {
	depth int
	seed  keyhash.Seed
	// The rest is set by the first write.
	file  *spill.File
	parts *spill.Partitions
	// stored holds the bytes of a batch's values in the columns onlyDecimals.
	stored       *memctx.Context
	onlyDecimals []int
}

func newOverflow(depth int) overflow {
	if depth >= repeatableDepth {
		return overflow{depth: depth, seed: keyhash.RandomSeed()}
	}
	return overflow{depth: depth, seed: keyhash.FixedSeed(depth)}
}

// hash returns, by row, what decides the partition of some loaded keys.
func (s *groupSet) hash(rows batch.Rows) []int64 {
	// An exchange may have so few groups that they are all neighbours.
	keepsNeighbours := s.overflow.depth == 0 && s.table.config.partitions() == maxPartitions && s.exchange == nil
	return s.keys.Hash(rows, s.overflow.seed, keepsNeighbours)
}

func (o *overflow) open(s *groupSet) {
	config := &s.table.config
	o.file = config.Temp.NewFile()
	o.stored, o.onlyDecimals = s.mem.NewChild("spilled numerics", memctx.Bump), config.OnlyDecimals()
	o.parts = o.file.NewPartitions(s.mem, spill.NewCodec(config.Columns), config.partitions())
	if s.outgrewCache || s.exchange != nil {
		o.parts.Hold(s.table.mem.NewChild("group partitions", memctx.Bump), s.workMem)
	}
}

// write takes rows whose keys are loaded.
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
	err := o.parts.Write(columns, rows, s.hash(rows))
	if s.bypassing && s.exchange == nil && !o.parts.Holds() {
		// The groups may yet fit where the rows do not.
		s.bypassing, s.full, s.cachedGroups = false, false, 0
	}
	return err
}

// finishOverflow ends a set's writing, and takes over its file. That is nil if there were no rows.
func (t *Table) finishOverflow(o *overflow) (round, error) {
	if o.parts == nil {
		return round{}, nil
	}
	runs, err := o.parts.Finish()
	if err != nil {
		return round{}, err
	}
	file := o.file
	t.diskBytes.Add(file.Size())
	o.file, o.parts = nil, nil
	return round{file, runs}, nil
}

// keepOverflow adds a participant's partitions to the table's.
func (t *Table) keepOverflow(o *overflow) error {
	written, err := t.finishOverflow(o)
	if written.file == nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.files = append(t.files, written.file)
	if t.runs == nil {
		t.runs = make([][]spill.Run, len(written.partitions))
	}
	for i, run := range written.partitions {
		t.runs[i] = append(t.runs[i], run)
	}
	return nil
}

func (o *overflow) close() {
	if o.file != nil {
		o.file.Close()
	}
}
