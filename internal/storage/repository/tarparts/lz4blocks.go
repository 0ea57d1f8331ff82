package tarparts

import (
	"context"
	"slices"
	"sync"

	"github.com/pierrec/lz4/v4"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

// recentBlocks stay unpacked, at up to 4 MiB each. blocksAtOnce is for each Fetch.
const recentBlocks, blocksAtOnce = 16, 6

// unpackedBlock has no data until someone who holds its lock has succeeded.
type unpackedBlock struct {
	part   *part
	number int64
	lock   *semaphore.Weighted
	data   []byte
}

// blockCache has the lz4 blocks that were used last, the latest at its end.
type blockCache struct {
	mu     sync.Mutex
	blocks []*unpackedBlock
}

func (c *blockCache) slot(p *part, number int64) *unpackedBlock {
	c.mu.Lock()
	defer c.mu.Unlock()
	b := &unpackedBlock{part: p, number: number, lock: semaphore.NewWeighted(1)}
	i := slices.IndexFunc(c.blocks, func(other *unpackedBlock) bool { return other.part == p && other.number == number })
	if i >= 0 {
		b = c.blocks[i]
		c.blocks = slices.Delete(c.blocks, i, i+1)
	} else if len(c.blocks) == recentBlocks {
		c.blocks = slices.Delete(c.blocks, 0, 1)
	}
	c.blocks = append(c.blocks, b)
	return b
}

// blockReader reads a member of an lz4 part at any offset.
type blockReader struct {
	*File
	index lz4Index
}

func (r blockReader) fetch(ctx context.Context, spans []repository.Span, put func(offset int64, data []byte) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(blocksAtOnce)
	for _, span := range spans {
		for at := span.Offset; at < span.End(); {
			// A piece has the pages that start in one block.
			rest := r.index.BlockSize - (r.member.offset+at)%r.index.BlockSize
			piece := repository.Span{Offset: at, Length: min((rest+page.Size-1)/page.Size*page.Size, span.End()-at)}
			at = piece.End()
			group.Go(func() error { return r.fetchPiece(ctx, piece, put) })
		}
	}
	return group.Wait()
}

func (r blockReader) fetchPiece(ctx context.Context, piece repository.Span, put func(offset int64, data []byte) error) error {
	data := make([]byte, piece.Length)
	for filled := 0; filled < len(data); {
		at := r.member.offset + piece.Offset + int64(filled)
		block, err := r.block(ctx, at/r.index.BlockSize)
		if err != nil {
			return err
		}
		filled += copy(data[filled:], block[at%r.index.BlockSize:])
	}
	return put(piece.Offset, data)
}

func (r blockReader) block(ctx context.Context, number int64) (_ []byte, err error) {
	b := r.part.tree.recent.slot(r.part, number)
	if err := b.lock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer b.lock.Release(1)
	if b.data == nil {
		b.data, err = r.unpackBlock(ctx, number)
	}
	return b.data, err
}

func (r blockReader) unpackBlock(ctx context.Context, number int64) ([]byte, error) {
	block := r.index.Blocks[number]
	data, err := blob.ReadAll(ctx, r.part.tree.place.Store, r.part.Object, block.Offset, block.Length)
	if err != nil {
		return nil, repository.Lost(err)
	}
	if !block.IsUncompressed {
		unpacked := make([]byte, r.index.BlockSize)
		n, err := lz4.UncompressBlock(data, unpacked)
		if err != nil {
			return nil, r.part.explain(err)
		}
		data = unpacked[:n]
	}
	if int64(len(data)) != min(r.index.BlockSize, r.index.Covered-number*r.index.BlockSize) {
		return nil, r.part.explain(errEnd)
	}
	return data, nil
}
