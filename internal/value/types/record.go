package types

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/value/collation"
)

// Field is one field of a composite type.
type Field struct {
	Name string
	// Type is nil for a dropped field, which keeps its place in stored values.
	Type      *Type
	Modifier  int32
	Collation OID
	Dropped   bool
	// Order is the collation under which the field compares: its own, or else the database's.
	Order *collation.Collation
	// Layout is what it takes to step over the field. NewRecord fills it in.
	Layout attr.Layout
	// Missing is the field's value in records that are older than it, or nil for NULL.
	Missing *Datum
}

// A record is a heap tuple whose first word is a varlena header. These offsets count from after that word.
const (
	recordTypeAt   = 4
	recordCountAt  = 14
	recordFlagsAt  = 16
	recordDataAt   = 18
	recordBitmapAt = 19

	recordCountMask = 0x7FF
	recordHasNulls  = 1
	// MaxFields is the most fields that a record can have.
	MaxFields = 1664
)

// recordReader walks a record's fields, dropped ones included. It allocates only to decompress one.
type recordReader struct {
	// element is the current field, which is NULL if it is dropped.
	element Element

	recordType    *Type
	present, data []byte
	// stored counts the fields that the type had when the record was made.
	stored    int
	index, at int
	err       error
}

func (r *recordReader) open(t *Type, record []byte) error {
	*r = recordReader{recordType: t}
	if t.Kind != Composite {
		r.err = t.unsupported()
		return r.err
	}
	if len(record) >= recordBitmapAt {
		r.stored = int(binary.LittleEndian.Uint16(record[recordCountAt:]) & recordCountMask)
		start, bitmapEnd := int(record[recordDataAt])-varlenaHeader, recordBitmapAt
		hasNulls := record[recordFlagsAt]&recordHasNulls != 0
		if hasNulls {
			bitmapEnd += (r.stored + 7) / 8
		}
		if bitmapEnd <= start && start <= len(record) {
			r.data = record[start:]
			if hasNulls {
				r.present = record[recordBitmapAt:bitmapEnd]
			}
			return nil
		}
	}
	r.err = t.damaged()
	return r.err
}

// next moves to the next field. When it returns false, check err.
func (r *recordReader) next() bool {
	if r.err != nil || r.index == len(r.recordType.Fields) {
		return false
	}
	index := r.index
	f := &r.recordType.Fields[index]
	r.index = index + 1
	r.element.Null, r.element.Word, r.element.Bytes = true, 0, nil
	if index >= r.stored && f.Missing != nil {
		r.element = Element{Datum: *f.Missing}
	}
	if index >= r.stored || r.present != nil && !attr.Present(r.present, index) {
		return true
	}
	start, end := f.Layout.Span(r.data, r.at)
	r.at = end
	if end > len(r.data) {
		r.err = r.recordType.damaged()
	} else if !f.Dropped {
		r.element.Null = false
		r.element.Datum, r.err = f.Type.loadNested(r.data[start:end:end])
	}
	return r.err == nil
}

// layout is how a value lies inside a record or a range. An untyped literal's has a header, as any text's.
func (t *Type) layout() attr.Layout {
	if size := t.storedSize(); size > 0 {
		return attr.Layout{Length: size, Align: max(t.Align, 1)}
	}
	return attr.Layout{Length: attr.Varlena, Align: max(t.Align, varlenaHeader)}
}

// loadNested is Load for a whole value inside another, where it may be compressed but is never external.
func (t *Type) loadNested(value []byte) (_ Datum, err error) {
	if t.storedSize() == 0 {
		var form attr.Form
		form, value = attr.Open(value)
		switch form {
		case attr.Compressed:
			if value, err = attr.DecompressOnHeap(value); err != nil {
				return Datum{}, err
			}
		case attr.External:
			return Datum{}, t.damaged()
		}
	}
	return t.Load(value)
}

// appendNested appends a value to a data area that begins at dst[data], after the padding that it needs.
func (t *Type) appendNested(dst []byte, data int, d Datum) []byte {
	used := len(dst) - data
	return t.appendStored(append(dst, make([]byte, t.layout().Aligned(used)-used)...), d)
}

