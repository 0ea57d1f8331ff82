//go:build !cgo

package libm

import "math"

// Available reports whether this build has the library. Without it, every result is NaN.
const Available = false

// Of returns the function's value at x.
func (Function) Of(float64) float64 { return math.NaN() }

// Pow returns x to the power y.
func Pow(_, _ float64) float64 { return math.NaN() }

// Atan2 returns the angle of the point (x, y).
func Atan2(_, _ float64) float64 { return math.NaN() }
