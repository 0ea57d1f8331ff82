package tarparts

import (
	"cmp"
	"context"
	"io"

	"github.com/pgsift/pgsift/internal/storage/repository"
)

// maxPiece is a whole number of pages.
const maxPiece = 1 << 20

// File is a member of a part.
type File struct {
	part   *part
	member *member
}

// Size implements repository.File.
func (f *File) Size() int64 { return f.member.size }

// Fetch implements repository.File. The spans need not start on a page, and put is given exactly their bytes.
func (f *File) Fetch(ctx context.Context, spans []repository.Span, put func(offset int64, data []byte) error) error {
	var longest int64
	for _, span := range spans {
		if span.Offset < 0 || span.Length < 0 || span.Length > f.Size()-span.Offset {
			return f.part.explain(io.ErrUnexpectedEOF)
		}
		longest = max(longest, span.Length)
	}
	if longest == 0 {
		return nil
	}
	w, err := f.part.locate(ctx, f.member)
	if err != nil {
		return err
	}
	switch {
	case w.kept != nil:
		defer w.kept.release()
		if w.kept.isLarge() {
			f.part.tree.keeper.retain(w.kept)
		}
		return copySpans(ctx, w.kept, spans, put)
	case w.cached != nil:
		return copySpans(ctx, w.cached, spans, put)
	case w.index != nil:
		return blockReader{f, *w.index}.fetch(ctx, spans, put)
	}
	return f.stored().Fetch(ctx, spans, put)
}

// stored is for a member of a plain part.
func (f *File) stored() repository.Stored {
	extent := repository.Extent{Object: f.part.Object, Span: repository.Span{Offset: f.member.offset, Length: f.Size()}}
	return repository.Stored{Store: f.part.tree.place.Store, Extent: extent}
}

// unpackedMember is one on the shelf or in the cache.
type unpackedMember interface {
	read(ctx context.Context, start, end int64, buffer *[]byte) ([]byte, error)
}

func copySpans(ctx context.Context, from unpackedMember, spans []repository.Span, put func(offset int64, data []byte) error) error {
	var buffer []byte
	for _, span := range spans {
		for at := span.Offset; at < span.End(); at += maxPiece {
			piece, err := from.read(ctx, at, min(span.End(), at+maxPiece), &buffer)
			if err != nil {
				return err
			}
			if err := cmp.Or(put(at, piece), ctx.Err()); err != nil {
				return err
			}
		}
	}
	return nil
}

// ReadAll is Fetch into memory.
func (f *File) ReadAll(ctx context.Context, offset, length int64) ([]byte, error) {
	data := make([]byte, max(min(length, f.Size()), 0))
	err := f.Fetch(ctx, []repository.Span{{Offset: offset, Length: length}}, func(at int64, piece []byte) error {
		copy(data[at-offset:], piece)
		return nil
	})
	return data, err
}
