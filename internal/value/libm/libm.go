// Package libm calls the host's C mathematics library. PostgreSQL does so too, and
// the last digit of these functions differs from one library to another, Go's included.
package libm

// Function is a function of one float.
type Function int

// These are in the order of the table in host_cgo.go.
const (
	Exp Function = iota
	Ln
	Log10
	Cbrt
	Sin
	Cos
	Tan
	Asin
	Acos
	Atan
	Sinh
	Cosh
	Tanh
	Asinh
	Acosh
	Atanh
	Erf
	Erfc
)
