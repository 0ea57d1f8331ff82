package numeric

import (
	"math"
	"strconv"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// FromFloat converts a float of 32 or 64 bits. As in PostgreSQL, only the
// digits that every such float preserves are kept: 6 or 15.
func FromFloat(f float64, bitSize int) (Number, error) {
	digits := 15
	if bitSize == 32 {
		digits = 6
	}
	return parse(strconv.FormatFloat(f, 'g', digits, 64), false)
}

// Int64 rounds n to an integer. It fails if that is no int64.
func (n Number) Int64() (int64, bool) {
	v, _, ok := n.Round(0).Parts()
	return v, ok
}

// Float returns the float of 32 or 64 bits that is nearest to a stored value. It
// fails if that would turn a finite value into infinity, or any other into zero.
func Float(stored []byte, bitSize int) (float64, error) {
	n := Load(stored)
	// Both operands are exact, so the quotient is rounded once.
	if v, scale, ok := n.Parts(); ok && bitSize == 64 && magnitude(v) <= 1<<53 && scale <= narrowDigits {
		return float64(v) / float64(powersOfTen[scale].low), nil
	}
	text := string(AppendText(nil, stored))
	f, err := strconv.ParseFloat(text, bitSize)
	if err == nil && (f != 0 || n.Sign() == 0) {
		return f, nil
	}
	name := "double precision"
	if bitSize == 32 {
		name = "real"
	}
	return math.NaN(), sqlstate.Errorf(sqlstate.NumericValueOutOfRange, `"%s" is out of range for type %s`, text, name)
}
