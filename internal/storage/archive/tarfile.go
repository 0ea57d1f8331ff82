package archive

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/compressed"
	"github.com/pgsift/pgsift/internal/storage/mapped"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/tarscan"
)

// tarFile is one tar file, which is not read until something in it is asked for.
type tarFile struct {
	folder  source.Files
	name    string
	options Options

	contents func() (*listing, error)
	// Once contents has succeeded, a plain file has mapped, and a compressed one has the rest.
	mapped *mapped.File
	file   *os.File
	size   int64
	decode compressed.Decoder
	cache  *tarCache
	// usesCache is set once a member has been mapped from the cache. It spares statements the wait for mu.
	usesCache atomic.Bool

	mu sync.Mutex
	// stream is where the last unpacking left off, or nil. rewinds counts the times that one had to start again.
	stream  *stream
	rewinds int
	// unpacked has the members that have been mapped from the cache, by their offsets.
	unpacked map[int64]*mapped.File
}

func newTarFile(folder source.Files, name string, options Options) *tarFile {
	t := &tarFile{folder: folder, name: name, options: options, unpacked: map[int64]*mapped.File{}}
	t.contents = sync.OnceValues(func() (*listing, error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		members, err := t.list()
		return newListing(members), t.explain(err)
	})
	return t
}

func (t *tarFile) path() string { return t.folder.Path(t.name) }

// explain takes any error that is not yet fit to show for one about the tar file.
func (t *tarFile) explain(err error) error {
	if _, explained := errors.AsType[*sqlstate.Error](err); explained || err == nil {
		return err
	} else if _, ofFile := errors.AsType[*fs.PathError](err); ofFile {
		return source.FileError(t.path(), err)
	} else if errors.Is(err, tarscan.ErrNotTar) {
		return sqlstate.Errorf(sqlstate.WrongObjectType, "%q cannot be read as a tar file: %v", t.path(), err).
			WithHint("Give a data directory, or a tar file that is plain or compressed with gzip, lz4, zstd, bzip2, xz or snappy; unpack any other archive. %s", dumpHint)
	} else if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = errors.New("it is cut short")
	}
	return sqlstate.Corrupt("%q cannot be read as a tar file: %v", t.path(), err).
		WithHint("Copy it again from the original. If that is whole, unpack it with tar, and give pgsift the folder.")
}

func (t *tarFile) list() (members []member, err error) {
	// This also refuses a pipe, which opening would wait on.
	if t.size, err = t.folder.Size(t.name); err != nil {
		return nil, err
	}
	if t.file, err = os.Open(t.path()); err != nil {
		return nil, err
	}
	start := make([]byte, tarBlock)
	if _, err := t.file.ReadAt(start, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if t.decode = compressed.Detect(start); t.decode != nil {
		return t.listCompressed()
	}
	if t.mapped, err = mapped.Open(t.file); err != nil {
		return nil, err
	}
	whole := io.NewSectionReader(t.file, 0, int64(len(t.mapped.Bytes)))
	return scan(whole, func() int64 {
		position, _ := whole.Seek(0, io.SeekCurrent) // It cannot fail with these arguments.
		return position
	}, func(m member, _ io.Reader) error {
		if m.Size > whole.Size()-m.Offset {
			return io.ErrUnexpectedEOF
		}
		return nil
	})
}

func (t *tarFile) mapMember(m member) (source.File, error) {
	if t.cache == nil {
		pager := t.mapped.Pager(m.Offset, m.Size)
		return source.File{Bytes: pager.Bytes(), Pager: pager}, nil
	}
	view, err := t.mapCached(m)
	if err != nil {
		return source.File{}, err
	}
	cached := t.cache.fileOf(m)
	return source.File{Bytes: view.Bytes[:m.Size:m.Size], Pager: view.Pager(0, m.Size), Check: func(block uint32) error {
		if cached.IsSound(view.Bytes, block) {
			return nil
		}
		return t.repair(m, view, block)
	}}, nil
}

func (t *tarFile) mapCached(m member) (*mapped.File, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if mapped := t.unpacked[m.Offset]; mapped != nil {
		return mapped, nil
	}
	cached := t.cache.fileOf(m)
	if err := t.unpackUnless(m, cached.Exists); err != nil {
		return nil, err
	}
	view, err := mapped.Reserve(cached.StoredSize())
	if err != nil {
		return nil, err
	}
	if err := t.mapOver(view, cached.Name()); err != nil {
		return nil, t.cache.Failure(errors.Join(err, view.Close()))
	}
	t.unpacked[m.Offset] = view
	t.usesCache.Store(true)
	return view, nil
}

func (t *tarFile) mapOver(view *mapped.File, name string) error {
	file, err := os.Open(filepath.Join(t.cache.Dir(), name))
	if err != nil {
		return err
	}
	return errors.Join(view.MapOver(file, 0), file.Close())
}

var errUnsound = errors.New("what is written there does not read back")

// repair unpacks a member again, and puts that in the place of its mapped file, of which a page failed its check.
func (t *tarFile) repair(m member, view *mapped.File, block uint32) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	cached := t.cache.fileOf(m)
	isMended := func() bool {
		return cached.Exists() && t.mapOver(view, cached.Name()) == nil && cached.IsSound(view.Bytes, block)
	}
	if err := t.unpackUnless(m, isMended); err != nil || isMended() {
		return err
	}
	return t.cache.Failure(errUnsound)
}

// unpackUnless asks again once it has the lock, since another process may have done the work.
func (t *tarFile) unpackUnless(m member, isDone func() bool) error {
	if isDone() {
		return nil
	}
	err := t.cache.Locked(func() error {
		if isDone() {
			return nil
		}
		return t.unpack(m)
	})
	if err != nil {
		t.stream = nil
	}
	return t.explain(err)
}

func (t *tarFile) checkCache() error {
	if !t.usesCache.Load() {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, view := range t.unpacked {
		if view.WasWritten() {
			return sqlstate.Errorf(sqlstate.ObjectInUse, "a file in %q has been changed or replaced since pgsift opened it", t.cache.Dir()).
				WithHint("Start pgsift again.")
		}
	}
	return nil
}

func (t *tarFile) close() (err error) {
	if t.file != nil {
		err = t.file.Close()
	}
	if t.mapped != nil {
		err = errors.Join(err, t.mapped.Close())
	}
	for _, view := range t.unpacked {
		err = errors.Join(err, view.Close())
	}
	if t.cache != nil {
		err = errors.Join(err, t.cache.close())
	}
	return err
}

// stream is a compressed file's contents from its start.
type stream struct {
	decoded  io.Reader
	position int64
	// report is told the position after each read.
	report func(position int64)
}

func (s *stream) Read(into []byte) (int, error) {
	n, err := s.decoded.Read(into)
	s.position += int64(n)
	s.report(s.position)
	return n, err
}

const readBuffer = 1 << 20

func (t *tarFile) newStream() (s *stream, stored io.Seeker, err error) {
	whole := io.NewSectionReader(t.file, 0, t.size)
	decoded, err := t.decode(bufio.NewReaderSize(whole, readBuffer))
	return &stream{decoded: decoded}, whole, err
}
