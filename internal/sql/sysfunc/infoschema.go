package sysfunc

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/types"
)

// A modifier of a string or a numeric is 4 more than what it declares, and some modifiers are two halves.
const (
	modifierBias = 4
	halfMask     = 0xFFFF
)

// ofType adapts a function of a type and its modifier.
func ofType(f func(t types.OID, modifier int64) value) scalar {
	return func(c *call) value { return f(c.oid(0), c.args[1].Word) }
}

func (r *registry) addInformationSchema() {
	r.add(ofType(maxLength), "_pg_char_max_length(oid,int4)")
	r.add(octetLength, "_pg_char_octet_length(oid,int4)")
	r.add(ofType(numericPrecision), "_pg_numeric_precision(oid,int4)")
	r.add(ofType(numericRadix), "_pg_numeric_precision_radix(oid,int4)")
	r.add(ofType(numericScale), "_pg_numeric_scale(oid,int4)")
	r.add(ofType(datetimePrecision), "_pg_datetime_precision(oid,int4)")
	r.add(intervalFields, "_pg_interval_type(oid,int4)")
	r.add(func(c *call) value { return c.beneathDomain("atttypid", "typbasetype") }, "_pg_truetypid(pg_attribute,pg_type)")
	r.add(func(c *call) value { return c.beneathDomain("atttypmod", "typtypmod") }, "_pg_truetypmod(pg_attribute,pg_type)")
	r.add(indexPosition, "_pg_index_position(oid,int2)")
	r.add(nameWithOID, "nameconcatoid(name,oid)")
	r.sets["_pg_expandarray(anyarray)"] = expandArray
}

func maxLength(t types.OID, modifier int64) value {
	switch {
	case modifier == -1:
	case t == types.BpcharOID || t == types.VarcharOID:
		return number(modifier - modifierBias)
	case t == types.BitOID || t == types.VarbitOID:
		return number(modifier)
	}
	return null
}

func octetLength(c *call) value {
	t, modifier := c.oid(0), c.args[1].Word
	switch {
	case t != types.TextOID && t != types.BpcharOID && t != types.VarcharOID:
		return null
	case modifier == -1:
		return number(1 << 30)
	}
	length := maxLength(t, modifier)
	length.Word *= int64(c.DB.Codec().MaxLength())
	if length.Word != int64(int32(length.Word)) {
		return c.fail(sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "integer out of range"))
	}
	return length
}

// binaryDigits has the precision of the binary number types.
var binaryDigits = map[types.OID]int{types.Int2OID: 16, types.Int4OID: 32, types.Int8OID: 64, types.Float4OID: 24, types.Float8OID: 53}

func numericPrecision(t types.OID, modifier int64) value {
	if t == types.NumericOID && modifier != -1 {
		return number((modifier - modifierBias) >> 16 & halfMask)
	}
	return value{Datum: number(binaryDigits[t]).Datum, Null: binaryDigits[t] == 0}
}

func numericRadix(t types.OID, _ int64) value {
	switch {
	case t == types.NumericOID:
		return number(10)
	case binaryDigits[t] != 0:
		return number(2)
	}
	return null
}

func numericScale(t types.OID, modifier int64) value {
	switch {
	case t == types.Int2OID || t == types.Int4OID || t == types.Int8OID:
		return number(0)
	case t == types.NumericOID && modifier != -1:
		return number((modifier - modifierBias) & halfMask)
	}
	return null
}

func datetimePrecision(t types.OID, modifier int64) value {
	const microseconds = 6
	switch {
	case t == types.DateOID:
		return number(0)
	case !slices.Contains([]types.OID{types.TimeOID, types.TimeTZOID, types.TimestampOID, types.TimestampTZOID, types.IntervalOID}, t):
		return null
	case modifier < 0 || t == types.IntervalOID && modifier&halfMask == halfMask:
		return number(microseconds)
	case t == types.IntervalOID:
		return number(modifier & halfMask)
	}
	return number(modifier)
}

func intervalFields(c *call) value {
	if c.oid(0) != types.IntervalOID {
		return null
	}
	_, fields, _ := strings.Cut(string(formatType(c).Bytes), " ")
	return optionalText(strings.ToUpper(fields))
}

// field returns a field of an argument that is a catalog's row.
func (c *call) field(arg int, name string) value {
	row := c.site.Args[arg]
	fields, err := row.UnpackRecord(c.args[arg].Bytes, nil)
	at := slices.IndexFunc(row.Fields, func(f types.Field) bool { return f.Name == name })
	if err != nil || at < 0 {
		return c.fail(err)
	}
	return fields[at]
}

// beneathDomain returns a field of a column's row or, if its type is a domain, one of that type's row.
func (c *call) beneathDomain(ofColumn, ofDomain string) value {
	if c.field(1, "typtype").Word == 'd' {
		return c.field(1, ofDomain)
	}
	return c.field(0, ofColumn)
}

func indexPosition(c *call) value {
	if index := c.FindIndexForm(c.oid(0)); index != nil {
		if at := slices.Index(index.Vector("indkey", 2), uint32(c.args[1].Word)); at >= 0 {
			return number(at + 1)
		}
	}
	return null
}

func nameWithOID(c *call) value {
	const maxName = 63
	suffix := "_" + strconv.FormatUint(uint64(c.oid(1)), 10)
	return text(string(c.DB.Codec().Clip(c.args[0].Bytes, maxName-len(suffix))) + suffix)
}

func expandArray(c *call) (rows [][]value) {
	dimensions, elements := c.elements(0)
	if len(dimensions) > 1 {
		c.Fail(sqlstate.Unsupported("_pg_expandarray of an array with several dimensions"))
	}
	for i, element := range elements {
		// The argument's bytes last only until the next call, and a batch may hold the rows of several.
		element.Bytes = slices.Clone(element.Bytes)
		rows = append(rows, []value{element, number(i + 1)})
	}
	return rows
}
