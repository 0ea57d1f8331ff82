package repository

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/storage/blob"
)

const (
	// A gap up to mergedGap takes less time to read than another request takes to start.
	mergedGap = 256 << 10
	// maxRequest keeps a long range on several connections, each of which is capped.
	maxRequest = 4 << 20
	// requestsAtOnce is for each call of ReadExtents.
	requestsAtOnce = 8
)

// Extent is a range of an object's bytes.
type Extent struct {
	Object blob.Object
	Span
}

// ReadExtents gives visit the bytes of each extent, by its index, from several goroutines. Neighbours
// in the list that lie near each other in one object, in ascending order, share a request.
func ReadExtents(ctx context.Context, store blob.Store, extents []Extent, visit func(i int, data []byte) error) error {
	group, requests := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for next := 0; next < len(extents) && requests.Err() == nil; {
		first, end := next, next+shareRequest(extents[next:])
		next = end
		group.Go(func() error {
			start := extents[first].Offset
			data, err := blob.ReadAll(requests, store, extents[first].Object, start, extents[end-1].End()-start)
			for i := first; i < end && err == nil; i++ {
				err = visit(i, data[extents[i].Offset-start:][:extents[i].Length])
			}
			return Lost(err)
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// shareRequest returns how many of the first extents do.
func shareRequest(extents []Extent) int {
	for n := 1; n < len(extents); n++ {
		gap := extents[n].Offset - extents[n-1].End()
		if extents[n].Object.Key != extents[0].Object.Key || gap < 0 || gap > mergedGap || extents[n].End()-extents[0].Offset > maxRequest {
			return n
		}
	}
	return len(extents)
}

// Stored is a File that lies as it is in part of an object.
type Stored struct {
	Store blob.Store
	Extent
}

// Size implements File.
func (s Stored) Size() int64 { return s.Length }

// Fetch implements File.
func (s Stored) Fetch(ctx context.Context, spans []Span, put func(offset int64, data []byte) error) error {
	var extents []Extent
	for _, span := range spans {
		for at := span.Offset; at < span.End(); at += maxRequest {
			extents = append(extents, Extent{s.Object, Span{s.Offset + at, min(span.End()-at, maxRequest)}})
		}
	}
	return ReadExtents(ctx, s.Store, extents, func(i int, data []byte) error { return put(extents[i].Offset-s.Offset, data) })
}
