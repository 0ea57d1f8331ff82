package types

import "math"

// Datum is one value that is not NULL. Its Kind says which field holds it.
// Bytes is never written through: it may point into a mapped file.
type Datum struct {
	Word  int64
	Bytes []byte
}

// FloatDatum returns the Datum of a Float4 or Float8.
func FloatDatum(f float64) Datum { return Datum{Word: int64(math.Float64bits(f))} }

// BoolDatum returns the Datum of a Bool.
func BoolDatum(b bool) Datum {
	if b {
		return Datum{Word: 1}
	}
	return Datum{}
}

// Float returns the value of a Float4 or Float8.
func (d Datum) Float() float64 { return math.Float64frombits(uint64(d.Word)) }

// unsignedDatum returns the Datum of an LSN or a FullXID. Its top bit is flipped, so that words sort as values do.
func unsignedDatum(u uint64) Datum { return Datum{Word: int64(u) ^ math.MinInt64} }

// unsigned returns the value of an LSN or a FullXID.
func (d Datum) unsigned() uint64 { return uint64(d.Word ^ math.MinInt64) }
