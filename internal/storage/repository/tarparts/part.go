package tarparts

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/tarscan"
)

// checkedTail is the most stored bytes that are read only to reach a stream's checksum.
const checkedTail = 4 << 20

// member is a file's bytes, which hard links share.
type member struct {
	name         string
	offset, size int64
	// isWanted is set before waiting for the part, so that whoever has it does not pass the member by.
	isWanted atomic.Bool
	// isOpened and kept are guarded by the part's lock.
	isOpened bool
	kept     *kept
}

// part is what is known of a Part, and where its stream stands.
type part struct {
	Part
	tree *Tree
	// lock guards all below. Once isListed, members, folders and links may be read without it.
	lock     *semaphore.Weighted
	isListed atomic.Bool
	members  map[string]*member
	byOffset map[int64]*member
	folders  map[string][]string
	links    map[string]string

	isPlain bool
	stream  *stream
	shelf   shelf
	index   lz4Index
	// failure lasts, since it puts in doubt what was unpacked before it.
	failure error
}

func newPart(tree *Tree, p Part) *part {
	return &part{
		Part: p, tree: tree, lock: semaphore.NewWeighted(1), shelf: shelf{create: tree.place.TempFile},
		members: map[string]*member{}, byOffset: map[int64]*member{}, folders: map[string][]string{}, links: map[string]string{},
	}
}

func (p *part) url() string { return p.tree.place.Store.URL(p.Object.Key) }

func (p *part) locked(ctx context.Context, do func() error) error {
	if err := p.lock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.lock.Release(1)
	if p.failure != nil {
		return p.failure
	}
	return do()
}

func (p *part) list(ctx context.Context) error {
	return p.locked(ctx, func() error { return p.advance(ctx, p.isListed.Load) })
}

// find returns nil if the part has no such file.
func (p *part) find(ctx context.Context, name string) (m *member, err error) {
	err = p.locked(ctx, func() error {
		err := p.advance(ctx, func() bool { return p.members[name] != nil || p.isListed.Load() })
		m = p.members[name]
		if m != nil {
			m.isOpened = true
		}
		return err
	})
	return m, err
}

// whereabouts says how to read a member. If neither is set, the part is plain.
type whereabouts struct {
	// kept is for the caller to release.
	kept  *kept
	index *lz4Index
}

func (p *part) locate(ctx context.Context, m *member) (w whereabouts, err error) {
	m.isWanted.Store(true)
	err = p.locked(ctx, func() (err error) {
		defer m.isWanted.Store(false)
		if err := p.coverIfPassed(ctx, m); err != nil {
			return err
		}
		switch {
		case p.isPlain:
		case m.kept.acquire():
			w.kept = m.kept
		case m.offset+m.size <= p.index.covered:
			w.index = new(p.index)
			return nil
		default:
			w.kept, err = p.unpack(ctx, m)
		}
		p.tree.keeper.noteUse(m)
		return err
	})
	return w, err
}

// coverIfPassed finishes the lz4 block that a member ends in, which costs less than to start again.
func (p *part) coverIfPassed(ctx context.Context, m *member) error {
	s := p.stream
	if s == nil || m.kept != nil || !s.hasPassed(m) {
		return nil
	}
	return p.advance(ctx, func() bool {
		return p.stream == nil || !s.isIndexed() || max(p.index.covered, s.indexer.covered) >= m.offset+m.size
	})
}

func (p *part) unpack(ctx context.Context, m *member) (*kept, error) {
	m.kept = nil
	m.isWanted.Store(true)
	if p.stream == nil || p.stream.hasPassed(m) {
		p.stop()
		p.tree.keeper.noteRestart(len(p.tree.parts))
	}
	if err := p.advance(ctx, func() bool { return m.kept != nil }); err != nil {
		return nil, err
	}
	m.kept.acquire()
	return m.kept, nil
}

// advance reads on until a condition holds.
func (p *part) advance(ctx context.Context, isDone func() bool) error {
	if isDone() {
		return nil
	}
	select {
	case p.tree.running <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-p.tree.running }()
	defer p.tree.pause(p)

	var err error
	if p.stream == nil {
		p.stream = newStream(ctx, p.tree.place.Store, p.Object)
		err = p.stream.open(p.Part)
		p.isPlain = p.stream.isPlain
	}
	s := p.stream
	s.stored.caller = ctx
	for err == nil && (!isDone() || !s.isPlain && s.stored.left() <= checkedTail) {
		err = p.step()
	}
	if s.indexer != nil && s.indexer.covered > p.index.covered {
		p.index = s.indexer.lz4Index
	}
	if err == nil {
		return nil
	}
	p.stop()
	if errors.Is(err, errEnd) && isDone() {
		return nil
	}
	// A decoder may have put its own words on the store's error.
	if s.stored.err != nil {
		return repository.Lost(s.stored.err)
	}
	if cause, ok := errors.AsType[shelfError](err); ok {
		return cause.report()
	}
	p.failure = p.explain(err)
	return p.failure
}

var errEnd = errors.New("it has changed since it was first read")

// step keeps or passes the bytes that come next, or else reads a header. It returns errEnd once all is read and checked.
func (p *part) step() (err error) {
	s := p.stream
	if m := s.next; m != nil {
		s.next = nil
		if m.size > 0 && m.kept == nil && p.tree.keeper.keeps(m, s.isIndexed()) {
			m.kept, err = p.shelf.put(s.scanner, m.size)
		}
		return err
	}
	found, err := s.scanner.Next()
	if errors.Is(err, io.EOF) {
		if err := s.finish(); err != nil {
			return err
		}
		p.isListed.Store(true)
		return errEnd
	}
	if err != nil {
		return err
	}
	if s.isPlain && found.Size > p.Object.Size-found.Offset {
		return io.ErrUnexpectedEOF
	}
	if !p.isListed.Load() {
		p.add(found)
	}
	if found.IsRegular && !s.isPlain {
		s.next = p.byOffset[found.Offset]
	}
	return nil
}

// add may see a member again, when a stream has started over.
func (p *part) add(found tarscan.Member) {
	name := path.Join(p.Folder, found.Name)
	if found.Link != "" {
		p.links[name] = found.Link
		return
	}
	if p.byOffset[found.Offset] == nil {
		p.byOffset[found.Offset] = &member{name: name, offset: found.Offset, size: found.Size}
	}
	if p.members[name] == nil {
		folder := path.Dir(name)
		p.folders[folder] = append(p.folders[folder], path.Base(name))
	}
	p.members[name] = p.byOffset[found.Offset]
}

func (p *part) explain(err error) error {
	if _, explained := errors.AsType[*sqlstate.Error](err); explained {
		return err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = errors.New("it is cut short")
	}
	return sqlstate.Corrupt("%q cannot be read as a tar file: %v", p.url(), err).
		WithHint("Copy it again from the original, or choose another backup with --backup.")
}

func (p *part) stop() {
	if p.stream != nil {
		p.stream.stored.drop()
		p.stream = nil
	}
}

func (p *part) close() error {
	if err := p.lock.Acquire(context.Background(), 1); err != nil {
		return err
	}
	defer p.lock.Release(1)
	p.stop()
	p.failure = fs.ErrClosed
	return p.shelf.close()
}
