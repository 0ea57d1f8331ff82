package exec

import (
	"sync"

	"github.com/pgsift/pgsift/internal/sql/keytable"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

func (c *Cursor) newStore(columns []*types.Type) *rowstore.Store {
	store := rowstore.New(c.Mem, rowstore.Config{Columns: columns, WorkMem: c.WorkMem, Temp: c.Temp})
	c.cleanups = append(c.cleanups, store.Close)
	return store
}

func (c *Cursor) newReader(store *rowstore.Store) (*rowstore.Reader, error) {
	return store.NewReader(c.Mem.NewChild("stored rows", memctx.Bump))
}

// sharedRows is a WITH query's rows, as far as any of its readers has needed them.
type sharedRows struct {
	mu    sync.Mutex
	input operator
	width int
	store *rowstore.Store
	ended bool
	err   error
}

func (s *sharedRows) forget() {
	s.input.rewind()
	s.store.Reset()
	s.ended, s.err = false, nil
}

type sharedScan struct {
	cursor *Cursor
	*sharedRows
	reader *rowstore.Reader
}

func (c *Cursor) newSharedScan(n *plan.SharedScan, who participant) (operator, error) {
	shared := c.shared[n.Query]
	if shared == nil {
		input, err := c.build(n.Query.Root, participant{mayStop: who.mayStop})
		if err != nil {
			return nil, err
		}
		if c.shared == nil {
			c.shared = map[*plan.Shared]*sharedRows{}
		}
		shared = &sharedRows{input: input, width: len(n.Query.Types), store: c.newStore(n.Query.Types)}
		c.shared[n.Query], c.caches = shared, append(c.caches, shared.forget)
	}
	reader, err := c.newReader(shared.store)
	scan := &sharedScan{c, shared, reader}
	if who.teamSize() == 1 {
		return scan, err
	}
	if who.team.stored[n] == nil {
		who.team.stored[n] = new(dividedRows)
	}
	return &dividedSharedScan{sharedScan: scan, divided: who.team.stored[n], progress: who.progress}, err
}

func (s *sharedScan) columns() []*batch.Vector { return s.reader.Columns() }

func (s *sharedScan) rewind() { s.reader.Rewind() }

func (s *sharedScan) next() (batch.Rows, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if rows, err := s.reader.Next(); rows != nil || err != nil {
		return rows, err
	}
	return s.extend()
}

// extend stores the next rows, and returns nil if there are none. The lock is held.
func (s *sharedScan) extend() (batch.Rows, error) {
	if s.ended {
		return nil, s.err
	}
	// If pulling faults, no other reader may go on with what is left of the input.
	s.ended, s.err = true, errAbandoned
	rows, err := s.cursor.pull(s.input)
	if rows != nil && err == nil {
		err = s.store.Add(&batch.Batch{Columns: s.input.columns()[:s.width], Rows: rows})
	}
	s.ended, s.err = rows == nil || err != nil, err
	return noRows, err
}

// dividedRows is how far a team has come in a WITH query's rows. The lock of those guards it.
type dividedRows struct {
	rowstore.Position
	morsels uint32
}

// dividedSharedScan is one participant's share of them: a page at a time, or all that did not fit in memory.
type dividedSharedScan struct {
	*sharedScan
	divided  *dividedRows
	progress *progress
	hasRest  bool
}

func (s *dividedSharedScan) next() (batch.Rows, error) {
	if s.hasRest {
		return s.sharedScan.next()
	}
	if rows := s.reader.Taken(); rows != nil {
		return rows, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.divided.IsSpent() {
		return nil, nil
	}
	// A failure has a place too, after all the rows before it.
	s.progress.read(s.divided.morsels)
	s.divided.morsels++
	inMemory, onDisk := s.reader.Take(&s.divided.Position)
	s.hasRest = onDisk
	if inMemory || onDisk {
		return noRows, nil
	}
	return s.extend()
}

// recursion keeps the rows of the round that is running in one table, and those of the last in the other.
type recursion struct {
	output
	cursor      *Cursor
	seed, round operator
	current     operator
	work        *cell
	collected   *workTable
	// seen is nil under UNION ALL.
	seen *keytable.Table
	kept batch.Rows
}

func (c *Cursor) newRecursion(n *plan.Recursion, who participant) (_ operator, err error) {
	r := &recursion{cursor: c, kept: make(batch.Rows, 0, batch.Capacity)}
	if r.seed, err = c.build(n.Seed, who); err != nil {
		return nil, err
	}
	who, r.work = who.withCell(n.With.WorkSlot)
	r.output, r.current = aliases(len(n.Types), r.seed.columns()), r.seed
	if r.collected, err = c.newWorkTable(n.Types); err != nil {
		return nil, err
	}
	if r.work.work, err = c.newWorkTable(n.Types); err != nil {
		return nil, err
	}
	if r.round, err = c.build(n.Round, who); err != nil {
		return nil, err
	}
	if n.Distinct {
		r.seen, err = c.newKeyTable(n.Types, n.Keys)
	}
	return r, err
}

func (r *recursion) rewind() {
	r.seed.rewind()
	r.collected.reset()
	r.current = r.seed
	if r.seen != nil {
		r.seen.Reset()
	}
}

func (r *recursion) next() (batch.Rows, error) {
	rows, err := r.current.next()
	if rows == nil && err == nil && !r.collected.isEmpty() {
		r.nextRound()
		rows, err = r.current.next()
	}
	if len(rows) == 0 || err != nil {
		return rows, err
	}
	r.show(r.current.columns())
	if r.seen != nil {
		r.kept = r.kept[:0]
		err := r.seen.EachLoaded(r.output, rows, func(loaded batch.Rows) error {
			fresh, err := r.seen.Add(loaded)
			r.kept = append(r.kept, fresh...)
			return err
		})
		if err != nil {
			return nil, err
		}
		rows = r.kept
	}
	if len(rows) == 0 {
		return noRows, nil
	}
	return rows, r.collected.add(r.output, rows)
}

func (r *recursion) nextRound() {
	r.work.work.swap(r.collected)
	r.collected.reset()
	// The value tells the rounds apart for a subquery, which remembers its results by what it takes from outside.
	r.work.set(types.Element{Datum: types.Datum{Word: int64(r.work.changes)}})
	r.current = r.round
	r.round.rewind()
}
