package undo

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/pgsift/pgsift/internal/job/undo/ledger"
	"github.com/pgsift/pgsift/internal/value/types"
)

// kind says what became of a piece's rows, and so what its temporary table holds.
type kind uint8

const (
	// deleted rows come with all their old values, and inserted ones with all their new ones.
	deleted kind = iota
	inserted
	// updated rows come with their key, and the old and new values of the columns that changed. If any got another
	// key they are all rekeyed, and have both keys: they may have swapped unique values, which one statement must swap back.
	updated
	rekeyed
	// revived are the old rows of both, for Overwrite to insert where they were deleted since.
	revived
	// keyless rows come whole in both versions, each with the number of its copy.
	keyless
	// filling rows have what finds them, and the values of dropped columns.
	filling
	kinds
)

// piece is the rows that share one temporary table and its statements.
type piece struct {
	*book
	kind  kind
	round int
	// number is unique in the script.
	number int
	rows   int64
	tally  Tally
	// changes counts, for each field, the rows in which it is to be set.
	changes []int64
}

// versions is an entry, split into its fields.
type versions struct {
	ledger.Entry
	old, new [][]byte
}

func (b *book) entries() iter.Seq[*versions] {
	return func(yield func(*versions) bool) {
		v := &versions{old: make([][]byte, len(b.fields)), new: make([][]byte, len(b.fields))}
		for v.Entry = range b.All() {
			if !yield(v) {
				return
			}
		}
	}
}

func (v *versions) split() {
	splitRow(v.old, v.Old)
	splitRow(v.new, v.New)
}

// isSet reports whether undoing an update sets a field. A spliced entry is of two rows, which have no value in common.
func (v *versions) isSet(field int) bool {
	return v.IsSpliced || !bytes.Equal(v.old[field], v.new[field])
}

func (b *book) kindOf(e *ledger.Entry) kind {
	switch {
	case b.restored != nil:
		return filling
	case b.keyFields == 0:
		return keyless
	case e.New == nil:
		return deleted
	case e.Old == nil:
		return inserted
	case !b.isRekeyed:
		return updated
	}
	return rekeyed
}

// takes reports whether an entry of a kind belongs in the piece.
func (p *piece) takes(k kind) bool {
	return k == p.kind || p.kind == revived && (k == updated || k == rekeyed)
}

// unwritableField returns a field that the piece would need and that has no text, or -1.
func (p *piece) unwritableField(v *versions) int {
	if !bytes.Contains(v.Old, []byte(unwritable)) && !bytes.Contains(v.New, []byte(unwritable)) {
		return -1
	}
	v.split()
	for i := range p.fields {
		if p.isUpdate() && i >= p.keyFields && !v.isSet(i) {
			continue
		}
		if v.Old != nil && bytes.HasPrefix(v.old[i], []byte(unwritable)) || v.New != nil && bytes.HasPrefix(v.new[i], []byte(unwritable)) {
			return i
		}
	}
	return -1
}

// cut returns the pieces of a book that have rows.
func (st *stage) cut(b *book) []*piece {
	pieces := make([]*piece, b.Rounds()*int(kinds))
	for e := range b.All() {
		b.isRekeyed = b.isRekeyed || e.Old != nil && e.New != nil && !e.KeepsKey
	}
	isNamed := make([]bool, len(b.fields))
	count := func(k kind, v *versions) {
		slot := &pieces[v.Round*int(kinds)+int(k)]
		if *slot == nil {
			*slot = &piece{book: b, kind: k, round: v.Round, changes: make([]int64, len(b.fields))}
		}
		i := (*slot).unwritableField(v)
		if i < 0 {
			(*slot).count(v)
		} else if !isNamed[i] {
			isNamed[i] = true
			st.leaveOut(fmt.Sprintf("the rows of %s with a value in column %s that pgsift cannot write as %s",
				b.name, types.QuoteIdentifier(b.fields[i].Name), b.fields[i].typeName))
		}
	}
	for v := range b.entries() {
		k := b.kindOf(&v.Entry)
		count(k, v)
		if (k == updated || k == rekeyed) && st.OnConflict == Overwrite && !b.mayBeGone {
			count(revived, v)
		}
	}
	if b.restored != nil && pieces[filling] == nil {
		pieces[filling] = &piece{book: b, kind: filling} // The rows that came since still need their defaults.
	}
	pieces = slices.DeleteFunc(pieces, func(p *piece) bool { return p == nil || p.rows == 0 && p.kind != filling })
	for _, p := range pieces {
		st.pieces++
		p.number = st.pieces
	}
	return pieces
}

