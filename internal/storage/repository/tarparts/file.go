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
		return f.fetchKept(ctx, w.kept, make([]byte, min(longest, maxPiece)), spans, put)
	case w.index != nil:
		return blockReader{f, *w.index}.fetch(ctx, spans, put)
	}
	extent := repository.Extent{Object: f.part.Object, Span: repository.Span{Offset: f.member.offset, Length: f.Size()}}
	return repository.Stored{Store: f.part.tree.place.Store, Extent: extent}.Fetch(ctx, spans, put)
}

func (f *File) fetchKept(ctx context.Context, k *kept, buffer []byte, spans []repository.Span, put func(offset int64, data []byte) error) error {
	if k.isLarge() {
		f.part.tree.keeper.retain(k)
	}
	for _, span := range spans {
		for at := span.Offset; at < span.End(); at += maxPiece {
			piece := buffer[:min(span.End()-at, maxPiece)]
			if _, err := k.file.ReadAt(piece, k.offset+at); err != nil {
				return shelfError{err}.report()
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
