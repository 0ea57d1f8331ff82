package tidstore

import (
	"iter"

	"github.com/pgsift/pgsift/internal/radixtree"
	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
)

// minBatch is enough TIDs to hide the cost of a yield.
const minBatch = 512

// Store is a finished set of TIDs. It is safe for many goroutines. Once the
// context that its Builder was given is reset or deleted, it reads as empty.
type Store struct {
	mem  *memctx.Context
	tree *radixtree.Tree
}

// Bytes returns all the memory that the store has taken from its context.
func (s *Store) Bytes() int64 { return s.mem.Bytes() }

// Batches yields all the TIDs in order. A block is never split between batches.
// Each batch lives until the next.
func (s *Store) Batches() iter.Seq[[]tid.TID] {
	return func(yield func([]tid.TID) bool) {
		var batch []tid.TID
		for key, value := range s.tree.All() {
			batch = appendGroup(batch, key, value)
			if len(batch) >= minBatch {
				if !yield(batch) {
					return
				}
				batch = batch[:0]
			}
		}
		if len(batch) > 0 {
			yield(batch)
		}
	}
}
