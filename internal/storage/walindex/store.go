package walindex

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/cache"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
	"github.com/pgsift/pgsift/internal/value/spill"
)

const (
	// A part that ends before its stride does may soon be outdated. It is cached only if it covers worthKeeping bytes of WAL.
	worthKeeping = 256 << 10
	// Parts of less than smallPart bytes, and any beyond maxMapped, are copied, since a process may have only so many mappings.
	smallPart = 32 << 10
	maxMapped = 16384
	// minWorkers are allowed whatever the memory limit is.
	minWorkers, maxWorkers = 2, 16
)

// Options adjusts NewStore.
type Options struct {
	// Arena holds decompressed WAL, and the parts that are not mapped from the cache.
	Arena *spill.Arena
	// Memory is about how much the workers may hold at once.
	Memory int64
	// Cache is nil if nothing is to be kept for later commands.
	Cache *cache.Options
	// Progress, unless it is nil, is told now and then how many bytes of WAL have been indexed.
	Progress func(bytes int64)
}

// Store has the parts of one log's index, each of which it builds or loads once. It is safe for many goroutines.
type Store struct {
	log     *wal.Log
	kept    *wal.Kept
	options Options
	stride  walrecord.LSN
	cached  *cache.Derived
	// builders has those that are idle, and so bounds the work that goes on at once.
	builders chan *builder
	running  sync.WaitGroup

	mu       sync.Mutex
	parts    map[walrecord.LSN]func() *part
	mappings []*cache.Mapping
	built    int
}

// NewStore reads nothing yet. Close it before the log and the arena.
func NewStore(log *wal.Log, options Options) *Store {
	s := &Store{log: log, kept: log.NewKept(options.Arena.Copy), options: options, stride: min(log.SegmentSize(), maxStride), parts: map[walrecord.LSN]func() *part{}}
	if options.Cache != nil {
		s.cached = cache.NewDerived(fmt.Sprint("WAL index ", layoutVersion, log.SystemID()), log.Files().Path(""), *options.Cache)
	}
	// A worker may hold a decompressed segment, and about as much again.
	affordable := min(max(int(options.Memory/int64(2*log.SegmentSize())), minWorkers), maxWorkers)
	s.builders = make(chan *builder, min(runtime.GOMAXPROCS(0), affordable))
	for range cap(s.builders) {
		s.builders <- nil
	}
	return s
}

// Close ends the life of every Index.
func (s *Store) Close() (err error) {
	s.running.Wait()
	for _, mapping := range s.mappings {
		err = errors.Join(err, mapping.Close())
	}
	s.mappings = nil
	return err
}

// Built returns how many parts its Store has had to build from the WAL so far.
func (x *Index) Built() int {
	x.store.mu.Lock()
	defer x.store.mu.Unlock()
	return x.store.built
}

func (s *Store) strideOf(at walrecord.LSN) walrecord.LSN { return at &^ (s.stride - 1) }

// partFrom returns a function for the part whose first record starts at a position or, if that is a
// stride's start, seems to be the first there. Such a part depends on nothing before it, so all can
// be made at once. It is nil if anything is amiss: a reader that comes from before then finds out what.
func (s *Store) partFrom(at walrecord.LSN) (get func() *part, isNew bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.parts[at]; known != nil {
		return known, false
	}
	s.parts[at] = sync.OnceValue(func() (p *part) {
		err := s.withBuilder(func(b *builder) (err error) {
			p, err = s.loadOrBuild(b, at)
			return err
		})
		if err != nil {
			s.forget(at)
		}
		return p
	})
	return s.parts[at], true
}

// forget has a part tried again, since what failed may have been a fetch.
func (s *Store) forget(at walrecord.LSN) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.parts, at)
}

// startAfter sets the workers to the strides that follow one.
func (s *Store) startAfter(at walrecord.LSN) {
	for range 2 * (cap(s.builders) - 1) {
		at += s.stride
		if !s.kept.Has(at) {
			return
		}
		if get, isNew := s.partFrom(at); isNew {
			s.running.Go(func() { get() })
		}
	}
}

func (s *Store) withBuilder(work func(*builder) error) error {
	b := <-s.builders
	defer func() { s.builders <- b }()
	if b == nil {
		b = newBuilder()
	}
	return source.Guard(func() error { return work(b) })
}