// UnpackRecord appends an Element for each of t.Fields. They may point into stored, and a dropped one is NULL.
func (t *Type) UnpackRecord(stored []byte, fields []Element) ([]Element, error) {
	var r recordReader
	for _ = r.open(t, stored); r.next(); {
		fields = r.element.appendTo(fields)
	}
	return fields, r.err
}

// RecordField returns the value of t.Fields[index] in a record.
func (t *Type) RecordField(stored []byte, index int) (Element, error) {
	var r recordReader
	for _ = r.open(t, stored); r.next() && r.index <= index; {
	}
	return r.element, r.err
}

// AppendRecord appends a record, given an Element for each of t.Fields. Those of dropped ones are ignored.
func (t *Type) AppendRecord(dst []byte, fields []Element) ([]byte, error) {
	if t.Kind != Composite || len(fields) != len(t.Fields) {
		return dst, sqlstate.Errorf(sqlstate.InternalError, "%d values do not fit type %s", len(fields), t)
	}
	if len(fields) > MaxFields {
		return dst, sqlstate.Errorf(sqlstate.TooManyColumns, "a row can have at most %d fields", MaxFields)
	}
	start, dataOffset := len(dst), alignUp(varlenaHeader+recordBitmapAt+(len(fields)+7)/8, maxAlign)
	dst = append(dst, make([]byte, dataOffset-varlenaHeader)...)
	binary.LittleEndian.PutUint32(dst[start+recordTypeAt:], uint32(t.Base().OID))
	binary.LittleEndian.PutUint16(dst[start+recordCountAt:], uint16(len(fields)))
	dst[start+recordFlagsAt], dst[start+recordDataAt] = recordHasNulls, byte(dataOffset)
	data := len(dst)
	for i := range fields {
		value := &fields[i]
		if value.Null || t.Fields[i].Dropped {
			continue
		}
		dst[start+recordBitmapAt+i/8] |= 1 << (i % 8)
		dst = t.Fields[i].Type.appendNested(dst, data, value.Datum)
		if len(dst)-start > maxArrayBytes {
			return dst[:start], sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "row size exceeds the maximum allowed (%d)", maxArrayBytes)
		}
	}
	return dst, nil
}

// perField returns what of makes of each field, and leaves the entries of dropped ones empty.
func perField[T Printer | Comparer | Keyer](t *Type, of func(*Field) (T, error)) (all []T, err error) {
	all = make([]T, len(t.Fields))
	for i := range all {
		if f := &t.Fields[i]; !f.Dropped {
			if all[i], err = of(f); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

func (t *Type) recordComparer(*collation.Collation) (Comparer, error) {
	comparers, err := perField(t, func(f *Field) (Comparer, error) { return f.Type.Comparer(f.Order) })
	if err != nil {
		return nil, err
	}
	return func(a, b Datum) int {
		var left, right recordReader
		_, _ = left.open(t, a.Bytes), right.open(t, b.Bytes)
		for i := 0; left.next() && right.next(); i++ {
			if order := compareNested(comparers[i], &left.element, &right.element); order != 0 {
				return order
			}
		}
		if left.err != nil || right.err != nil {
			return compareBytes(a, b)
		}
		return 0
	}, nil
}

func (t *Type) recordKeyer(*collation.Collation) (Keyer, error) {
	keyers, err := perField(t, func(f *Field) (Keyer, error) { return f.Type.Keyer(f.Order) })
	if err != nil {
		return nil, err
	}
	return func(dst []byte, d Datum) []byte {
		var r recordReader
		key := binary.AppendUvarint(dst, 0)
		for _ = r.open(t, d.Bytes); r.next(); {
			if appendKey := keyers[r.index-1]; appendKey != nil {
				key = appendNestedKey(key, appendKey, r.element)
			}
		}
		if r.err != nil {
			return append(append(dst, damagedKey), d.Bytes...)
		}
		return key
	}, nil
}
