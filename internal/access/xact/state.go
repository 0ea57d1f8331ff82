package xact

import (
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/slru"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/tid"
)

// State is how a version of a row ended, for a reader that wants dead ones too.
type State uint8

const (
	// Uncommitted was rolled back, or has no outcome.
	Uncommitted State = iota
	// Current is Live.
	Current
	// Deleted was removed by a committed DELETE.
	Deleted
	// Updated was replaced by a committed UPDATE, in this partition or another.
	Updated
	// Doubtful is Current by an assumption of salvage, or on a damaged page. Only package heap gives it.
	Doubtful
)

// State returns the state of the tuple that lies at a place.
func (j *Judge) State(t heappage.Tuple, at tid.TID) (State, error) {
	j.doubt = nil
	if inserter, err := j.inserterStatus(t); err != nil || inserter != slru.Committed {
		return Uncommitted, err
	}
	switch remover, err := j.remover(t); {
	case err != nil:
		return Uncommitted, err
	case remover == 0:
		return Current, nil
	case t.Next() == at:
		// A DELETE also undoes the link that a rolled-back UPDATE left.
		return Deleted, nil
	case j.doubt != nil:
		// The new version was never written, or was pruned as rolled back. An assumption must not cost the row.
		if next, isElsewhere := j.successor(t); !isElsewhere && (next == nil || next.Xmin() != remover) {
			return Current, nil
		}
	}
	return Updated, nil
}

// Owns reports whether a TOAST chunk that has the id of one of a row's values was
// written for that row. An id is free to be used again once its index entries are
// gone, so a dead row's may be another's by now. In doubt the answer is no.
func (j *Judge) Owns(row, chunk heappage.Tuple) bool {
	if chunk.Xmin() == row.Xmin() {
		return true
	}
	rowEnd, _ := j.remover(row) // A row that cannot be judged is not read.
	chunkEnd, err := j.remover(chunk)
	if inserter, insertErr := j.inserterStatus(chunk); err != nil || insertErr != nil || inserter != slru.Committed {
		return false
	}
	if rowEnd == 0 || chunkEnd == rowEnd {
		return chunkEnd == rowEnd
	}
	// What is left is a value that passed on to the row's next version. One that took
	// over the id was written after the row ended, and one that gave it up ended before the row began.
	later := transam.Precedes(rowEnd, chunk.Xmin()) && transam.Precedes(chunk.Xmin(), j.nextXID)
	earlier := chunkEnd != 0 && transam.Precedes(chunkEnd, row.Xmin()) && row.Infomask()&heappage.XminFrozen != heappage.XminFrozen
	return !later && !earlier
}
