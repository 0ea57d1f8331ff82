package tarparts

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"strconv"

	"github.com/pgsift/pgsift/internal/storage/cache"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

// home is where a member is unpacked to. It is chosen once.
type home uint8

const (
	undecided home = iota
	onShelf
	inCache
)

func (p *part) cacheFile(m *member) cache.File {
	return p.entry.File(strconv.FormatInt(m.offset, 10), m.size)
}

func (p *part) isInCache(m *member) bool {
	_, isVouchedFor := p.CRCs[m.offset]
	return isVouchedFor && p.entry != nil && p.cacheFile(m).Exists()
}

// homeOf keeps what was encrypted out of the cache. A distant part's members take only some of
// the cap, since they cannot be evicted while in use and the fetched bytes need room too.
func (p *part) homeOf(m *member) home {
	if m.home != undecided {
		return m.home
	}
	m.home = onShelf
	if p.entry != nil && p.isClear && (p.tree.isLocal || p.isInCache(m) || p.tree.keeper.reserveCache(m.size, p.entry.Cap())) {
		m.home = inCache
	}
	return m.home
}

// pass reads the bytes of the member that come next, if they are worth keeping or their CRC is still to be noted.
func (p *part) pass(m *member) (err error) {
	s := p.stream
	want, isKnown := p.CRCs[m.offset]
	data := &checkedMember{stream: io.LimitReader(s.scanner, m.size), left: m.size, want: want, isKnown: isKnown}
	isWanted := m.size > 0 && m.kept == nil && !p.isInCache(m) && p.tree.keeper.keeps(m, s.isIndexed())
	switch {
	case isWanted && p.homeOf(m) == inCache:
		err = p.cacheFile(m).Copy(data)
	case isWanted:
		m.kept, err = p.shelf.put(data, m.size)
	case !isKnown:
		_, err = io.Copy(io.Discard, data)
	}
	if err == nil && !isKnown {
		p.CRCs[m.offset] = data.sum
	}
	return err
}

var errChanged = errors.New("it has been damaged since it was first read")

// checkedMember reads a member from a stream, which may be left before its own checksum is reached.
type checkedMember struct {
	stream    io.Reader
	left      int64
	sum, want uint32
	isKnown   bool
}

func (c *checkedMember) Read(into []byte) (int, error) {
	n, err := c.stream.Read(into)
	c.sum = crc32.Update(c.sum, crc32.IEEETable, into[:n])
	c.left -= int64(n)
	if c.left == 0 && c.isKnown && c.sum != c.want {
		return 0, errChanged
	}
	return n, err
}

// cachedMember implements repository.Unpacked.
type cachedMember struct {
	cache.File
	part   *part
	member *member
}

func (c cachedMember) Failure(err error) error { return c.part.entry.Failure(err) }

func (c cachedMember) Ensure(ctx context.Context, isDamaged bool) error {
	p, m := c.part, c.member
	m.isWanted.Store(true)
	return p.locked(ctx, func() error {
		defer m.isWanted.Store(false)
		if isDamaged {
			c.Remove()
		}
		p.tree.keeper.noteUse(m)
		if p.isInCache(m) {
			return nil
		}
		return p.unpack(ctx, m)
	})
}

var errUnsound = errors.New("what is written there does not read back")

// read returns some of the member's bytes, which last until the buffer is used again.
func (c cachedMember) read(ctx context.Context, start, end int64, buffer *[]byte) ([]byte, error) {
	if data, isSound := c.Read(start, end, buffer); isSound {
		return data, nil
	}
	if err := c.Ensure(ctx, true); err != nil {
		return nil, err
	}
	if data, isSound := c.Read(start, end, buffer); isSound {
		return data, nil
	}
	return nil, c.Failure(errUnsound)
}

// Mapping implements repository.Mappable.
func (f *File) Mapping(ctx context.Context) (mapping *repository.Mapping, err error) {
	p, m := f.part, f.member
	err = p.locked(ctx, func() (err error) {
		if p.IsPlain {
			mapping, err = f.stored().Mapping(ctx)
			return err
		}
		// A few blocks of lz4 cost less than the whole member.
		isIndexed := p.Index.Covered > 0 || p.stream != nil && p.stream.indexer != nil
		if isIndexed && !p.isInCache(m) || p.homeOf(m) != inCache {
			return nil
		}
		file := p.cacheFile(m)
		mapping = &repository.Mapping{Path: file.Path(), Size: file.StoredSize(), Unpacked: cachedMember{file, p, m}}
		return nil
	})
	return mapping, err
}
