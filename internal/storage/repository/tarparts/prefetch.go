package tarparts

import (
	"context"
	"errors"
	"io"

	"github.com/pgsift/pgsift/internal/storage/blob"
)

const (
	// firstRange is fetched at the start and after a jump. What is fetched ahead then grows with what has been read.
	firstRange, maxRange = 128 << 10, 1 << 20
	// streamAhead keeps a dozen connections busy. walkAhead is less, since a large member makes it useless.
	streamAhead, walkAhead = 12 << 20, 3 << 20
)

// request is a range on its way. data and err may be read once done is closed.
type request struct {
	offset, length int64
	cancel         context.CancelFunc
	done           chan struct{}
	data           []byte
	err            error
}

// prefetcher reads an object in order, with the ranges that follow fetched side by side.
type prefetcher struct {
	store  blob.Store
	object blob.Object
	// caller is the context of whoever reads now. Requests outlive it, for the next.
	caller   context.Context
	maxAhead int64
	// onRange, unless it is nil, is called before each wait for a range.
	onRange func()

	position int64
	// runStart is where the last jump led, and requested the end of the last request.
	runStart, requested int64
	requests            []*request
	// current is what has arrived from position on.
	current []byte
	err     error
}

func (p *prefetcher) left() int64 { return p.object.Size - p.position }

// peek returns some of the bytes that come next, or none at the end.
func (p *prefetcher) peek() ([]byte, error) {
	if len(p.current) > 0 || p.left() <= 0 || p.err != nil {
		return p.current, p.err
	}
	if p.position > p.requested {
		p.drop()
		p.runStart, p.requested = p.position, p.position
	}
	for len(p.requests) > 0 && p.requests[0].offset+p.requests[0].length <= p.position {
		p.requests[0].cancel()
		p.requests[0] = nil
		p.requests = p.requests[1:]
	}
	ahead := min(max(8*(p.position-p.runStart), firstRange), p.maxAhead)
	for p.requested < min(p.position+ahead, p.object.Size) {
		p.request(min(ahead, maxRange-p.requested%maxRange, p.object.Size-p.requested))
	}
	if p.onRange != nil {
		p.onRange()
	}
	first := p.requests[0]
	select {
	case <-first.done:
		p.err = first.err
	case <-p.caller.Done():
	}
	if p.caller.Err() != nil {
		p.err = p.caller.Err()
	}
	if p.err == nil {
		p.current = first.data[p.position-first.offset:]
	}
	return p.current, p.err
}

func (p *prefetcher) request(length int64) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(p.caller))
	r := &request{offset: p.requested, length: length, cancel: cancel, done: make(chan struct{})}
	p.requests = append(p.requests, r)
	p.requested += length
	go func() {
		defer close(r.done)
		r.data, r.err = blob.ReadAll(ctx, p.store, p.object, r.offset, r.length)
	}()
}

func (p *prefetcher) Read(into []byte) (int, error) {
	data, err := p.peek()
	if err != nil {
		return 0, err
	}
	if len(data) == 0 {
		return 0, io.EOF
	}
	n := copy(into, data)
	p.skip(int64(n))
	return n, nil
}

// Seek only goes forward from the position, which is all that package tar asks.
func (p *prefetcher) Seek(offset int64, whence int) (int64, error) {
	if whence != io.SeekCurrent || offset < 0 {
		return 0, errors.ErrUnsupported
	}
	p.skip(min(offset, p.left()))
	return p.position, nil
}

func (p *prefetcher) skip(n int64) {
	p.current = p.current[min(n, int64(len(p.current))):]
	p.position += n
}

// drop gives up the requests, and waits until none uses the store.
func (p *prefetcher) drop() {
	for _, r := range p.requests {
		r.cancel()
	}
	for _, r := range p.requests {
		<-r.done
	}
	p.requests = nil
}
