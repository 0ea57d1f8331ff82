package hashjoin

import (
	"context"

	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/keyhash"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/memctx"
)

const (
	minPartitions = 8
	maxPartitions = 64
	// bufferShare is the part of WorkMem, one in so many, that the partitions' buffers take.
	bufferShare = 2
)

func (c *Config) partitions() int {
	if len(c.Keys) == 0 {
		return 1
	}
	return int(min(max(c.WorkMem/bufferShare/spill.BlockBytes, minPartitions), maxPartitions))
}

// divider writes reduced rows to partitions on disk. Dividers of one depth agree on a key's partition.
type divider struct {
	*spill.Partitions
	seed   keyhash.Seed
	hashes []int64
	// sift, if set, sees the rows with their hashes, and returns those to write.
	sift func(batch.Rows, []int64) batch.Rows
}

// newDivider borrows hashes during each write.
func (c *Config) newDivider(mem *memctx.Context, file *spill.File, s *side, depth int, hashes []int64) *divider {
	return &divider{Partitions: file.NewPartitions(mem, s.codec, c.partitions()), seed: keyhash.FixedSeed(depth), hashes: hashes}
}

func (d *divider) write(reduced []*batch.Vector, rows batch.Rows) error {
	hashKeys(d.seed, reduced[keyColumn], rows, d.hashes)
	if d.sift != nil {
		rows = d.sift(rows, d.hashes)
	}
	return d.Write(reduced, rows, d.hashes)
}

// drain writes all the rows that next puts in reduced.
func (d *divider) drain(ctx context.Context, reduced []*batch.Vector, next func() (batch.Rows, error)) error {
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows, err := next()
		if rows == nil || err != nil {
			return err
		}
		if err := d.write(reduced, rows); err != nil {
			return err
		}
	}
}

// takeBlock writes the rows of a block, by way of the vectors in reduced, and empties it.
func (d *divider) takeBlock(ctx context.Context, b *block, reduced []*batch.Vector) error {
	defer b.reset()
	numbers, done := make([]uint32, batch.Capacity), 0
	return d.drain(ctx, reduced, func() (batch.Rows, error) {
		n := min(b.rows.Len()-done, batch.Capacity)
		if n == 0 {
			return nil, nil
		}
		rows := rowstore.Sequence(numbers, done+1, n)
		for column, v := range reduced {
			b.rows.Gather(column, rows, v)
		}
		done += n
		return batch.First(n), nil
	})
}
