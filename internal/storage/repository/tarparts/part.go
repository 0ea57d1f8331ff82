package tarparts

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/cache"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/tarscan"
)

// member is a file's bytes, which hard links share.
type member struct {
	name         string
	offset, size int64
	// isWanted is set before waiting for the part, so that whoever has it does not pass the member by.
	isWanted atomic.Bool
	// The rest is guarded by the part's lock.
	isOpened bool
	home     home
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

	listing
	// savedExtent is that of the listing in the cache.
	savedExtent int64

	isPrepared bool
	// isCut says that salvage has ended the listing at damage.
	isCut bool
	// isClear says that the part is known not to be encrypted.
	isClear bool
	// entry is nil if nothing is kept for later commands.
	entry  *cache.Entry
	stream *stream
	shelf  shelf
	// failure lasts, since it puts in doubt what was unpacked before it.
	failure error
}

func newPart(tree *Tree, p Part) *part {
	return &part{
		Part: p, tree: tree, lock: semaphore.NewWeighted(1), shelf: shelf{create: tree.place.TempFile},
		members: map[string]*member{}, byOffset: map[int64]*member{}, folders: map[string][]string{}, links: map[string]string{},
		listing: listing{CRCs: map[int64]uint32{}},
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
	if !p.isPrepared {
		if err := p.prepare(ctx); err != nil {
			return err
		}
		p.isPrepared = true
	}
	return do()
}

// prepare finds the part's entry in the cache, and what that already knows.
func (p *part) prepare(ctx context.Context) (err error) {
	var identity string
	if p.tree.isLocal {
		identity, err = p.prepareLocal(ctx)
	} else if p.Object.Version != "" {
		identity = p.url() + " " + p.Object.Version
	}
	if err != nil || identity == "" || p.tree.place.Cache == nil {
		return repository.Lost(err)
	}
	p.entry, err = cache.Lease(*p.tree.place.Cache, identity, p.url())
	p.recall()
	return err
}

func (p *part) list(ctx context.Context) error {
	return p.locked(ctx, func() error { return p.advance(ctx, goal{isReached: p.isListed.Load}) })
}

// find returns nil if the part has no such file.
func (p *part) find(ctx context.Context, name string) (m *member, err error) {
	err = p.locked(ctx, func() error {
		err := p.advance(ctx, goal{isReached: func() bool { return p.members[name] != nil || p.IsWhole }})
		m = p.members[name]
		if m != nil {
			m.isOpened = true
		}
		return err
	})
	return m, err
}

// whereabouts says how to read a member. If none is set, the part is plain.
type whereabouts struct {
	// kept is for the caller to release.
	kept   *kept
	cached *cachedMember
	index  *lz4Index
}

func (p *part) locate(ctx context.Context, m *member) (w whereabouts, err error) {
	m.isWanted.Store(true)
	err = p.locked(ctx, func() error {
		defer m.isWanted.Store(false)
		if p.IsPlain {
			return nil
		}
		if err := p.coverIfPassed(ctx, m); err != nil {
			return err
		}
		for !p.findUnpacked(m, &w) {
			if m.offset+m.size <= p.Index.Covered {
				w.index = new(p.Index)
				return nil
			}
			p.tree.keeper.noteUse(m)
			if err := p.unpack(ctx, m); err != nil {
				return err
			}
		}
		p.tree.keeper.noteUse(m)
		return nil
	})
	return w, err
}

func (p *part) findUnpacked(m *member, w *whereabouts) bool {
	if m.kept.acquire() {
		w.kept = m.kept
		return true
	}
	m.kept = nil
	if !p.isInCache(m) {
		return false
	}
	m.home = inCache
	w.cached = &cachedMember{p.cacheFile(m), p, m}
	return true
}

// coverIfPassed finishes the lz4 block that a member ends in, which costs less than to start again.
func (p *part) coverIfPassed(ctx context.Context, m *member) error {
	s := p.stream
	if s == nil || m.kept != nil || !s.hasPassed(m) || p.isInCache(m) {
		return nil
	}
	return p.advance(ctx, goal{isReached: func() bool {
		return p.stream == nil || !s.isIndexed() || max(p.Index.Covered, s.indexer.Covered) >= m.offset+m.size
	}})
}

// unpack brings a member to its home.
func (p *part) unpack(ctx context.Context, m *member) error {
	m.isWanted.Store(true)
	if p.stream == nil || p.stream.hasPassed(m) {
		p.stop()
		p.tree.keeper.noteRestart(len(p.tree.parts))
	}
	return p.advance(ctx, goal{member: m, isReached: func() bool { return m.kept != nil || p.isInCache(m) }})
}

func (p *part) explain(err error) error {
	if _, explained := errors.AsType[*sqlstate.Error](err); explained {
		return err
	}
	if _, ofFile := errors.AsType[*fs.PathError](err); ofFile {
		return source.FileError(p.url(), err)
	}
	if errors.Is(err, tarscan.ErrNotTar) && p.IsNamedByUser {
		return sqlstate.Errorf(sqlstate.WrongObjectType, "%q cannot be read as a tar file: %v", p.url(), err).
			WithHint("Give a data directory, or a tar file that is plain or compressed with gzip, lz4, zstd, bzip2, xz or snappy; unpack any other archive. %s", DumpHint)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = errors.New("it is cut short")
	}
	return sqlstate.Corrupt("%q cannot be read as a tar file: %v", p.url(), err).
		WithHint("Copy it again from the original, or choose another backup. If it is whole, unpack it with tar, and give pgsift the folder.")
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
	if p.entry == nil {
		return p.shelf.close()
	}
	return errors.Join(p.shelf.close(), p.entry.Close())
}
