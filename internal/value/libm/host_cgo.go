//go:build cgo

package libm

/*
#cgo LDFLAGS: -lm
#cgo nocallback apply
#cgo nocallback pow
#cgo nocallback atan2
#include <math.h>

static double apply(int function, double x) {
	static double (*const table[])(double) = {
		exp, log, log10, cbrt, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh, erf, erfc,
	};
	return table[function](x);
}
*/
import "C"

// Available reports whether this build has the library.
const Available = true

// Of returns the function's value at x.
func (f Function) Of(x float64) float64 { return float64(C.apply(C.int(f), C.double(x))) }

// Pow returns x to the power y.
func Pow(x, y float64) float64 { return float64(C.pow(C.double(x), C.double(y))) }

// Atan2 returns the angle of the point (x, y).
func Atan2(y, x float64) float64 { return float64(C.atan2(C.double(y), C.double(x))) }
