// Package ledger nets a table's row changes, so that each row has one entry with its first and last version.
//
// A row is a line of COPY text without its line end, whose first fields are the key. Versions are linked by
// their text and not by their places: equal rows are interchangeable, and a rewrite of the table moves them all.
// Rows, entries and hash chains lie in a spill.Arena, so the size of a transaction is bounded by the disk.
package ledger

import (
	"bytes"
	"encoding/binary"
	"iter"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/spill"
)

const (
	textChunkBytes  = 256 << 10
	entriesPerChunk = 256
	// maxEntries leaves room to number both versions of each entry in 32 bits.
	maxEntries = 1<<31 - 2
)

// Store holds the rows of any number of Ledgers, for as long as its arena is open.
type Store struct {
	arena  *spill.Arena
	chunks [][]byte
	used   int
}

// NewStore returns an empty Store.
func NewStore(arena *spill.Arena) *Store { return &Store{arena: arena} }

// Ref is a row in a Store: the number of its chunk plus one, then its offset. The zero Ref is no row.
type Ref uint64

// Put copies a row.
func (s *Store) Put(row []byte) (Ref, error) {
	size := binary.MaxVarintLen64 + len(row)
	if len(s.chunks) == 0 || s.used+size > len(s.chunks[len(s.chunks)-1]) {
		chunk, err := s.arena.Alloc(max(size, textChunkBytes))
		if err != nil {
			return 0, err
		}
		s.chunks, s.used = append(s.chunks, chunk), 0
	}
	ref := Ref(len(s.chunks))<<32 | Ref(s.used)
	chunk := s.chunks[len(s.chunks)-1]
	s.used += binary.PutUvarint(chunk[s.used:], uint64(len(row)))
	s.used += copy(chunk[s.used:], row)
	return ref, nil
}

// row returns nil only for the zero Ref.
func (s *Store) row(ref Ref) []byte {
	if ref == 0 {
		return nil
	}
	stored := s.chunks[ref>>32-1][uint32(ref):]
	length, head := binary.Uvarint(stored)
	return stored[head : head+int(length)]
}

// record is an entry as it is stored. With neither version it is spent.
type record struct {
	old, new Ref
	// first and last number the transactions that took the old version and made the new one.
	first, last         uint32
	round               uint32
	isSpliced, isChosen bool
}

const recordBytes = 32

// Ledger is the changes to one table.
type Ledger struct {
	store *Store
	// keyFields is 0 for a table without a key, whose whole row stands in for one.
	keyFields int
	chunks    [][]byte
	count     uint32
	rounds    int
}

// New returns an empty Ledger for rows that start with so many fields of key.
func (s *Store) New(keyFields int) *Ledger { return &Ledger{store: s, keyFields: keyFields, rounds: 1} }

// Change is one step of a row. An insert has no Old, and a delete no New.
type Change struct {
	Old, New Ref
	// Transaction never falls from one change to the next.
	Transaction uint32
	// IsChosen keeps the row, with all its other steps. Net leaves out a row that has no such step.
	IsChosen bool
}

// Add notes the next change.
func (l *Ledger) Add(c Change) error {
	if l.count == maxEntries {
		return sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "there are more than %d changes to one table", maxEntries).
			WithHint("Undo a part at a time, with --where.")
	}
	if l.count%entriesPerChunk == 0 {
		chunk, err := l.store.arena.Alloc(entriesPerChunk * recordBytes)
		if err != nil {
			return err
		}
		l.chunks = append(l.chunks, chunk)
	}
	l.set(l.count, record{old: c.Old, new: c.New, first: c.Transaction, last: c.Transaction, isChosen: c.IsChosen})
	l.count++
	return nil
}

// Len returns the number of changes that were added.
func (l *Ledger) Len() int { return int(l.count) }

// Complete makes an update of an insert and of the delete that was added as the nth change.
func (l *Ledger) Complete(n int, insert Change) {
	r := l.get(uint32(n))
	r.new, r.isChosen = insert.New, r.isChosen || insert.IsChosen
	l.set(uint32(n), r)
}

func (l *Ledger) bytesOf(i uint32) []byte {
	return l.chunks[i/entriesPerChunk][i%entriesPerChunk*recordBytes:][:recordBytes]
}

func (l *Ledger) get(i uint32) record {
	b, le := l.bytesOf(i), binary.LittleEndian
	return record{Ref(le.Uint64(b)), Ref(le.Uint64(b[8:])), le.Uint32(b[16:]), le.Uint32(b[20:]), le.Uint32(b[24:]), b[28] != 0, b[29] != 0}
}

func (l *Ledger) set(i uint32, r record) {
	b, le := l.bytesOf(i), binary.LittleEndian
	le.PutUint64(b, uint64(r.old))
	le.PutUint64(b[8:], uint64(r.new))
	le.PutUint32(b[16:], r.first)
	le.PutUint32(b[20:], r.last)
	le.PutUint32(b[24:], r.round)
	b[28], b[29] = flag(r.isSpliced), flag(r.isChosen)
}

func flag(isSet bool) byte {
	if isSet {
		return 1
	}
	return 0
}

// key returns nil only for the zero Ref.
func (l *Ledger) key(ref Ref) []byte {
	row := l.store.row(ref)
	end := -1
	for range l.keyFields {
		next := bytes.IndexByte(row[end+1:], '\t')
		if next < 0 {
			return row
		}
		end += next + 1
	}
	if end < 0 {
		return row
	}
	return row[:end]
}

func (l *Ledger) keepsKey(r record) bool {
	return r.old != 0 && r.new != 0 && bytes.Equal(l.key(r.old), l.key(r.new))
}

// Entry is what became of one row. Its bytes live as long as the Store.
type Entry struct {
	// Old is nil for a row that was inserted, and New for one that was deleted.
	Old, New []byte
	// KeepsKey is set if there are both, with one key.
	KeepsKey bool
	// IsSpliced is set if the two are different rows, one of which took over the other's key.
	IsSpliced bool
	// Round counts the earlier entries that have one of its keys, which is so where others wrote the row between
	// two transactions. Undo the later rounds first.
	Round int
}

// Rounds returns one more than the highest Round.
func (l *Ledger) Rounds() int { return l.rounds }

// All returns the entries whose row ends up changed.
func (l *Ledger) All() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for i := range l.count {
			r := l.get(i)
			if l.isVoid(r) {
				continue
			}
			if !yield(Entry{l.store.row(r.old), l.store.row(r.new), l.keepsKey(r), r.isSpliced, int(r.round)}) {
				return
			}
		}
	}
}

func (l *Ledger) isVoid(r record) bool {
	return !r.isChosen || (r.old == 0) == (r.new == 0) && bytes.Equal(l.store.row(r.old), l.store.row(r.new))
}
