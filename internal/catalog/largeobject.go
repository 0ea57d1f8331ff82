package catalog

import (
	"cmp"
	"sync"

	"github.com/pgsift/pgsift/internal/access/btree"
	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

const (
	// largeObjectPage is LOBLKSIZE.
	largeObjectPage      = 2048
	largeObjectPageIndex = 2683
	// The columns of pg_largeobject.
	pagenoColumn, dataColumn = 2, 3
)

// LargeObject reads one. It belongs to one goroutine at a time.
type LargeObject struct {
	Size int64

	oid   types.OID
	db    *Database
	table *heap.Table
	index *btree.Index
}

// LargeObject opens one, or fails if there is none with that OID.
func (d *Database) LargeObject(oid types.OID) (*LargeObject, error) {
	reader := Reader{DB: d}
	if reader.Find("pg_largeobject_metadata", "oid", oid) == nil {
		reader.Fail(sqlstate.Errorf(sqlstate.UndefinedObject, "large object %d does not exist", oid))
		return nil, reader.Err()
	}
	index, err := d.Index(largeObjectPageIndex)
	if err != nil {
		return nil, err
	} else if index == nil {
		return nil, d.lacks(pgIndex, largeObjectPageIndex)
	}
	o := &LargeObject{oid: oid, db: d}
	if o.table, err = index.Table.Heap(); err != nil {
		return nil, err
	}
	if o.index, err = index.BTree(); err != nil {
		return nil, err
	}
	return o, o.eachPage(btree.Search{Backward: true}, func(start int64, data []byte) bool {
		o.Size = start + int64(len(data))
		return false
	})
}

// eachPage visits those that a search on the page's number finds, for as long as visit returns true.
func (o *LargeObject) eachPage(search btree.Search, visit func(start int64, data []byte) bool) error {
	search.Keys = append([]keyset.Set{keyset.Point(types.Datum{Word: int64(o.oid)})}, search.Keys...)
	var scan btree.Scan
	if err := scan.Start(o.index, search); err != nil {
		return err
	}
	mem := o.db.cluster.pool.NewContext("large object", memctx.Bump)
	defer mem.Delete()
	rows := largeObjectRows.Get().(*pageReader)
	defer largeObjectRows.Put(rows)
	rows.Open(o.db.cluster.Log)
	rows.UseTable(o.table)
	for !scan.Done() {
		places, err := scan.Next()
		if err != nil {
			return err
		}
		for _, place := range places {
			rows.found.Count = 0
			if err := rows.FetchRow(&rows.found, place); err != nil {
				return err
			} else if rows.found.Count == 0 {
				continue
			}
			mem.Reset()
			number, err := o.table.Value(rows.found.At(0), pagenoColumn, mem)
			data, dataErr := o.table.Value(rows.found.At(0), dataColumn, mem)
			if err := cmp.Or(err, dataErr); err != nil || len(data.Bytes) > largeObjectPage {
				return o.table.Pages.Damage(place.Block(), cmp.Or(err, error(sqlstate.Corrupt("a page of large object %d is too long", o.oid))))
			}
			if !visit(number.Word*largeObjectPage, data.Bytes) {
				return nil
			}
		}
	}
	return nil
}

type pageReader struct {
	heap.Reader
	found heap.Tuples
}

// largeObjectRows spares each of a client's many small reads the room for a batch.
var largeObjectRows = sync.Pool{New: func() any { return new(pageReader) }}

// ReadAt fills a buffer from an offset. A page that was never written reads as zeros.
func (o *LargeObject) ReadAt(into []byte, offset int64) error {
	clear(into)
	if len(into) == 0 {
		return nil
	}
	end := offset + int64(len(into))
	pages := keyset.Range{
		Low:  keyset.Edge{Side: keyset.Below, Value: types.Datum{Word: offset / largeObjectPage}},
		High: keyset.Edge{Side: keyset.Above, Value: types.Datum{Word: (end - 1) / largeObjectPage}},
	}
	return o.eachPage(btree.Search{Keys: []keyset.Set{{Ranges: []keyset.Range{pages}}}}, func(start int64, data []byte) bool {
		if skipped := max(offset-start, 0); start < end && skipped < int64(len(data)) {
			copy(into[start+skipped-offset:], data[skipped:])
		}
		return true
	})
}
