package undo

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strconv"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/sql/copyout"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

const (
	null = `\N`
	// unwritable starts a field that stands for a value which has no text in its column's type. COPY's escapes never do.
	// Such a value matters only if the script must carry it.
	unwritable = `\?`
)

// printer appends a field and a line end.
type printer func(dst []byte, column []*batch.Vector, row uint16) ([]byte, error)

// projection prints the rows of one version of a table in a layout.
type projection struct {
	// For each field: the position of its vector, or -1 if it needs none, and how it is printed.
	vectors  []int
	printers []printer
	// ends has where each field of old ends.
	old, new []byte
	ends     []int
}

func (st *stage) project(o *origin, l *layout) (*projection, error) {
	p := &projection{ends: make([]int, len(l.fields))}
	for _, f := range l.fields {
		source := o.counterpart(f.Name)
		vector, print, err := -1, printer(nil), error(nil)
		if source == nil {
			print, err = st.printFiller(o, f)
		} else {
			vector = source.Number - 1
			print, err = st.printColumn(o, source, f)
		}
		if err != nil {
			return nil, err
		}
		p.vectors, p.printers = append(p.vectors, vector), append(p.printers, print)
	}
	return p, nil
}

func isWritable(t *types.Type) bool {
	for part := range t.Parts() {
		if part.Kind == types.Opaque || part.Kind == types.Unsupported {
			return false
		}
	}
	return true
}

func printUnwritable(dst []byte, column []*batch.Vector, row uint16) ([]byte, error) {
	switch v := column[0]; {
	case v.IsNull(row):
		dst = append(dst, null...)
	case v.Bytes != nil:
		dst = hex.AppendEncode(append(dst, unwritable...), v.Bytes[row])
	default:
		dst = strconv.AppendInt(append(dst, unwritable...), v.Words[row], 10)
	}
	return append(dst, '\n'), nil
}

func (st *stage) printType(t *types.Type, db *catalog.Database) (printer, error) {
	if !isWritable(t) {
		return printUnwritable, nil
	}
	options := copyout.Defaults(copyout.Text)
	options.Encoding = db.Codec()
	encoder, err := copyout.New(options, nil, []*types.Type{t}, st.schema.styleOf(db))
	if err != nil {
		return nil, err
	}
	return encoder.AppendRow, nil
}

// printValue returns what prints single values of a field's type.
func (st *stage) printValue(f field) (func(dst []byte, value types.Element) ([]byte, error), error) {
	vector, err := batch.NewShortVector(st.mem, f.Type.Kind, 1)
	if err != nil {
		return nil, err
	}
	print, err := st.printType(f.Type, st.schema.db)
	column := []*batch.Vector{vector}
	return func(dst []byte, value types.Element) ([]byte, error) {
		vector.Replace(0, value)
		return print(dst, column, 0)
	}, err
}

func (st *stage) printFiller(o *origin, f field) (printer, error) {
	value, isKnown, err := o.filler(f.Name)
	if err != nil {
		return nil, err
	}
	print, err := st.printValue(f)
	if err != nil {
		return nil, err
	}
	value.Null = value.Null || !isKnown
	text, err := print(nil, value)
	return func(dst []byte, _ []*batch.Vector, _ uint16) ([]byte, error) { return append(dst, text...), nil }, err
}

// printColumn reads a value of another type as the field's, by its text, so that equal values have one spelling.
func (st *stage) printColumn(o *origin, source *catalog.Column, f field) (printer, error) {
	then := o.then.Database()
	if source.Type.OID == f.Type.OID && source.Modifier == f.Modifier || !isWritable(source.Type) {
		return st.printType(source.Type, then)
	}
	if !st.retyped[o.then.OID] {
		st.note(fmt.Sprintf("column %s of %s has another type now: its old values are converted by their text, without any USING clause",
			types.QuoteIdentifier(f.Name), o.now.relation.QualifiedName()))
	}
	style := st.schema.styleOf(then)
	if err := style.Datetime.SetTimeZone(st.schema.zone); err != nil {
		return nil, err
	}
	printOld, err := source.Type.Printer(style)
	if err != nil {
		return nil, err
	}
	printNew, err := st.printValue(f)
	var text []byte
	return func(dst []byte, column []*batch.Vector, row uint16) (_ []byte, err error) {
		value := column[0].Element(row)
		if value.Null {
			return printNew(dst, value)
		}
		if text, err = printOld(text[:0], value.Datum); err != nil {
			return nil, err
		}
		if value.Datum, err = f.Type.Parse(string(text), f.Modifier, style); err == nil {
			return printNew(dst, value)
		}
		if sqlstate.Is(err, sqlstate.OutOfMemory) {
			return nil, err
		}
		return printUnwritable(dst, column, row)
	}, err
}

// rows returns a change's two versions, which live until the next call. One that it lacks is nil.
func (p *projection) rows(b *changes.Batch, row uint16, operation changes.Operation) (oldRow, newRow []byte, err error) {
	if operation != changes.Insert {
		p.old = p.old[:0]
		for i := range p.printers {
			if p.old, err = p.appendField(p.old, i, b.Old, row); err != nil {
				return nil, nil, err
			}
			p.ends[i] = len(p.old)
		}
		oldRow = withoutLastTab(p.old)
	}
	if operation == changes.Delete {
		return oldRow, nil, nil
	}
	p.new = p.new[:0]
	for i, start := 0, 0; i < len(p.printers); i, start = i+1, p.ends[i] {
		v := p.vectors[i]
		if operation == changes.Update && (v < 0 || b.Old[v].Element(row).Identical(b.New[v].Element(row))) {
			p.new = append(p.new, p.old[start:p.ends[i]]...)
		} else if p.new, err = p.appendField(p.new, i, b.New, row); err != nil {
			return nil, nil, err
		}
	}
	return oldRow, withoutLastTab(p.new), nil
}

func (p *projection) appendField(dst []byte, i int, vectors []*batch.Vector, row uint16) ([]byte, error) {
	var column []*batch.Vector
	if v := p.vectors[i]; v >= 0 {
		column = vectors[v : v+1]
	}
	dst, err := p.printers[i](dst, column, row)
	if err == nil {
		dst[len(dst)-1] = '\t'
	}
	return dst, err
}

// withoutLastTab never returns nil, even for a row without fields.
func withoutLastTab(row []byte) []byte {
	if len(row) == 0 {
		return []byte{}
	}
	return row[:len(row)-1]
}

// splitRow puts a row's fields into a slice that has their number.
func splitRow(fields [][]byte, row []byte) {
	for i := range fields {
		end := bytes.IndexByte(row, '\t')
		if end < 0 {
			fields[i] = row
			return
		}
		fields[i], row = row[:end], row[end+1:]
	}
}
