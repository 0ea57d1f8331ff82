package types

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/tid"
)

// nameSize is the stored size of a name, which ends with at least one zero byte.
const nameSize = 64

// storedSizes is 0 for the kinds that have no fixed size.
var storedSizes = [kindCount]int{
	Bool: 1, Char: 1, Int2: 2, TID: 6,
	Int4: 4, ObjectID: 4, RegName: 4, XID: 4, Float4: 4, Date: 4, Enum: 4,
	Int8: 8, Float8: 8, Time: 8, Timestamp: 8, TimestampTZ: 8,
	UUID: 16, Interval: 16, Name: nameSize,
	Money: 8, LSN: 8, FullXID: 8, Void: 4, TimeTZ: 12, MAC: 6, MAC8: 8,
	Point: 16, Line: 24, Circle: 24, Segment: 32, Box: 32,
}

// storedSize is 0 for a varlena.
func (t *Type) storedSize() int {
	if t.Kind == ACLItem || t.Kind == Opaque {
		return max(t.Length, 0)
	}
	return storedSizes[t.Kind]
}

// Load returns the value held in a fixed-length type's bytes, or in a varlena's
// detoasted payload. The result points into stored. Of a value that nests others,
// such as an array, it may check only the header: the rest is checked by whatever reads it.
func (t *Type) Load(stored []byte) (Datum, error) {
	// B-tree indexes store a name without its padding.
	if size := t.storedSize(); size != 0 && len(stored) != size && t.Kind != Name {
		return Datum{}, sqlstate.Corrupt("value of type %s has %d bytes instead of %d", t.SQLName(NoModifier), len(stored), size)
	}
	le := binary.LittleEndian
	var err error
	switch t.Kind {
	case Bool:
		return BoolDatum(stored[0] != 0), nil
	case Char:
		return Datum{Word: int64(stored[0])}, nil
	case Int2:
		return Datum{Word: int64(int16(le.Uint16(stored)))}, nil
	case Int4, Date:
		return Datum{Word: int64(int32(le.Uint32(stored)))}, nil
	case ObjectID, RegName, XID:
		return Datum{Word: int64(le.Uint32(stored))}, nil
	case Int8, Float8, Time, Timestamp, TimestampTZ, Money:
		return Datum{Word: int64(le.Uint64(stored))}, nil
	case LSN, FullXID:
		return unsignedDatum(le.Uint64(stored)), nil
	case Void:
		return Datum{}, nil
	case Float4:
		return FloatDatum(float64(math.Float32frombits(le.Uint32(stored)))), nil
	case TID:
		block := uint32(le.Uint16(stored))<<16 | uint32(le.Uint16(stored[2:]))
		return Datum{Word: int64(tid.New(block, le.Uint16(stored[4:])))}, nil
	case Enum:
		return t.Labels.load(OID(le.Uint32(stored)))
	case Name:
		stored, _, _ = bytes.Cut(stored, []byte{0})
		if len(stored) >= nameSize {
			err = sqlstate.Corrupt("value of type name has no end")
		}
	case Numeric:
		err = numeric.Check(stored)
	case JSONB:
		_, err = jsonb.Root(stored)
	case Array:
		var reader ArrayReader
		err = reader.Open(t, stored)
	case Unsupported:
		err = t.unsupported()
	default:
		if sound := forms[t.Kind].sound; sound != nil && !sound(t, stored) {
			err = t.damaged()
		}
	}
	return Datum{Bytes: stored}, err
}

func (t *Type) damaged() error {
	return sqlstate.Corrupt("value of type %s is damaged", t.SQLName(NoModifier))
}

// appendStored is the inverse of Load, except that it writes a varlena's header too.
func (t *Type) appendStored(dst []byte, d Datum) []byte {
	le := binary.LittleEndian
	size, word := t.storedSize(), uint64(d.Word)
	switch {
	case size == 0:
		return append(le.AppendUint32(dst, uint32(varlenaHeader+len(d.Bytes))<<2), d.Bytes...)
	case !t.Kind.InWord():
		return append(append(dst, d.Bytes...), make([]byte, max(0, size-len(d.Bytes)))...)
	case t.Kind == Float4:
		word = uint64(math.Float32bits(float32(d.Float())))
	case t.Kind == LSN, t.Kind == FullXID:
		word = d.unsigned()
	case t.Kind == Enum:
		word = uint64(t.Labels.sorted[d.Word].OID)
	case t.Kind == TID:
		id := tid.TID(word)
		word = uint64(id.Block()>>16) | uint64(id.Block()&math.MaxUint16)<<16 | uint64(id.Offset())<<32
	}
	return le.AppendUint64(dst, word)[:len(dst)+size]
}
