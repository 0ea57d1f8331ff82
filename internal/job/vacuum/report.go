package vacuum

import (
	"cmp"
	"slices"
)

// Report is what VACUUM would find. Its JSON names are public.
type Report struct {
	Database string `json:"database"`
	NextXID  uint32 `json:"next_xid"`
	// Tables is in order of dead space, the most first.
	Tables []Table `json:"tables"`
	// Skipped counts the tables that are left out because their rows are kept elsewhere.
	Skipped int `json:"-"`
}

// Table is a table, whose own figures leave out those of its TOAST table.
type Table struct {
	Schema string `json:"schema"`
	Heap
	Toast *Heap `json:"toast"`
}

// Heap is the outcome for one heap and its indexes.
type Heap struct {
	Name  string `json:"name"`
	Pages int64  `json:"pages"`
	Bytes int64  `json:"bytes"`

	Live         int64 `json:"tuples_live"`
	Removable    int64 `json:"tuples_removable"`
	NotRemovable int64 `json:"tuples_dead_not_removable"`
	// InDoubt tuples were inserted by a prepared transaction.
	InDoubt int64 `json:"tuples_in_doubt"`

	// DeadItems are the line pointers that wait, after pruning, for their index entries to go.
	DeadItems     int64 `json:"dead_item_ids"`
	DeadItemPages int64 `json:"pages_with_dead_item_ids"`

	// FreedBytes is the tuples and line pointers that become reusable.
	FreedBytes        int64 `json:"bytes_freed"`
	NotRemovableBytes int64 `json:"bytes_dead_not_removable"`
	TruncatedPages    int64 `json:"pages_truncated"`
	// FullBytes estimates by how much VACUUM FULL would shrink the heap.
	FullBytes int64 `json:"bytes_freed_by_full"`
	// DeadShare has, for each equal part of the heap, the fraction of it that is dead.
	DeadShare []float64 `json:"dead_share_by_position"`

	IndexPasses int `json:"index_passes"`
	// UnfrozenAge is nil if every tuple is frozen.
	UnfrozenAge *int32   `json:"oldest_unfrozen_xid_age"`
	OldestXmin  uint32   `json:"oldest_xmin"`
	HeldBy      []string `json:"horizon_held_by"`

	Indexes []Index `json:"indexes"`
}

// Index is the outcome for one index. Its counts are nil if its kind is not read.
type Index struct {
	Name        string `json:"name"`
	Method      string `json:"method"`
	Bytes       int64  `json:"bytes"`
	Entries     *int64 `json:"entries"`
	DeadEntries *int64 `json:"dead_entries"`
}

// waste returns the dead bytes, and those that only a rewrite gives back.
func (t *Table) waste() (dead, full int64) {
	for _, h := range []*Heap{&t.Heap, t.Toast} {
		if h != nil {
			dead, full = dead+h.FreedBytes+h.NotRemovableBytes, full+h.FullBytes
		}
	}
	return dead, full
}

func sortWorstFirst(tables []Table) {
	slices.SortFunc(tables, func(a, b Table) int {
		aDead, aFull := a.waste()
		bDead, bFull := b.waste()
		return cmp.Or(cmp.Compare(bDead, aDead), cmp.Compare(bFull, aFull), cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name))
	})
}
