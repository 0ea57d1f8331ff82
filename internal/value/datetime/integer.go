package datetime

import (
	"math"
	"math/bits"
)

// floorDiv and floorMod need a positive divisor.
func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

func floorMod(a, b int64) int64 {
	if a%b < 0 {
		return a%b + b
	}
	return a % b
}

func magnitude(v int64) uint64 {
	if v < 0 {
		return -uint64(v)
	}
	return uint64(v)
}

// checked does integer arithmetic and remembers whether any step overflowed.
type checked struct{ failed bool }

func (c *checked) require(ok bool) { c.failed = c.failed || !ok }

func (c *checked) add(a, b int64) int64 {
	c.require((a+b > a) == (b > 0))
	return a + b
}

func (c *checked) subtract(a, b int64) int64 {
	c.require((a-b < a) == (b > 0))
	return a - b
}

// scale multiplies by a positive factor.
func (c *checked) scale(a, factor int64) int64 {
	high, low := bits.Mul64(magnitude(a), uint64(factor))
	c.require(high == 0 && (low <= math.MaxInt64 || low == 1<<63 && a < 0))
	return a * factor
}

func (c *checked) narrow(v int64) int32 {
	c.require(v == int64(int32(v)))
	return int32(v)
}

// truncate drops a float's fraction. NaN fails.
func (c *checked) truncate(f float64) int64 {
	c.require(f >= math.MinInt64 && f < -math.MinInt64)
	return int64(f)
}
