package builtin

import (
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/libm"
)

var errFloatInput = sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "input is out of range")

// addFloatMath adds the functions that PostgreSQL takes from the C library, if this build has that.
func (r *registry) addFloatMath() {
	r.add("degrees(float8)", fn1(func(x float64) (float64, error) { return checkScaled(x, x/radiansPerDegree) }))
	r.add("radians(float8)", fn1(func(x float64) (float64, error) { return checkScaled(x, x*radiansPerDegree) }))
	if !libm.Available {
		return
	}
	add := func(f Function, names ...string) {
		for _, name := range names {
			r.add(name+"(float8)", f)
		}
	}
	add(fn1(floatExp), "exp", "dexp")
	add(floatLogarithm(libm.Ln), "ln", "dlog1")
	add(floatLogarithm(libm.Log10), "log", "log10", "dlog10")
	add(total1(libm.Cbrt.Of), "cbrt", "dcbrt")
	add(definedWithin(-math.MaxFloat64, math.MaxFloat64, func(x float64) float64 { return 1 / libm.Tan.Of(x) }), "cot")
	add(definedWithin(1, math.Inf(1), libm.Acosh.Of), "acosh")
	for name, f := range map[string]libm.Function{"sin": libm.Sin, "cos": libm.Cos, "tan": libm.Tan} {
		add(definedWithin(-math.MaxFloat64, math.MaxFloat64, f.Of), name)
	}
	for name, f := range map[string]libm.Function{"asin": libm.Asin, "acos": libm.Acos, "atanh": libm.Atanh} {
		add(definedWithin(-1, 1, f.Of), name)
	}
	for name, f := range map[string]libm.Function{
		"atan": libm.Atan, "sinh": libm.Sinh, "cosh": libm.Cosh, "tanh": libm.Tanh, "asinh": libm.Asinh, "erf": libm.Erf, "erfc": libm.Erfc,
	} {
		add(total1(f.Of), name)
	}
	r.addDegreeFunctions()
	r.add("atan2(float8,float8)", total2(libm.Atan2))
	for _, name := range [...]string{"dpow", "pow", "power"} {
		r.add(name+"(float8,float8)", fn2(floatPower))
	}
}

// checkScaled fails if a result is infinite or zero, and the value that it came from was neither.
func checkScaled(from, result float64) (float64, error) {
	switch {
	case infinite(from) || from == 0:
	case infinite(result):
		return 0, errFloatOverflow
	case result == 0:
		return 0, errFloatUnderflow
	}
	return result, nil
}

func definedWithin(low, high float64, f func(float64) float64) Function {
	return fn1(func(x float64) (float64, error) {
		if x < low || x > high {
			return 0, errFloatInput
		}
		return f(x), nil
	})
}

func floatExp(x float64) (float64, error) { return checkScaled(x, libm.Exp.Of(x)) }

func floatLogarithm(f libm.Function) Function {
	return fn1(func(x float64) (float64, error) {
		switch {
		case x == 0:
			return 0, sqlstate.Errorf(sqlstate.InvalidArgumentForLogarithm, "cannot take logarithm of zero")
		case x < 0:
			return 0, sqlstate.Errorf(sqlstate.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number")
		}
		return f.Of(x), nil
	})
}

func floatPower(x, y float64) (float64, error) {
	switch {
	case math.IsNaN(x) || math.IsNaN(y):
	case x == 0 && y < 0:
		return 0, sqlstate.Errorf(sqlstate.InvalidArgumentForPowerFunction, "zero raised to a negative power is undefined")
	case x < 0 && y != math.Floor(y):
		return 0, sqlstate.Errorf(sqlstate.InvalidArgumentForPowerFunction, "a negative number raised to a non-integer power yields a complex result")
	case !infinite(y):
		return checkScaled(x, libm.Pow(x, y))
	}
	return libm.Pow(x, y), nil
}
