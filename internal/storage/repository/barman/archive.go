package barman

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

const partialSuffix = ".partial"

// openPGPStarts has the first byte of a packet with a session key, in each of its forms. No WAL starts so, however it is compressed.
const openPGPStarts = "\x84\x85\x86\x8c\x8d\xc1\xc3"

// archive is a server's WAL. The newest may be waiting for Barman to file it in wals, and may still be being written.
type archive struct {
	store   blob.Store
	filed   repository.Archive
	waiting []repository.Archive
}

// IsPlain implements repository.Plain. Read refuses what is encrypted.
func (*archive) IsPlain() bool { return true }

// List looks in wals last, so that it cannot miss a segment that is on its way there.
func (a *archive) List(ctx context.Context, wanted repository.Segments) ([]blob.Object, error) {
	waiting := make([][]blob.Object, len(a.waiting))
	group, listing := errgroup.WithContext(ctx)
	for i, folder := range a.waiting {
		group.Go(func() (err error) {
			waiting[i], err = folder.List(listing, wanted)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	objects, err := a.filed.List(ctx, wanted)
	if err != nil {
		return nil, err
	}
	isFiled := make(map[string]bool, len(objects))
	for _, object := range objects {
		isFiled[object.Name()] = true
	}
	for _, object := range slices.Concat(waiting...) {
		if strings.HasSuffix(object.Name(), partialSuffix) {
			object.Version = ""
		}
		if !isFiled[object.Name()] {
			objects = append(objects, object)
		}
	}
	return slices.DeleteFunc(objects, func(o blob.Object) bool { return strings.HasSuffix(o.Name(), ".tmp") }), nil
}

// open follows a segment that has been finished or filed since it was listed.
func (a *archive) open(ctx context.Context, object blob.Object) (io.ReadCloser, error) {
	body, missing := a.store.Read(ctx, object, 0, blob.ToEnd)
	if !blob.IsMissing(missing) {
		return body, missing
	}
	name := strings.TrimSuffix(object.Name(), partialSuffix)
	now, err := a.List(ctx, repository.Segments{From: name})
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(now, func(o blob.Object) bool { return o.Name() == name })
	if i < 0 {
		return nil, missing
	}
	return a.store.Read(ctx, now[i], 0, blob.ToEnd)
}

func (a *archive) Read(ctx context.Context, object blob.Object) (io.ReadCloser, error) {
	body, err := a.open(ctx, object)
	if err != nil {
		return nil, repository.Lost(err)
	}
	buffered := bufio.NewReader(body)
	start, err := buffered.Peek(1)
	if err == nil && strings.IndexByte(openPGPStarts, start[0]) >= 0 {
		err = sqlstate.Unsupported("reading %q, which Barman has encrypted with gpg", a.store.URL(object.Key)).
			WithHint("Restore the backup and its WAL with \"barman restore\", and give pgsift that.")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(err, body.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{buffered, body}, nil
}