func (p *piece) count(v *versions) {
	p.rows++
	switch {
	case v.Old == nil:
		p.tally.Deletes++
	case v.New == nil && p.kind != filling:
		p.tally.Inserts++
	default:
		p.tally.Updates++
	}
	if p.kind == revived || v.Old == nil || v.New == nil {
		return
	}
	v.split()
	for i := range p.fields {
		if v.isSet(i) && (p.kind == rekeyed || i >= p.keyFields) {
			p.changes[i]++
		}
	}
}

// slot is a column of a piece's temporary table that has a field's old or new value.
type slot struct {
	field int
	isNew bool
}

func (s slot) String() string {
	if s.isNew {
		return "new_" + strconv.Itoa(s.field+1)
	}
	return "old_" + strconv.Itoa(s.field+1)
}

func (p *piece) hasOld(field int) bool {
	switch p.kind {
	case updated:
		return p.changes[field] > 0
	case rekeyed:
		return p.changes[field] > 0 || field < p.keyFields
	}
	return p.kind != inserted
}

func (p *piece) hasNew(field int) bool {
	if p.isUpdate() {
		return p.changes[field] > 0 || field < p.keyFields
	}
	return p.kind == inserted || p.kind == keyless
}

func (p *piece) slots() (slots []slot) {
	for i := range p.fields {
		if p.hasOld(i) {
			slots = append(slots, slot{i, false})
		}
		if p.hasNew(i) {
			slots = append(slots, slot{i, true})
		}
	}
	return slots
}

// isOptional reports whether a field is set in only some of an update's rows. The column "changed" then has a bit for each field.
func (p *piece) isOptional(field int) bool {
	return p.isUpdate() && p.changes[field] > 0 && p.changes[field] < p.rows
}

func (p *piece) isUpdate() bool { return p.kind == updated || p.kind == rekeyed }

func (p *piece) hasMask() bool {
	for i := range p.changes {
		if p.isOptional(i) {
			return true
		}
	}
	return false
}

// keylessColumns are what appendCopies fills. A version that the row lacks has NULL in its own.
const keylessColumns = "old_copy integer, old_fewest integer, old_most integer, new_copy integer, new_most integer, was_updated boolean"

// lines returns the piece's rows for COPY. Each lives until the next. Call it once.
func (p *piece) lines() iter.Seq[[]byte] {
	slots, hasMask := p.slots(), p.hasMask()
	return func(yield func([]byte) bool) {
		var line []byte
		for v := range p.entries() {
			if v.Round != p.round || !p.takes(p.kindOf(&v.Entry)) || p.unwritableField(v) >= 0 {
				continue
			}
			v.split()
			line = line[:0]
			for _, s := range slots {
				switch {
				case s.isNew && v.New == nil, !s.isNew && v.Old == nil, p.isUpdate() && s.field >= p.keyFields && !v.isSet(s.field):
					line = append(line, null...)
				case s.isNew:
					line = append(line, v.new[s.field]...)
				default:
					line = append(line, v.old[s.field]...)
				}
				line = append(line, '\t')
			}
			if hasMask {
				line = p.appendMask(line, v)
			} else if p.kind == keyless {
				line = p.appendCopies(line, v)
			}
			line[len(line)-1] = '\n'
			if !yield(line) {
				return
			}
		}
	}
}

func (p *piece) appendMask(line []byte, v *versions) []byte {
	for i := range p.fields {
		if v.isSet(i) {
			line = append(line, '1')
		} else {
			line = append(line, '0')
		}
	}
	return append(line, '\t')
}

func (p *piece) appendCopies(line []byte, v *versions) []byte {
	appendNumbers := func(isThere bool, numbers ...int) {
		for _, n := range numbers {
			if isThere {
				line = append(strconv.AppendInt(line, int64(n), 10), '\t')
			} else {
				line = append(line, null+"\t"...)
			}
		}
	}
	var before, after ledger.Copy
	if v.Old != nil {
		before = p.census.Next(v.Old)
	}
	if v.New != nil {
		after = p.census.Next(v.New)
	}
	appendNumbers(v.Old != nil, before.Number, before.Fewest, before.Most)
	appendNumbers(v.New != nil, after.Number, after.Most)
	return append(strconv.AppendBool(line, after.WasUpdated), '\t')
}

func (s *Script) allPieces() iter.Seq[*piece] {
	return func(yield func(*piece) bool) {
		for _, st := range s.stages {
			for _, p := range slices.Concat(slices.Concat(st.waves...), st.fills) {
				if !yield(p) {
					return
				}
			}
		}
	}
}
