package basebackup

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

// nowhere is the origin of a block of zeros, which no backup holds.
const nowhere = -1

// edition is what one backup of a chain stores for a file: an increment, or with none all of it.
type edition struct {
	repository.File
	increment *backup.Increment
}

// rebuilt is a relation's file that is put together from its editions, newest first.
type rebuilt struct {
	blocks   uint32
	editions []edition
}

func (r rebuilt) Size() int64 { return int64(r.blocks) * page.Size }

// origin returns which edition has a block, and at what offset.
func (r rebuilt) origin(block uint32) (which int, offset int64) {
	for i, e := range r.editions {
		if e.increment == nil {
			if int64(block) < e.Size()/page.Size {
				return i, int64(block) * page.Size
			}
			break
		}
		n, found := slices.BinarySearch(e.increment.Blocks, block)
		if found {
			return i, e.increment.Offset + int64(n)*page.Size
		}
		if block >= e.increment.TruncationLength {
			break
		}
	}
	return nowhere, 0
}

func (r rebuilt) Fetch(ctx context.Context, spans []repository.Span, put func(offset int64, data []byte) error) error {
	wanted := make([][]repository.Span, len(r.editions))
	var zeros page.Page
	for _, span := range spans {
		for at := span.Offset; at < span.End(); at += page.Size {
			which, offset := r.origin(uint32(at / page.Size))
			if which != nowhere {
				wanted[which] = addPage(wanted[which], offset)
			} else if err := put(at, zeros[:]); err != nil {
				return err
			}
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for which, spans := range wanted {
		if len(spans) > 0 {
			group.Go(func() error {
				return r.editions[which].Fetch(ctx, spans, func(offset int64, data []byte) error { return r.place(which, offset, data, put) })
			})
		}
	}
	return group.Wait()
}

func addPage(spans []repository.Span, offset int64) []repository.Span {
	if n := len(spans); n > 0 && spans[n-1].End() == offset {
		spans[n-1].Length += page.Size
		return spans
	}
	return append(spans, repository.Span{Offset: offset, Length: page.Size})
}

// blockAt returns the block that a page of an edition is, unless that is the header, or a later backup has replaced or cut it.
func (r rebuilt) blockAt(which int, offset int64) (block uint32, isCurrent bool) {
	block = uint32(offset / page.Size)
	if increment := r.editions[which].increment; increment != nil {
		if offset < increment.Offset {
			return 0, false
		}
		block = increment.Blocks[(offset-increment.Offset)/page.Size]
	}
	origin, _ := r.origin(block)
	return block, origin == which
}

// place gives put each run of current pages in a piece of an edition.
func (r rebuilt) place(which int, offset int64, data []byte, put func(offset int64, data []byte) error) error {
	for len(data) >= page.Size {
		first, isCurrent := r.blockAt(which, offset)
		length := page.Size
		for ; isCurrent && length+page.Size <= len(data); length += page.Size {
			next, follows := r.blockAt(which, offset+int64(length))
			if !follows || next != first+uint32(length/page.Size) {
				break
			}
		}
		if isCurrent {
			if err := put(int64(first)*page.Size, data[:length]); err != nil {
				return err
			}
		}
		offset, data = offset+int64(length), data[length:]
	}
	return nil
}
