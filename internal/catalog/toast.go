package catalog

import (
	"github.com/pgsift/pgsift/internal/access/btree"
	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/access/toast"
	"github.com/pgsift/pgsift/internal/base/lasting"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/memctx"
)

// lazyToast opens a TOAST table on first use, so that its loss costs only the values in it.
type lazyToast struct {
	owner *Relation
	// remains is what is left of the table, if it is not whole.
	whole, remains lasting.Value[*toast.Table]
}

func (r *Relation) lazyToast() heap.Toast {
	if r.lone != nil {
		return r.lone
	}
	if r.toastOID == 0 {
		return nil
	}
	return &lazyToast{owner: r}
}

func (t *lazyToast) Fetch(value attr.Pointer, mem *memctx.Context) ([]byte, error) {
	table, err := t.open(&t.whole, (*Relation).openHeap)
	if err != nil {
		return nil, err
	}
	return table.Fetch(value, mem)
}

func (t *lazyToast) Recover(value attr.Pointer, owned func(heappage.Tuple) bool, mem *memctx.Context) ([]byte, error) {
	table, damage := t.open(&t.whole, (*Relation).openHeap)
	if damage != nil {
		var err error
		if table, err = t.open(&t.remains, (*Relation).remains); err != nil {
			return nil, damage
		}
	}
	whole, err := table.Recover(value, owned, mem)
	if whole == nil && err == nil {
		err = damage
	}
	return whole, err
}

func (t *lazyToast) open(kept *lasting.Value[*toast.Table], open func(*Relation) (*source.Relation, error)) (*toast.Table, error) {
	return kept.Get(func() (*toast.Table, error) {
		relation, err := t.owner.Toast()
		if err != nil {
			return nil, err
		}
		pages, err := open(relation)
		return &toast.Table{OID: relation.OID, Pages: pages, Index: lasting.Func(relation.chunkIndex)}, err
	})
}

// chunkIndex returns the index of a TOAST table.
func (r *Relation) chunkIndex() (*btree.Index, error) {
	index, err := r.validChunkIndex()
	if err != nil {
		return nil, err
	}
	return index.BTree()
}

func (r *Relation) validChunkIndex() (*Index, error) {
	indexes, err := r.Indexes()
	if err != nil {
		return nil, err
	}
	// An interrupted REINDEX CONCURRENTLY leaves an invalid twin.
	for _, index := range indexes {
		if index.Valid && index.Method == BTreeMethod {
			return index, nil
		}
	}
	return nil, r.db.lacks(pgIndex, r.OID)
}
