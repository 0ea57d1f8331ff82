package tuplesort

import (
	"context"
	"math"
	"sync"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// minWorkMem is PostgreSQL's lowest work_mem.
const minWorkMem = 64 << 10

// Key is one item of an ORDER BY.
type Key struct {
	Column                 int
	Descending, NullsFirst bool
	// Collation is as types.Type.Comparer needs it.
	Collation *collation.Collation
}

// Config describes a sort. It must have at least one key.
type Config struct {
	Columns []*types.Type
	Keys    []Key
	// Offset rows are skipped, and then Limit rows are given, or all if it is negative.
	Offset, Limit int64
	// Together is how many first keys make a group of rows that no morsel may divide.
	Together int
	// WorkMem is the bytes that each participant may fill before it spills.
	WorkMem int64
	Temp    *spill.Folder
}

// Stats is what EXPLAIN ANALYZE shows.
type Stats struct {
	// Method is "radix sort", "top-N" or "external merge".
	Method string
	// MemoryBytes is the peak over all participants, and DiskBytes is all that they wrote.
	MemoryBytes, DiskBytes int64
}

// Sorter takes all its input through Add and Seal, and then gives it in order through its Readers.
type Sorter struct {
	mem          *memctx.Context
	order        *order
	columns      []*types.Type
	participants []*participant

	// mu guards the rest. The first reader to need a row sets one of morsels and merger.
	mu sync.Mutex
	// window is what is left of whole.
	window
	whole    window
	together int
	readers  int
	morsels  *morsels
	merger   *merger
	failure  error
}

// window is rows to be passed over, and then rows to be given.
type window struct{ skip, wanted int64 }

// New returns a Sorter whose memory is in a child of mem. It fails if a key has no order.
func New(mem *memctx.Context, config Config, participants int) (*Sorter, error) {
	order, err := newOrder(config.Columns, config.Keys)
	if err != nil {
		return nil, err
	}
	s := &Sorter{mem: mem.NewChild("sort", memctx.General), order: order, columns: config.Columns, together: config.Together}
	s.skip, s.wanted = config.Offset, math.MaxInt64
	if config.Limit >= 0 {
		s.wanted = config.Limit
	}
	s.whole = s.window
	bound := int64(0)
	if s.wanted > 0 {
		bound = s.skip + min(s.wanted, math.MaxInt64-s.skip)
	}
	for range participants {
		s.participants = append(s.participants, newParticipant(s.mem, order, bound, max(config.WorkMem, minWorkMem), config.Temp))
	}
	return s, nil
}

// Add copies the rows of b. Participants may call it at once, each with its own number.
func (s *Sorter) Add(ctx context.Context, participant int, b *batch.Batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.participants[participant].add(ctx, b)
}

// Seal ends a participant's input and sorts it, on the caller's goroutine.
func (s *Sorter) Seal(ctx context.Context, participant int) error {
	return s.participants[participant].seal(ctx)
}

// Stats must not be called during an Add or a Seal. It stays valid after Close.
func (s *Sorter) Stats() Stats {
	stats := Stats{Method: "radix sort", MemoryBytes: s.mem.PeakBytes()}
	for _, p := range s.participants {
		if p.pruned {
			stats.Method = "top-N"
		}
		for _, file := range p.files {
			stats.DiskBytes += file.Size()
		}
	}
	if stats.DiskBytes > 0 {
		stats.Method = "external merge"
	}
	return stats
}

// Close frees the files and the memory, that of its Readers too. It is safe after any error.
func (s *Sorter) Close() {
	for _, p := range s.participants {
		closeFiles(p.files)
	}
	s.mem.Delete()
}
