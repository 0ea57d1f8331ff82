package verify

import (
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// rowReader steps through tuples, and proves each value.
type rowReader struct {
	heap    *heap.Table
	mem     *memctx.Context
	columns []columnReader
	// tuple is the one last read. stored has its values without their headers, with nil for NULL, as far as it has any.
	tuple        heappage.Tuple
	stored       [][]byte
	hasDetoasted bool
	printed      []byte
}

type columnReader struct {
	attr.Layout
	// check is nil if any bytes of the right length will do.
	check     func(stored []byte) error
	isDropped bool
}

func (r *rowReader) open(t *table, mem *memctx.Context) {
	r.heap, r.mem = t.heap, mem
	for _, c := range t.heap.Columns {
		column := columnReader{Layout: c.Layout, isDropped: c.Type == nil}
		if c.Type != nil {
			column.check = r.checkOf(t, c.Type)
		}
		r.columns = append(r.columns, column)
	}
	r.stored = make([][]byte, 0, len(r.columns)+ownLines)
}

func (r *rowReader) checkOf(t *table, typ *types.Type) func([]byte) error {
	// Shared catalogs have text in any encoding, and pg_statistic has values of types that are gone.
	isUsers := !catalog.IsBuiltin(t.OID)
	load := func(stored []byte) error {
		_, err := typ.Load(stored)
		return err
	}
	switch kind := typ.Kind; {
	case kind == types.Unsupported || typ.Pseudo || kind.InWord() && kind != types.Enum:
		return nil
	case (kind == types.Text || kind == types.Bpchar) && isUsers && t.db.Codec().IsUTF8():
		return func(stored []byte) error {
			if !utf8.Valid(stored) {
				return sqlstate.Corrupt("its text is not UTF-8")
			}
			return nil
		}
	case kind == types.JSONB:
		return func(stored []byte) error {
			root, err := jsonb.Root(stored)
			if err != nil {
				return err
			}
			return root.CheckAll()
		}
	case kind == types.Array && !isNested(typ.Element):
		return r.checkOfElements(typ)
	case !isUsers || t.refusal != nil || !isNested(typ):
		return load
	}
	// Only what reads a nested value checks its inside.
	printer, err := typ.Printer(t.env.Style)
	if err != nil {
		return load
	}
	return func(stored []byte) error {
		value, err := typ.Load(stored)
		if err == nil {
			r.printed, err = printer(r.printed[:0], value)
		}
		if !sqlstate.Is(err, sqlstate.DataCorrupted) {
			return nil
		}
		return err
	}
}

func isNested(t *types.Type) bool {
	return t.Element != nil || t.Fields != nil || t.Bounds != nil || t.Kind == types.JSONB
}

func (*rowReader) checkOfElements(typ *types.Type) func([]byte) error {
	array := &make([]types.ArrayReader, 3)[1] // Its neighbours keep another worker's away.
	return func(stored []byte) error {
		if err := array.Open(typ, stored); err != nil {
			return err
		}
		return array.CheckRest()
	}
}

// read steps through a committed tuple. Only a live one's values are checked: a dead one's may have been reclaimed.
func (r *rowReader) read(t heappage.Tuple, isLive bool) (err error) {
	count := t.Attributes()
	if count > len(r.columns) {
		return sqlstate.Corrupt("it has %d values, but the table has %d columns", count, len(r.columns))
	}
	r.tuple, r.stored, r.hasDetoasted = t, r.stored[:count], false
	bitmap, _ := t.NullBitmap() // The header has been checked.
	end := t.DataOffset()
	for i := range r.stored {
		if bitmap != nil && !attr.Present(bitmap, i) {
			r.stored[i] = nil
			continue
		}
		c := &r.columns[i]
		var start int
		start, end = c.Span(t, end)
		if end > len(t) {
			return r.inColumn(i, sqlstate.Corrupt("it runs past the end of the tuple"))
		}
		value := []byte(t[start:end])
		if c.Length == attr.Varlena {
			if value, err = r.unpack(value, isLive && !c.isDropped); err != nil {
				return r.inColumn(i, err)
			}
		}
		r.stored[i] = value
		if isLive && c.check != nil {
			if err := c.check(value); err != nil {
				return r.inColumn(i, err)
			}
		}
	}
	return nil
}

func (r *rowReader) unpack(varlena []byte, isWanted bool) ([]byte, error) {
	form, body := attr.Open(varlena)
	if form == attr.Plain {
		return body, nil
	}
	if form == attr.External && r.tuple.Infomask()&heappage.HasExternal == 0 {
		return nil, sqlstate.Corrupt("it is out of line, but the tuple's header says that none is")
	}
	if !isWanted {
		return nil, nil
	}
	r.hasDetoasted = true
	return heap.Detoast(form, body, r.heap.Toast, r.mem)
}

func (r *rowReader) inColumn(i int, err error) error {
	if e := sqlstate.From(err); e.Code == sqlstate.DataCorrupted {
		return sqlstate.Corrupt("column %s: %v", types.QuoteIdentifier(r.heap.Columns[i].Name), err)
	}
	return err
}

// load reads a column of the last tuple, by its number. Its type must be one that pgsift reads.
func (r *rowReader) load(number int, into *types.Element) (err error) {
	c := &r.heap.Columns[number-1]
	into.Null = false
	switch {
	case number > len(r.stored) && c.Missing != nil:
		into.Datum = *c.Missing
	case number > len(r.stored) || r.stored[number-1] == nil:
		into.Null = true
	case c.Type.Kind == types.Array || c.Type.Kind == types.JSONB:
		into.Word, into.Bytes = 0, r.stored[number-1] // To read the tuple has checked it.
	default:
		into.Datum, err = c.Type.Load(r.stored[number-1])
	}
	return err
}
