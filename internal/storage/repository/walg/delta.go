package walg

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/repository/tarparts"
)

// maxZeros is a whole number of pages.
const maxZeros = 1 << 20

// deltaFile is a whole file of an older backup, with increments applied.
type deltaFile struct {
	name string
	// increments and their members come newest first.
	increments []increment
	members    []*tarparts.File
	// whole is not read unless a page is in no increment.
	whole *layer
}

func openDelta(ctx context.Context, name string, incremented []*layer, whole *layer) (repository.File, error) {
	f := &deltaFile{name: name, increments: make([]increment, len(incremented)), members: make([]*tarparts.File, len(incremented)), whole: whole}
	group, ctx := errgroup.WithContext(ctx)
	for i, l := range incremented {
		group.Go(func() (err error) {
			f.members[i], err = l.open(ctx, name)
			if err != nil {
				return err
			}
			var readErr error
			f.increments[i], err = decodeIncrement(f.members[i].Size(), func(offset, length int64) (data []byte, _ error) {
				data, readErr = f.members[i].ReadAll(ctx, offset, length)
				return data, readErr
			})
			if err != nil && readErr == nil {
				return l.damaged("its increment of %q %v", name, err)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *deltaFile) Size() int64 { return f.increments[0].fileSize }

func (f *deltaFile) Fetch(ctx context.Context, spans []repository.Span, put func(offset int64, data []byte) error) error {
	from := locate(f.increments, spans)
	group, ctx := errgroup.WithContext(ctx)
	for i, changed := range from.changed {
		group.Go(func() error {
			return f.members[i].Fetch(ctx, changed, func(stored int64, data []byte) error { return put(f.increments[i].fileOffset(stored), data) })
		})
	}
	group.Go(func() error { return putZeros(from.zeros, put) })
	group.Go(func() error { return f.fetchUnchanged(ctx, from.unchanged, put) })
	return group.Wait()
}

// fetchUnchanged gives zeros where the file has since grown.
func (f *deltaFile) fetchUnchanged(ctx context.Context, spans []repository.Span, put func(offset int64, data []byte) error) error {
	if len(spans) == 0 {
		return nil
	}
	member, err := f.whole.open(ctx, f.name)
	if err != nil {
		return err
	}
	// The file may have been copied while it grew, and so end within a page.
	pagesEnd := (member.Size() + page.Size - 1) / page.Size * page.Size
	var stored, zeros []repository.Span
	for _, span := range spans {
		if span.Offset < member.Size() {
			stored = append(stored, repository.Span{Offset: span.Offset, Length: min(span.End(), member.Size()) - span.Offset})
		}
		if span.End() > pagesEnd {
			start := max(span.Offset, pagesEnd)
			zeros = append(zeros, repository.Span{Offset: start, Length: span.End() - start})
		}
	}
	if err := putZeros(zeros, put); err != nil {
		return err
	}
	return member.Fetch(ctx, stored, func(offset int64, data []byte) error {
		if len(data)%page.Size != 0 {
			data = append(data[:len(data):len(data)], make([]byte, page.Size-len(data)%page.Size)...)
		}
		return put(offset, data)
	})
}

func putZeros(spans []repository.Span, put func(offset int64, data []byte) error) error {
	for _, span := range spans {
		zeros := make([]byte, min(span.Length, maxZeros))
		for at := span.Offset; at < span.End(); at += maxZeros {
			if err := put(at, zeros[:min(span.End()-at, maxZeros)]); err != nil {
				return err
			}
		}
	}
	return nil
}
