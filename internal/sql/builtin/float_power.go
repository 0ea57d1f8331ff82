package builtin

import (
	"math"
	"math/big"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	// powerPrecision, in bits, leaves the error of a computed power far below a float's last place.
	powerPrecision = 192
	// maxPowerExponent keeps a power within big.Float's range.
	maxPowerExponent = 1 << 20
	// certainError is in units of the last place. PostgreSQL calls the C library's pow,
	// which errs by up to 0.54, so a float this near to the true value is the one it returns.
	certainError = 0.45
)

// floatPower answers where the C library's result is certain, and otherwise refuses.
func floatPower(x, y float64) (float64, error) {
	switch {
	case math.IsNaN(x) || math.IsNaN(y):
		return math.Pow(x, y), nil
	case x == 0 && y < 0:
		return 0, sqlstate.Errorf(sqlstate.InvalidArgumentForPowerFunction, "zero raised to a negative power is undefined")
	case x < 0 && y != math.Floor(y):
		return 0, sqlstate.Errorf(sqlstate.InvalidArgumentForPowerFunction, "a negative number raised to a non-integer power yields a complex result")
	case infinite(x) || infinite(y) || x == 0 || y == 0 || y == 1 || math.Abs(x) == 1:
		return math.Pow(x, y), nil
	case y == 2 && x == math.Floor(x) && math.Abs(x) <= 1<<26:
		return x * x, nil
	}
	if 2*y == math.Floor(2*y) && math.Abs(y) <= maxPowerExponent {
		exact := precisePower(x, y)
		nearest, _ := exact.Float64()
		switch {
		case infinite(nearest):
			return 0, errFloatOverflow
		case nearest == 0:
			return 0, errFloatUnderflow
		}
		lastPlace := big.NewFloat(math.Abs(nearest - math.Nextafter(nearest, 0)))
		missed, _ := exact.Quo(exact.Sub(exact, big.NewFloat(nearest)), lastPlace).Float64()
		if math.Abs(missed) < certainError {
			return nearest, nil
		}
	}
	return 0, sqlstate.Unsupported("raising %g to the power %g", x, y).
		WithDetail("The last digit of the result depends on the server's C library.")
}

// precisePower takes a y that is a multiple of one half.
func precisePower(x, y float64) *big.Float {
	factor := new(big.Float).SetPrec(powerPrecision).SetFloat64(x)
	result := new(big.Float).SetPrec(powerPrecision).SetInt64(1)
	if y != math.Floor(y) {
		factor.Sqrt(factor)
		y *= 2
	}
	if y < 0 {
		factor.Quo(result, factor)
	}
	for n := int(math.Abs(y)); n > 0; n >>= 1 {
		if n&1 != 0 {
			result.Mul(result, factor)
		}
		factor.Mul(factor, factor)
	}
	return result
}
