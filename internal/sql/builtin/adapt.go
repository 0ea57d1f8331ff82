package builtin

import "errors"

// The adapters here turn a Go function of scalars into a strict Function.
//
//	total1, total2          f(a, ...) R                    cannot fail
//	fn1, fn2, fn3           f(a, ...) (R, error)           may fail, or return errNull
//	build1, build2, build3  f(dst, a, ...) ([]byte, error) appends its result to dst
//	withSite                chooses one of these once it knows the Site
//	fromKernel              takes a stateless loop over the whole Call
//
// Bytes returned through total or fn are not copied, so they must be constant or
// part of an argument. Those from build are copied to Call.Mem.

// errNull, returned to an adapter, makes the row's result NULL.
var errNull = errors.New("the result is NULL")

// withSite defers the choice of a function until its site is known. choose runs
// once for each kernel, so what it returns may keep scratch state.
func withSite(choose func(*Site) (Function, error)) Function {
	return Function{Prepare: func(site *Site) (Kernel, error) {
		f, err := choose(site)
		if err != nil {
			return nil, err
		}
		return f.Prepare(site)
	}}
}

func fromKernel(k Kernel) Function {
	return Function{Prepare: func(*Site) (Kernel, error) { return k, nil }}
}

// absorbNull turns errNull into a NULL result, and passes on any other error.
func (c *Call) absorbNull(row uint16, err error) error {
	if !errors.Is(err, errNull) {
		return err
	}
	c.Out.SetNull(row)
	return nil
}

func total1[A, R scalar](f func(A) R) Function {
	return Function{Prepare: func(*Site) (Kernel, error) {
		var first column[A]
		var result column[R]
		return func(c *Call) error {
			a, out := first.read(c, 0), result.over(c.Out, c.Rows)
			for _, row := range c.Rows {
				out[row] = f(a[row])
			}
			result.flush(c)
			return nil
		}, nil
	}}
}

func total2[A, B, R scalar](f func(A, B) R) Function {
	return Function{Prepare: func(*Site) (Kernel, error) {
		var first column[A]
		var second column[B]
		var result column[R]
		return func(c *Call) error {
			a, b, out := first.read(c, 0), second.read(c, 1), result.over(c.Out, c.Rows)
			for _, row := range c.Rows {
				out[row] = f(a[row], b[row])
			}
			result.flush(c)
			return nil
		}, nil
	}}
}

func fn1[A, R scalar](f func(A) (R, error)) Function {
	return Function{Prepare: func(*Site) (Kernel, error) {
		var first column[A]
		var result column[R]
		return func(c *Call) (err error) {
			a, out := first.read(c, 0), result.over(c.Out, c.Rows)
			for _, row := range c.Rows {
				if out[row], err = f(a[row]); err != nil && c.absorbNull(row, err) != nil {
					return err
				}
			}
			result.flush(c)
			return nil
		}, nil
	}}
}

func fn2[A, B, R scalar](f func(A, B) (R, error)) Function {
	return Function{Prepare: func(*Site) (Kernel, error) {
		var first column[A]
		var second column[B]
		var result column[R]
		return func(c *Call) (err error) {
			a, b, out := first.read(c, 0), second.read(c, 1), result.over(c.Out, c.Rows)
			for _, row := range c.Rows {
				if out[row], err = f(a[row], b[row]); err != nil && c.absorbNull(row, err) != nil {
					return err
				}
			}
			result.flush(c)
			return nil
		}, nil
	}}
}

func fn3[A, B, C, R scalar](f func(A, B, C) (R, error)) Function {
	return Function{Prepare: func(*Site) (Kernel, error) {
		var first column[A]
		var second column[B]
		var third column[C]
		var result column[R]
		return func(c *Call) (err error) {
			x, y, z, out := first.read(c, 0), second.read(c, 1), third.read(c, 2), result.over(c.Out, c.Rows)
			for _, row := range c.Rows {
				if out[row], err = f(x[row], y[row], z[row]); err != nil && c.absorbNull(row, err) != nil {
					return err
				}
			}
			result.flush(c)
			return nil
		}, nil
	}}
}

// mostKept is the largest buffer that is kept between calls, since a statement may have thousands.
const mostKept = 32 << 10

func unlessLarge(buffer []byte) []byte {
	if cap(buffer) > mostKept {
		return nil
	}
	return buffer
}

// builder is the buffer in which a kernel assembles each row's bytes.
type builder struct{ buffer []byte }

func (b *builder) empty() []byte { return b.buffer[:0] }

// keep takes what was appended to empty(), and stores a copy as the row's result.
func (b *builder) keep(c *Call, row uint16, built []byte, err error) error {
	if err != nil {
		return c.absorbNull(row, err)
	}
	b.buffer = built
	if cap(built) > mostKept && row == c.Rows[len(c.Rows)-1] {
		b.buffer = nil
	}
	c.Out.Bytes[row], err = c.Mem.Clone(built)
	return err
}

// build1 and its kin reuse what f returns as the next dst: never return an argument itself.
func build1[A scalar](f func(dst []byte, a A) ([]byte, error)) Function {
	return Function{Prepare: func(*Site) (Kernel, error) {
		var first column[A]
		var result builder
		return func(c *Call) error {
			a := first.read(c, 0)
			for _, row := range c.Rows {
				built, err := f(result.empty(), a[row])
				if err := result.keep(c, row, built, err); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}}
}

func build2[A, B scalar](f func(dst []byte, a A, b B) ([]byte, error)) Function {
	return Function{Prepare: func(*Site) (Kernel, error) {
		var first column[A]
		var second column[B]
		var result builder
		return func(c *Call) error {
			a, b := first.read(c, 0), second.read(c, 1)
			for _, row := range c.Rows {
				built, err := f(result.empty(), a[row], b[row])
				if err := result.keep(c, row, built, err); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}}
}

func build3[A, B, C scalar](f func(dst []byte, a A, b B, c C) ([]byte, error)) Function {
	return Function{Prepare: func(*Site) (Kernel, error) {
		var first column[A]
		var second column[B]
		var third column[C]
		var result builder
		return func(c *Call) error {
			x, y, z := first.read(c, 0), second.read(c, 1), third.read(c, 2)
			for _, row := range c.Rows {
				built, err := f(result.empty(), x[row], y[row], z[row])
				if err := result.keep(c, row, built, err); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}}
}
