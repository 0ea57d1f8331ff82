package builtin

import (
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/geometry"
)

// operandType says how the geometric functions see one SQL type.
type operandType[T any] struct {
	name string
	load func(v *batch.Vector, row uint16) T
	// One of these is set.
	word   func(T) int64
	append func(T, []byte) []byte
}

func figureType[T interface{ AppendStored([]byte) []byte }](name string, load func([]byte) T) operandType[T] {
	return operandType[T]{name: name, load: func(v *batch.Vector, row uint16) T { return load(v.Bytes[row]) }, append: T.AppendStored}
}

// operandTypes has an operandType for each Go type that a geometric function takes or gives.
var operandTypes = []any{
	figureType("point", geometry.LoadPoint), figureType("lseg", geometry.LoadSegment), figureType("line", geometry.LoadLine),
	figureType("box", geometry.LoadBox), figureType("circle", geometry.LoadCircle), figureType("path", geometry.LoadPath),
	figureType("polygon", geometry.LoadPolygon),
	operandType[float64]{name: "float8", load: func(v *batch.Vector, row uint16) float64 { return wordFloat(v.Words[row]) }, word: floatWord},
	operandType[int]{name: "int4", load: func(v *batch.Vector, row uint16) int { return int(v.Words[row]) }, word: func(n int) int64 { return int64(n) }},
	operandType[bool]{word: boolWord},
}

func operandOf[T any]() (found operandType[T]) {
	for _, candidate := range operandTypes {
		if t, is := candidate.(operandType[T]); is {
			found = t
		}
	}
	return found
}

// geometric1 adds a function of one figure under some names. Go's types give its signature.
func geometric1[A, R any](r *registry, f func(*geometry.Calc, A) R, names ...string) {
	a := operandOf[A]()
	compute := func(c *geometry.Calc, args []*batch.Vector, row uint16) R { return f(c, a.load(args[0], row)) }
	for _, name := range names {
		r.add(name+"("+a.name+")", geometricFunction(compute))
	}
}

// geometric2 is geometric1 for two arguments.
func geometric2[A, B, R any](r *registry, f func(*geometry.Calc, A, B) R, names ...string) {
	a, b := operandOf[A](), operandOf[B]()
	compute := func(c *geometry.Calc, args []*batch.Vector, row uint16) R {
		return f(c, a.load(args[0], row), b.load(args[1], row))
	}
	for _, name := range names {
		r.add(name+"("+a.name+","+b.name+")", geometricFunction(compute))
	}
}

// commuting adds a function, and under another name the same with its arguments swapped.
func commuting[A, B, R any](r *registry, f func(*geometry.Calc, A, B) R, name, swapped string) {
	geometric2(r, f, name)
	geometric2(r, func(c *geometry.Calc, b B, a A) R { return f(c, a, b) }, swapped)
}

func geometricFunction[R any](compute func(c *geometry.Calc, args []*batch.Vector, row uint16) R) Function {
	return Function{scratch: everyArgument(copyScratch + copyScratch), Prepare: func(site *Site) (Kernel, error) {
		calc, kind := geometry.Calc{Pool: site.Style.Pool}, operandOf[R]()
		var result builder
		return func(c *Call) (err error) {
			calc.Context = c.Context
			for _, row := range c.Rows {
				calc.Err, calc.Undefined = nil, false
				value := compute(&calc, c.Args, row)
				switch {
				case calc.Err != nil:
					return calc.Err
				case calc.Undefined:
					c.Out.SetNull(row)
				case kind.word != nil:
					c.Out.Words[row] = kind.word(value)
				default:
					var room []byte
					room, err = site.Style.Reserve(result.empty(), calc.Made())
					err = result.keep(c, row, kind.append(value, room), err)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}, nil
	}}
}

// exact1 and exact2 adapt what cannot fail.
func exact1[A, R any](f func(A) R) func(*geometry.Calc, A) R {
	return func(_ *geometry.Calc, a A) R { return f(a) }
}

func exact2[A, B, R any](f func(A, B) R) func(*geometry.Calc, A, B) R {
	return func(_ *geometry.Calc, a A, b B) R { return f(a, b) }
}
