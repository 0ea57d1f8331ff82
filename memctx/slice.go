package memctx

import (
	"math"
	"unsafe"
)

// Plain is the set of element types that a context can hold: those without pointers.
type Plain interface {
	~bool | ~int | ~int8 | ~int16 | ~int32 | ~int64 |
		~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr | ~float32 | ~float64
}

// Make returns n elements that are not zeroed. The slice has capacity n and is never nil.
func Make[T Plain](c *Context, n int) ([]T, error) {
	// The clamp keeps an absurd count from wrapping round to a size that succeeds.
	chunk, err := c.Alloc(min(max(n, -1), math.MaxInt/alignment) * sizeOf[T]())
	if err != nil {
		return nil, err
	}
	if n == 0 {
		return []T{}, nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&chunk[0])), n), nil
}

// Extend returns s at length n, with any new elements zero. When s is too
// small, it moves to a chunk of at least twice the capacity and the old one is
// freed, so s must be nil or fit for Free. On an error it returns s unchanged.
func Extend[T Plain](c *Context, s []T, n int) ([]T, error) {
	old := len(s)
	s, err := Lengthen(c, s, n)
	if len(s) > old {
		clear(s[old:])
	}
	return s, err
}

// Lengthen is Extend for a caller that writes the new elements before it reads them. They are undefined.
func Lengthen[T Plain](c *Context, s []T, n int) ([]T, error) {
	if n < 0 {
		_, err := c.Alloc(n)
		return s, err
	}
	if n > cap(s) {
		moved, err := Make[T](c, max(n, 2*cap(s)))
		if err != nil {
			return s, err
		}
		moved = moved[:copy(moved, s)]
		Free(c, s)
		s = moved
	}
	return s[:n], nil
}

// Free gives a chunk back to its context; a Bump context ignores it. s must
// be nil, or a live slice from c with its original start and capacity.
func Free[T Plain](c *Context, s []T) {
	c.free(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), cap(s)*sizeOf[T]()))
}

func sizeOf[T any]() int {
	var element T
	return int(unsafe.Sizeof(element))
}
