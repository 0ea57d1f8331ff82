package changes

import (
	"github.com/pgsift/pgsift/internal/access/toast"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/overlay"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// viewBytes is how much is fetched through one view before it is closed, and its rebuilt pages are freed.
const viewBytes = 32 << 20

// values reads the out-of-line values of a change, at the moment of the change. A value never changes, so any
// moment from its writing up to that one has it. The sources are tried from the cheapest on:
//
//  1. The chunks that the pass has just read. They have all of a new row's values.
//  2. The TOAST index, in a view that is opened again only if it lacks the value.
//  3. A scan of the TOAST table, in a view of its own. With only a later copy, VACUUM may have left the index no trace.
type values struct {
	past *overlay.Past
	// recent is two generations of values, the newer first. Each may take half of the budget.
	recent       [2]generation
	budget       int
	indexed      toastView
	scanned      toastView
	fetchedBytes int

	// fetched holds the values of one change.
	fetched  *memctx.Context
	pointers []attr.Pointer
}

type generation struct {
	mem    *memctx.Context
	values outOfLine
	bytes  int
}

// toastView is TOAST tables at one position in the WAL.
type toastView struct {
	src    source.Source
	at     walrecord.LSN
	tables map[source.Locator]*toast.Table
}

func newValues(past *overlay.Past, mem *memctx.Context, budget int) *values {
	v := &values{past: past, budget: budget, fetched: mem.NewChild("fetched values", memctx.Bump)}
	for i := range v.recent {
		v.recent[i] = generation{mem: mem.NewChild("recent values", memctx.General), values: outOfLine{}}
	}
	return v
}

func (v *values) close() {
	v.indexed.close()
	v.scanned.close()
}

// addChunk takes in a new row of a TOAST table. A value's chunks come in their order.
func (v *values) addChunk(table types.OID, tuple heappage.Tuple) error {
	value, number, data, ok := toast.DecodeChunk(tuple)
	if !ok {
		return nil // The other sources report it, if the value is needed.
	}
	id, g := valueID{uint32(table), value}, &v.recent[0]
	if number == 0 && g.bytes > v.budget/2 {
		v.recent[0], v.recent[1] = v.recent[1], v.recent[0]
		clear(g.values)
		g.mem.Reset()
		g.bytes = 0
	}
	stored, found := g.values[id]
	if !found && number > 0 {
		g = &v.recent[1]
		stored = g.values[id]
	}
	// A value that would take more than the budget is left to the index.
	if len(stored) != number*attr.ChunkSize || len(stored) > v.budget {
		return nil
	}
	extended, err := memctx.Extend(g.mem, stored, len(stored)+len(data))
	if err != nil {
		return err
	}
	copy(extended[len(stored):], data)
	g.values[id] = extended
	g.bytes += cap(extended) - cap(stored)
	return nil
}

// fetch gives a draft the values that its tuples point to. They live until the next call, or the next chunk.
// If some are lost, it still has the others.
func (v *values) fetch(d *draft, at walrecord.LSN) (err error) {
	d.values, v.pointers = d.values[:0], v.pointers[:0]
	for _, tuple := range [...]heappage.Tuple{d.old, d.new} {
		if tuple == nil {
			continue
		}
		if v.pointers, err = d.table.descriptor.AppendPointers(v.pointers, tuple); err != nil {
			return err
		}
	}
	if len(v.pointers) == 0 {
		return nil
	}
	v.fetched.Reset()
	for _, pointer := range v.pointers {
		id := valueID{pointer.Table, pointer.Value}
		if d.has(id) {
			continue
		}
		switch stored, failure := v.find(d.table, id, pointer, at); {
		case failure == nil:
			d.values = append(d.values, fetchedValue{id, stored})
		case isLoss(failure):
			err = failure
		default:
			return failure
		}
	}
	return err
}

var errValueGone = sqlstate.Corrupt("no page at hand has all of its chunks")

func (v *values) find(table *Table, id valueID, pointer attr.Pointer, at walrecord.LSN) (stored []byte, err error) {
	for i := range v.recent {
		if stored := v.recent[i].values[id]; len(stored) == pointer.StoredSize {
			return stored, nil
		}
	}
	v.fetchedBytes += pointer.StoredSize
	if v.fetchedBytes > viewBytes {
		v.indexed.close()
		v.fetchedBytes = 0
	}
	stored, err = v.byIndex(table, pointer, at)
	if !isLoss(err) {
		return stored, err
	}
	wasScanned := v.scanned.tables[table.toastFile] != nil
	if wasScanned {
		stored, err = v.byScan(table, pointer, at)
		if !isLoss(err) {
			return stored, err
		}
	}
	if v.indexed.at != at {
		v.indexed.close()
		stored, err = v.byIndex(table, pointer, at)
		if !isLoss(err) {
			return stored, err
		}
	}
	if wasScanned && !v.hasChangedSinceScan(table, at) {
		return nil, errValueGone
	}
	if v.hasChangedSinceScan(table, at) {
		v.scanned.close()
	}
	return v.byScan(table, pointer, at)
}

// hasChangedSinceScan reports whether a TOAST table may have gained values that the scan's view lacks.
func (v *values) hasChangedSinceScan(table *Table, at walrecord.LSN) bool {
	if v.scanned.src == nil {
		return false
	}
	for range v.past.Index.Fork(table.toastFile.WALFile(), walrecord.MainFork).Blocks(v.scanned.at, at) {
		return v.scanned.tables[table.toastFile] == nil || at-v.scanned.at > viewBytes
	}
	return false
}

func (v *values) byIndex(table *Table, pointer attr.Pointer, at walrecord.LSN) ([]byte, error) {
	chunks, err := v.indexed.open(v.past, table, at)
	if err != nil {
		return nil, err
	}
	return chunks.Fetch(pointer, v.fetched)
}

func (v *values) byScan(table *Table, pointer attr.Pointer, at walrecord.LSN) ([]byte, error) {
	chunks, err := v.scanned.open(v.past, table, at)
	if err != nil {
		return nil, err
	}
	stored, err := chunks.Recover(pointer, func(heappage.Tuple) bool { return true }, v.fetched)
	if stored == nil && err == nil {
		return nil, errValueGone
	}
	return stored, err
}

// open returns a table's TOAST table. If the view is closed, it is opened at the given position.
func (t *toastView) open(past *overlay.Past, table *Table, at walrecord.LSN) (*toast.Table, error) {
	if t.src == nil {
		src, err := past.At(at)
		if err != nil {
			return nil, err
		}
		*t = toastView{src: src, at: at, tables: map[source.Locator]*toast.Table{}}
	}
	if chunks := t.tables[table.toastFile]; chunks != nil {
		return chunks, nil
	}
	chunks, err := table.Relation.ToastIn(t.src)
	if err == nil {
		t.tables[table.toastFile] = chunks
	}
	return chunks, err
}

func (t *toastView) close() {
	if t.src != nil {
		_ = t.src.Close() // It only frees memory.
	}
	*t = toastView{}
}

// isLoss reports whether an error only says that some stored bytes cannot be had.
func isLoss(err error) bool { return err != nil && (overlay.IsOutOfReach(err) || source.IsDamage(err)) }
