package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/pgsift/pgsift/internal/storage/blob"
)

// store passes on all but Read, so a listing is never stale.
type store struct {
	blob.Store
	// entry is nil if there is nowhere to keep anything.
	entry func() (*Entry, error)
}

// Wrap returns a store that keeps what is read from another, byte for byte, and so still encrypted if it was.
// It keeps only objects that have a Version or an Identity, and does not touch the folder before the first.
func Wrap(remote blob.Store, options Options) blob.Store {
	return &store{remote, sync.OnceValues(func() (*Entry, error) {
		e, err := openFetched(remote.URL(""), options)
		if err != nil {
			return nil, options.unlessOptional(err)
		}
		return e, nil
	})}
}

func openFetched(url string, options Options) (*Entry, error) {
	c, err := Open(options)
	if err != nil {
		return nil, err
	}
	c.tidy()
	e := &Entry{cache: c, key: hashOf("fetched", url), source: url}
	return e, e.make()
}

// unbounded is the end of a read of all the rest.
const unbounded = math.MaxInt64

func (s *store) Read(ctx context.Context, object blob.Object, offset, length int64) (io.ReadCloser, error) {
	end := offset + length
	if length == blob.ToEnd {
		end = unbounded
	}
	if object.Version == "" && object.Identity == "" || offset < 0 || end <= offset {
		return s.Store.Read(ctx, object, offset, length)
	}
	entry, err := s.entry()
	if err != nil {
		return nil, err
	}
	if entry == nil || makePrivate(entry.Dir()) != nil {
		return s.Store.Read(ctx, object, offset, length)
	}
	kept := pieces{entry: entry, identity: fmt.Sprintf("%q %q %q", s.URL(object.Key), object.Version, object.Identity)}
	r := &reader{ctx: ctx, remote: s.Store, object: object, kept: kept, position: offset, end: end}
	if err := r.advance(); err != nil {
		return nil, err
	}
	return r, nil
}

// reader takes the start and the end of its range from the cache, as far as they are there, and all between from one request.
type reader struct {
	ctx    context.Context //nolint:containedctx // It is the context of the Read that this reader answers.
	remote blob.Store
	object blob.Object
	kept   pieces
	// position is the offset of the next byte to get, which comes after those that are ready.
	position, end int64
	ready         []byte
	// body is the request under way, if any, which ends at bodyEnd.
	body    io.ReadCloser
	bodyEnd int64
	// buffer backs ready or, while there is a body, has the bytes before position that are yet to be kept.
	buffer []byte
	err    error
}

// advance makes bytes ready from the cache, or else starts a request.
func (r *reader) advance() (err error) {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	var isLast bool
	r.ready, isLast = r.kept.read(r.position, r.end, &r.buffer)
	if len(r.ready) > 0 {
		r.position += int64(len(r.ready))
		if r.end == unbounded && (isLast || r.position == r.object.Size) {
			r.end = r.position
		}
		return nil
	}
	length := int64(blob.ToEnd)
	r.buffer, r.bodyEnd = r.buffer[:0], r.end
	if r.end != unbounded {
		if from := r.kept.keptFrom(r.position, r.end); from > r.position {
			r.bodyEnd = from
		}
		length = r.bodyEnd - r.position
		r.buffer = make([]byte, 0, min(length, maxPiece))
	}
	body, err := r.remote.Read(r.ctx, r.object, r.position, length)
	if err == nil {
		r.body = body
	}
	return err
}

func (r *reader) Read(into []byte) (n int, err error) {
	for n == 0 && r.err == nil && len(into) > 0 {
		switch {
		case len(r.ready) > 0:
			n = copy(into, r.ready)
			r.ready = r.ready[n:]
		case r.body != nil:
			n, r.err = r.fetch(into)
		case r.position >= r.end:
			r.err = io.EOF
		default:
			r.err = r.advance()
		}
	}
	return n, r.err
}

// fetch reads from the body. A full piece waits for the next byte, so that the last is kept only once the body has ended well.
func (r *reader) fetch(into []byte) (int, error) {
	n, err := r.body.Read(into)
	for data := into[:n]; len(data) > 0; {
		if r.position%maxPiece == 0 {
			r.keep(false)
		}
		taken := min(int64(len(data)), maxPiece-r.position%maxPiece)
		r.buffer = append(r.buffer, data[:taken]...)
		r.position += taken
		data = data[taken:]
	}
	switch {
	case err == nil:
		return n, nil
	case err != io.EOF: // An error that wraps it is no end.
		r.buffer = nil
		return n, err
	case r.bodyEnd == unbounded:
		r.end = r.position
	case r.position != r.bodyEnd:
		r.buffer = nil
		return n, io.ErrUnexpectedEOF
	}
	r.keep(r.bodyEnd == unbounded)
	return n, r.closeBody()
}

func (r *reader) keep(isLast bool) {
	r.kept.keep(piece{r.position - int64(len(r.buffer)), r.position, isLast}, r.buffer)
	r.buffer = r.buffer[:0]
}

func (r *reader) closeBody() error {
	body := r.body
	r.body = nil
	return body.Close()
}

var errClosed = errors.New("the reader is closed")

// Close keeps what was read of a request that is left early.
func (r *reader) Close() error {
	r.err = errClosed
	if r.body == nil {
		return nil
	}
	r.keep(false)
	return r.closeBody()
}