// rest lets go of the idle builders' buffers.
func (s *Store) rest() {
	for range len(s.builders) {
		select {
		case <-s.builders:
			s.builders <- nil
		default:
		}
	}
}

func (s *Store) loadOrBuild(b *builder, at walrecord.LSN) (*part, error) {
	name := fmt.Sprintf("%d-%d", uint64(at), s.log.TimelineAt(s.strideOf(at)+s.stride))
	if p := s.load(name, at, true); p != nil {
		return p, nil
	}
	// These are taken first, so that a file which changes while it is read is not taken for its new self.
	own, next := s.kept.Identity(at), s.kept.Identity(at+s.log.SegmentSize())
	reader := s.kept.NewReader(at, 0)
	if at == s.strideOf(at) {
		reader = s.kept.NewReaderWithin(at, at+s.stride)
	}
	if reader == nil {
		return nil, nil
	}
	failure := s.read(b, reader)
	if b.First == 0 {
		return nil, failure
	}
	identity, isKnown := s.identity(at, &b.header)
	isKnown = isKnown && own == s.kept.Identity(at) && (s.dependsTo(&b.header) <= s.segmentEnd(at) || next == s.kept.Identity(s.segmentEnd(at)))
	b.Identity = identity
	encoded := b.encode()
	isWorthKeeping := b.To >= b.Base+s.stride || b.To-b.First >= worthKeeping
	if isKnown && isWorthKeeping && failure == nil && !reader.HasMissedCopies() && s.cached.Keep(name, encoded) {
		if p := s.load(name, at, false); p != nil && p.header == b.header {
			return p, nil
		}
	}
	return s.copyPart(encoded)
}

func (s *Store) segmentEnd(at walrecord.LSN) walrecord.LSN {
	return (at | (s.log.SegmentSize() - 1)) + 1
}

func (s *Store) read(b *builder, reader *wal.Reader) error {
	err := b.read(reader, s.log, s.stride)
	if b.First == 0 {
		return err
	}
	for at := b.First; at < s.segmentEnd(b.First) || s.segmentEnd(at) <= b.To; at += s.log.SegmentSize() {
		s.kept.Release(at)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.built++
	return err
}

func (s *Store) copyPart(encoded []byte) (*part, error) {
	copied, err := s.options.Arena.Copy(encoded)
	if err != nil {
		return nil, err
	}
	return decodePart(copied), nil
}

// dependsTo returns how far the files bear on a part. One that ends early may do so for want of the next segment.
func (s *Store) dependsTo(h *header) walrecord.LSN {
	if h.To < h.Base+s.stride {
		return s.segmentEnd(h.To) + 1
	}
	return h.To
}

// identity covers every file that bears on a part, from a position on. It is not known if there is no cache.
func (s *Store) identity(from walrecord.LSN, h *header) (sum [sha256.Size]byte, isKnown bool) {
	if s.cached == nil {
		return sum, false
	}
	var all []byte
	for at := from; at < s.dependsTo(h); at = s.segmentEnd(at) {
		one := s.kept.Identity(at)
		if one == "" {
			return sum, false
		}
		all = append(all, one...)
	}
	return sha256.Sum256(all), true
}

// load returns a part from the cache, if its files are as they were.
func (s *Store) load(name string, at walrecord.LSN, check bool) *part {
	if s.cached == nil {
		return nil
	}
	mapping := s.cached.Map(name)
	if mapping == nil {
		return nil
	}
	var p *part
	isHeld := false
	_ = source.Guard(func() (err error) { // What cannot be read is built again.
		if check && !mapping.IsSound() {
			return nil
		}
		found := decodePart(mapping.Bytes)
		if found == nil {
			return nil
		}
		if identity, isKnown := s.identity(at, &found.header); !isKnown || identity != found.Identity {
			return nil
		}
		p, isHeld = found, s.hold(mapping)
		if !isHeld {
			p, err = s.copyPart(mapping.Bytes)
		}
		return err
	})
	if !isHeld {
		_ = mapping.Close() // It was only read.
	}
	return p
}

// hold keeps a mapping until Close, if it is worth one.
func (s *Store) hold(mapping *cache.Mapping) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(mapping.Bytes) < smallPart || len(s.mappings) >= maxMapped {
		return false
	}
	s.mappings = append(s.mappings, mapping)
	return true
}
