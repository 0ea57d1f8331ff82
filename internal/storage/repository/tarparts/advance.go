package tarparts

import (
	"context"
	"errors"
	"io"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

// checkedTail is the most stored bytes that are read only to reach a stream's checksum.
const checkedTail = 4 << 20

// goal is how far a part is to be read.
type goal struct {
	isReached func() bool
	// member is the one that is being unpacked, or nil.
	member *member
}

// advance reads on until a goal is reached. Of the processes that share the cache, one does so at a time.
func (p *part) advance(ctx context.Context, g goal) error {
	if g.isReached() {
		return nil
	}
	select {
	case p.tree.running <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-p.tree.running }()
	defer p.tree.pause(p)
	if p.entry == nil {
		return p.readTo(ctx, g)
	}
	return p.entry.Locked(func() error {
		p.recall()
		if g.isReached() {
			return nil
		}
		defer p.remember()
		return p.readTo(ctx, g)
	})
}

func (p *part) readTo(ctx context.Context, g goal) (err error) {
	if p.stream == nil {
		p.stream = newStream(ctx, p.tree.place.Store, p.Object)
		err = p.stream.open(p.Part, !p.tree.isLocal)
		if err == nil {
			p.IsPlain, p.isClear = p.stream.isPlain, p.stream.isClear
		}
	}
	s := p.stream
	s.stored.caller = ctx
	if err == nil {
		defer p.follow(s, g.member)()
	}
	for err == nil && (!g.isReached() || !s.isPlain && s.stored.left() <= checkedTail) {
		err = p.step()
	}
	if s.indexer != nil && s.indexer.Covered > p.Index.Covered {
		p.Index = s.indexer.lz4Index
	}
	if err == nil {
		return nil
	}
	p.stop()
	if (errors.Is(err, errEnd) || p.isCut) && g.isReached() {
		return nil
	}
	// A decoder may have put its own words on the store's error.
	if s.stored.err != nil {
		return repository.Lost(s.stored.err)
	}
	if cause, ok := errors.AsType[shelfError](err); ok {
		return cause.report()
	}
	// The cache's own failures say nothing of the part.
	if sqlstate.Is(err, sqlstate.DiskFull) || sqlstate.Is(err, sqlstate.IOError) {
		return err
	}
	return p.fail(err, s.position)
}

// fail ends the reading of a part, of which some bytes were unpacked. Under salvage, it ends the listing instead.
func (p *part) fail(err error, unpacked int64) error {
	failure, noteCut := p.explain(err), p.tree.place.NoteCut
	if noteCut == nil || !sqlstate.Is(failure, sqlstate.DataCorrupted) || p.IsWhole {
		p.failure = failure
		return failure
	}
	for _, m := range p.byOffset {
		m.size = max(min(m.size, unpacked-m.offset), 0)
	}
	p.isCut = true
	p.markWhole()
	noteCut(failure)
	return nil
}

var errEnd = errors.New("it has changed since it was first read")

// step keeps or passes the bytes that come next, or else reads a header. It returns errEnd once all is read and checked.
func (p *part) step() error {
	s := p.stream
	if m := s.next; m != nil {
		s.next = nil
		return p.pass(m)
	}
	found, err := s.scanner.Next()
	if errors.Is(err, io.EOF) {
		if err := s.finish(); err != nil {
			return err
		}
		p.markWhole()
		return errEnd
	}
	if err != nil {
		return err
	}
	if s.isPlain && found.Size > p.Object.Size-found.Offset {
		return io.ErrUnexpectedEOF
	}
	// A stream that has started over meets members that are known.
	if s.found == len(p.Found) && !p.IsWhole {
		p.add(found)
	}
	s.found++
	if found.IsRegular && !s.isPlain {
		s.next = p.byOffset[found.Offset]
	}
	return nil
}

// follow reports a stream's progress towards a member, or else the part's end, until the function that it returns is called.
func (p *part) follow(s *stream, wanted *member) (finish func()) {
	if p.tree.isLocal && p.entry != nil && p.isClear && !p.IsWhole {
		p.tree.announce(p)
	}
	report := p.tree.place.Progress
	if report == nil {
		return func() {}
	}
	task, position, total := "indexing "+p.Object.Name(), &s.stored.position, p.Object.Size
	var from int64
	if wanted != nil {
		from = s.position
		task, position, total = "unpacking "+wanted.name+" from "+p.Object.Name(), &s.position, wanted.offset+wanted.size-from
	}
	s.stored.onRange = func() { report(task, min(*position-from, total-1), total) }
	return func() { report(task, total, total) }
}
