package numeric

import (
	"fmt"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Round rounds half away from zero, at a scale that may be negative.
func (n Number) Round(scale int) Number { return n.rescale(scale, halfAway) }

// Trunc cuts off the digits beyond a scale that may be negative.
func (n Number) Trunc(scale int) Number { return n.rescale(scale, towardZero) }

// Floor returns the greatest integer that is not above n.
func (n Number) Floor() Number {
	whole := n.Trunc(0)
	if n.class() == finite && n.Sub(whole).Sign() < 0 {
		return whole.Sub(Int(1))
	}
	return whole
}

// Ceil returns the least integer that is not below n.
func (n Number) Ceil() Number { return n.Neg().Floor().Neg() }

// TrimScale returns n without the zeros that end its fraction.
func (n Number) TrimScale() Number {
	if n.class() == finite && n.Sign() == 0 {
		return Number{}
	}
	var buffer [20]byte
	text, scale := n.magnitudeText(buffer[:0]), n.Scale()
	for last := len(text) - 1; scale > 0 && text[last] == '0'; last-- {
		scale--
	}
	return n.Trunc(scale)
}

func (n Number) rescale(scale int, mode rounding) Number {
	scale = min(max(scale, -maxIntegerDigits-1), maxScale)
	if n.class() != finite || scale == n.Scale() {
		return n
	}
	if cut := n.Scale() - scale; scale >= 0 && cut > 0 && cut <= narrowDigits && n.big == nil {
		return fromWide(n.small.rounded(powersOfTen[cut].low, mode), n.isNegative(), scale)
	}
	if scale >= 0 {
		return divide(n, Int(1), scale, mode)
	}
	unit := fromBig(bigPowerOfTen(-scale), 0)
	return divide(n, unit, 0, mode).MulExact(unit)
}

// A typmod is modifierOffset plus the precision, shifted, and an 11-bit signed scale.
const (
	modifierOffset    = 4
	precisionShift    = 16
	modifierScaleMask = 0x7FF
	modifierScaleSign = 0x400
	maxPrecision      = 1000
)

// Modifier returns the typmod of numeric(precision) or numeric(precision, scale).
func Modifier(args []int32) (int32, error) {
	if len(args) != 1 && len(args) != 2 {
		return 0, sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid NUMERIC type modifier")
	}
	precision, scale := args[0], int32(0)
	if len(args) == 2 {
		scale = args[1]
	}
	if precision < 1 || precision > maxPrecision {
		return 0, sqlstate.Errorf(sqlstate.InvalidParameterValue, "NUMERIC precision %d must be between 1 and %d", precision, maxPrecision)
	}
	if scale < -maxPrecision || scale > maxPrecision {
		return 0, sqlstate.Errorf(sqlstate.InvalidParameterValue, "NUMERIC scale %d must be between %d and %d", scale, -maxPrecision, maxPrecision)
	}
	return (precision<<precisionShift | scale&modifierScaleMask) + modifierOffset, nil
}

func splitModifier(typmod int32) (precision, scale int) {
	packed := int(typmod - modifierOffset)
	return packed >> precisionShift, (packed&modifierScaleMask ^ modifierScaleSign) - modifierScaleSign
}

// ModifierText returns a typmod as it follows the type's name, such as "(8,2)".
func ModifierText(typmod int32) string {
	if typmod < modifierOffset {
		return ""
	}
	precision, scale := splitModifier(typmod)
	return fmt.Sprintf("(%d,%d)", precision, scale)
}

// Fit rounds n to a typmod's scale, and fails if it then exceeds the precision.
func (n Number) Fit(typmod int32) (Number, error) {
	if typmod < modifierOffset || n.IsNaN() {
		return n, nil
	}
	precision, scale := splitModifier(typmod)
	n = n.Round(scale)
	if n.class() == finite && (n.Sign() == 0 || n.integerDigits() <= precision-scale) {
		return n, nil
	}
	overflow := sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "numeric field overflow")
	if n.class() != finite {
		return Number{}, overflow.WithDetail("A field with precision %d, scale %d cannot hold an infinite value.", precision, scale)
	}
	limit := "1"
	if precision != scale {
		limit = fmt.Sprintf("10^%d", precision-scale)
	}
	return Number{}, overflow.WithDetail("A field with precision %d, scale %d must round to an absolute value less than %s.", precision, scale, limit)
}
