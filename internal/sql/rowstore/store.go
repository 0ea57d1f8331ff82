// Package rowstore keeps rows that will be read again: in order from a Store,
// which overflows to disk, or by number from an Array, which stays in memory.
package rowstore

import (
	"sync"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// pageBytes is the size of a page of rows, unless one row needs more.
const pageBytes = 32 << 10

// Config describes a Store.
type Config struct {
	Columns []*types.Type
	WorkMem int64
	Temp    *spill.Folder
}

// Store is a sequence of rows. The first WorkMem bytes stay in memory, and the
// rest go to disk. Readers may run on several goroutines while nothing is being added.
type Store struct {
	config Config
	codec  *spill.Codec
	bounds []int
	// mu guards writer and runs among readers: the first to need the last rows ends their run.
	mu sync.Mutex
	*contents
}

type contents struct {
	// mem is what Reset frees.
	mem  *memctx.Context
	rows int64
	// pages hold whole rows, up to their lengths.
	pages [][]byte
	held  int64
	// file is nil until memory is full.
	file   *spill.File
	writer *spill.Writer
	runs   []spill.Run
}

// New returns an empty store whose memory is in a child of mem.
func New(mem *memctx.Context, config Config) *Store {
	return &Store{config: config, codec: spill.NewCodec(config.Columns), contents: &contents{mem: mem.NewChild("row store", memctx.Bump)}}
}

// Rows returns how many rows were added since the last Reset.
func (s *Store) Rows() int64 { return s.rows }

// Add copies a batch to the end. What readers have returned stays valid.
func (s *Store) Add(b *batch.Batch) error {
	rows, err := s.keep(b.Columns, b.Rows)
	s.rows += int64(len(b.Rows))
	if err != nil || len(rows) == 0 {
		return err
	}
	if s.file == nil {
		s.file = s.config.Temp.NewFile()
	}
	if s.writer == nil {
		s.writer = s.file.NewWriter(s.mem, s.codec)
	}
	return s.writer.Write(b.Columns, rows)
}

// keep puts rows in memory, and returns those that do not fit.
func (s *Store) keep(columns []*batch.Vector, rows batch.Rows) (batch.Rows, error) {
	if s.file != nil {
		return rows, nil
	}
	if len(s.bounds) <= len(rows) {
		s.bounds = make([]int, min(2*len(rows), batch.Capacity)+1)
	}
	bounds, err := s.codec.Layout(s.bounds, columns, rows)
	if err != nil {
		return nil, err
	}
	for len(rows) > 0 {
		if size := bounds[1] - bounds[0]; size > s.room() {
			if s.held >= s.config.WorkMem {
				break
			}
			page, err := s.mem.Alloc(max(size, pageBytes))
			if err != nil {
				return nil, err
			}
			s.pages, s.held = append(s.pages, page[:0]), s.held+int64(len(page))
		}
		n, room := 1, s.room()
		for n < len(rows) && bounds[n+1]-bounds[0] <= room {
			n++
		}
		page := &s.pages[len(s.pages)-1]
		used := len(*page)
		*page = (*page)[:used+bounds[n]-bounds[0]]
		s.codec.Encode((*page)[used:], bounds, columns, rows[:n])
		bounds, rows = bounds[n:], rows[n:]
	}
	return rows, nil
}

func (s *Store) room() int {
	if len(s.pages) == 0 {
		return 0
	}
	last := s.pages[len(s.pages)-1]
	return cap(last) - len(last)
}

// run returns the nth run on disk, which is empty if there is none yet.
func (s *Store) run(n int) (spill.Run, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n == len(s.runs) {
		if s.writer == nil {
			return spill.Run{}, nil
		}
		run, err := s.writer.Finish()
		if err != nil {
			return spill.Run{}, err
		}
		s.runs, s.writer = append(s.runs, run), nil
	}
	return s.runs[n], nil
}

// Reset empties the store. Its readers must Rewind before they read again.
func (s *Store) Reset() {
	if s.file == nil && s.held == pageBytes {
		s.pages[0], s.rows = s.pages[0][:0], 0
		return
	}
	if s.file != nil {
		s.file.Close()
	}
	s.mem.Reset()
	s.pages, s.runs, s.file, s.writer, s.rows, s.held = s.pages[:0], s.runs[:0], nil, nil, 0, 0
}

// Swap exchanges the rows of two stores that have the same Config. Their readers must Rewind.
func (s *Store) Swap(other *Store) { s.contents, other.contents = other.contents, s.contents }

// Close frees the store's file and memory.
func (s *Store) Close() {
	s.Reset()
	s.mem.Delete()
}
