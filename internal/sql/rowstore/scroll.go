package rowstore

import (
	"math"
	"sort"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// Source gives rows once, in order. Next returns nil at the end.
type Source interface {
	Columns() []*batch.Vector
	Next() (batch.Rows, error)
}

// Direction is how FETCH and MOVE count.
type Direction uint8

// The directions.
const (
	Forward Direction = iota
	Backward
	Absolute
	Relative
)

// ErrForwardOnly is the error of a cursor that was declared NO SCROLL.
var ErrForwardOnly = sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "cursor can only scan forward").
	WithHint("Declare it with SCROLL option to enable backward scan.")

// Scroll is a cursor's place in the rows of a Source, which it reads no further than it must.
type Scroll struct {
	source Source
	// store is nil if the cursor only goes forward. marks has where each of the source's batches begins in it.
	store  *Store
	reader *Reader
	marks  []mark
	// KeepBytes, unless it is 0, is the size of the rows past which the cursor forgets them, and only goes forward.
	KeepBytes int64
	// known counts the rows that the source has given, and ended is set once those are all.
	known int64
	ended bool

	// position is that of the current row, from 1. It is 0 before the first, and one more than known after the last.
	position int64
	// window has the rows at hand, which come after the first so many.
	window batch.Batch
	before int64
	out    batch.Batch
}

type mark struct {
	before            int64
	page, offset, run int
}

// NewScroll returns a Scroll that is before the first row, and lasts as long as mem's allocations. It keeps the rows if it scrolls.
func NewScroll(mem *memctx.Context, config Config, source Source, scrolls bool) (s *Scroll, err error) {
	s = &Scroll{source: source}
	if scrolls {
		s.store = New(mem, config)
		mem.OnReset(s.store.Close)
		s.reader, err = s.store.NewReader(mem)
	}
	return s, err
}

// Move goes where FETCH would, and returns how many rows that gives. It passes those to visit, which may be nil.
func (s *Scroll) Move(direction Direction, count int64, visit func(*batch.Batch) error) (int64, error) {
	count = max(count, -math.MaxInt64)
	if direction == Backward {
		direction, count = Forward, -count
	}
	switch {
	case direction == Forward && count > 0:
		return s.forward(count, visit)
	case direction == Forward && count < 0:
		return s.backward(-count, visit)
	case direction != Absolute && count == 0 && (visit == nil || !s.onRow()):
		if s.onRow() {
			return 1, nil
		}
		return 0, nil
	case direction != Absolute:
		return s.goTo(s.position+min(count, math.MaxInt64-s.position), visit)
	case count >= 0:
		return s.goTo(count, visit)
	}
	if _, err := s.load(math.MaxInt64); err != nil {
		return 0, err
	}
	s.position = s.known + 1
	return s.goTo(s.position+count, visit)
}

// Scrolls reports whether the cursor can go backward.
func (s *Scroll) Scrolls() bool { return s.store != nil }

// After returns the rows at hand that follow the first so many. At the end it has none.
func (s *Scroll) After(count int64) (batch.Batch, error) {
	rows, err := s.load(count + 1)
	return batch.Batch{Columns: s.window.Columns, Rows: rows}, err
}

// Place returns how many rows are at or before the cursor, and whether it is past the last.
func (s *Scroll) Place() (position int64, atEnd bool) {
	return min(s.position, s.known), s.position > s.known
}

// SetPlace is the inverse of Place.
func (s *Scroll) SetPlace(position int64, atEnd bool) (err error) {
	if atEnd {
		position++
	}
	for position > s.known && !s.ended && err == nil {
		err = s.pull()
	}
	s.position = min(position, s.known+1)
	return err
}

func (s *Scroll) onRow() bool { return s.position > 0 && s.position <= s.known }

func (s *Scroll) goTo(position int64, visit func(*batch.Batch) error) (int64, error) {
	if s.store == nil && position <= s.position && (position < 0 || s.position > 0) {
		return 0, ErrForwardOnly
	}
	if position <= 0 {
		s.position = 0
		return 0, nil
	}
	s.position = position - 1
	return s.forward(1, visit)
}

func (s *Scroll) forward(most int64, visit func(*batch.Batch) error) (count int64, _ error) {
	for count < most {
		rows, err := s.load(s.position + 1)
		if err != nil || rows == nil {
			s.position = s.known + 1
			return count, err
		}
		rows = rows[:min(int64(len(rows)), most-count)]
		count += int64(len(rows))
		s.position += int64(len(rows))
		if err := s.show(rows, visit); err != nil {
			return count, err
		}
	}
	return count, nil
}

func (s *Scroll) backward(most int64, visit func(*batch.Batch) error) (int64, error) {
	if s.store == nil {
		return 0, ErrForwardOnly
	}
	count := max(min(most, s.position-1), 0)
	for i := int64(1); i <= count && visit != nil; i++ {
		rows, err := s.load(s.position - i)
		if err == nil {
			err = s.show(rows[:1], visit)
		}
		if err != nil {
			return 0, err
		}
	}
	s.position = max(s.position-most, 0)
	return count, nil
}

func (s *Scroll) show(rows batch.Rows, visit func(*batch.Batch) error) error {
	if visit == nil {
		return nil
	}
	s.out = batch.Batch{Columns: s.window.Columns, Rows: rows}
	return visit(&s.out)
}

// load returns the window's rows from a position on, or nil if there is no such row.
func (s *Scroll) load(position int64) (_ batch.Rows, err error) {
	for position > s.known && !s.ended && err == nil {
		err = s.pull()
	}
	if position > s.known || err != nil {
		return nil, err
	}
	if position <= s.before || position > s.before+int64(len(s.window.Rows)) {
		if err := s.recall(position); err != nil {
			return nil, err
		}
	}
	return s.window.Rows[position-s.before-1:], nil
}

// pull makes the source's next batch the window.
func (s *Scroll) pull() error {
	rows, err := s.source.Next()
	s.window, s.before = batch.Batch{Columns: s.source.Columns(), Rows: rows}, s.known
	s.ended = rows == nil && err == nil
	if err != nil || rows == nil {
		return err
	}
	s.known += int64(len(rows))
	if s.store != nil && s.KeepBytes > 0 && (s.store.held > s.KeepBytes || s.store.file != nil) {
		s.store.Close()
		s.store, s.marks = nil, nil
	}
	if s.store == nil {
		return nil
	}
	at := mark{before: s.before, run: len(s.store.runs)}
	if pages := s.store.pages; len(pages) > 0 {
		at.page, at.offset = len(pages)-1, len(pages[len(pages)-1])
	}
	s.marks, err = memctx.Append(s.store.mem.Pool(), s.marks, at)
	if err == nil {
		err = s.store.Add(&s.window)
	}
	if err == nil {
		// On disk, only a run's start can be found again.
		_, err = s.store.run(len(s.store.runs))
	}
	return err
}

// recall makes the window of stored rows that hold a position.
func (s *Scroll) recall(position int64) error {
	at := s.marks[sort.Search(len(s.marks), func(i int) bool { return s.marks[i].before >= position })-1]
	s.reader.Rewind()
	s.reader.own, s.reader.nextRun = Position{page: at.page, offset: at.offset}, at.run
	s.window, s.before = batch.Batch{Columns: s.reader.Columns()}, at.before
	for s.before+int64(len(s.window.Rows)) < position {
		rows, err := s.reader.Next()
		if err != nil {
			return err
		}
		s.before += int64(len(s.window.Rows))
		s.window.Rows = rows
	}
	return nil
}
