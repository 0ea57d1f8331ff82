package geometry

import (
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Line is where A·x + B·y + C is 0.
type Line struct{ A, B, C float64 }

// LoadLine reads a stored line.
func LoadLine(stored []byte) Line {
	return Line{floatAt(stored, 0), floatAt(stored, 1), floatAt(stored, 2)}
}

// AppendStored appends the stored form.
func (l Line) AppendStored(dst []byte) []byte { return appendFloats(dst, l.A, l.B, l.C) }

// IsVertical is ?|.
func (l Line) IsVertical() bool { return isZero(l.B) }

// IsHorizontal is ?-.
func (l Line) IsHorizontal() bool { return isZero(l.A) }

func (c *Calc) lineAt(p Point, slope float64) Line {
	switch {
	case isInf(slope):
		return Line{-1, 0, p.X}
	case slope == 0:
		return Line{0, -1, p.Y}
	}
	return Line{slope, -1, unsigned(c.sub(p.Y, c.mul(slope, p.X)))}
}

// LineThrough fails for one point twice.
func (c *Calc) LineThrough(p, q Point) Line {
	if p.Same(q) {
		c.Fail(sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid line specification: must be two distinct points"))
	}
	return c.lineAt(p, c.Slope(p, q))
}

func (c *Calc) lineSlope(l Line) float64 {
	switch {
	case l.IsHorizontal():
		return 0
	case l.IsVertical():
		return math.Inf(1)
	}
	return c.div(l.A, -l.B)
}

// LinesMeet returns the one point that two lines share.
func (c *Calc) LinesMeet(l, m Line) (_ Point, meet bool) {
	if l.IsVertical() {
		l, m = m, l
	}
	if l.IsVertical() || near(m.A, c.mul(l.A, c.div(m.B, l.B))) {
		return Point{}, false
	}
	x := c.div(c.cross(l.B, m.C, m.B, l.C), c.cross(l.A, m.B, m.A, l.B))
	y := c.div(-c.add(c.mul(l.A, x), l.C), l.B)
	return Point{unsigned(x), unsigned(y)}, true
}

// LinesPerpendicular is ?-|.
func (c *Calc) LinesPerpendicular(l, m Line) bool {
	switch {
	case l.IsHorizontal():
		return m.IsVertical()
	case m.IsHorizontal():
		return l.IsVertical()
	case l.IsVertical() || m.IsVertical():
		return false
	}
	return near(c.div(c.mul(l.A, m.A), c.mul(l.B, m.B)), -1)
}

// SameLine is true if one's coefficients are a multiple of the other's.
func (c *Calc) SameLine(l, m Line) bool {
	left, right := []float64{l.A, l.B, l.C}, []float64{m.A, m.B, m.C}
	if slices.ContainsFunc(left, math.IsNaN) || slices.ContainsFunc(right, math.IsNaN) {
		return slices.EqualFunc(left, right, same)
	}
	ratio := 1.0
	if i := slices.IndexFunc(right, func(x float64) bool { return !isZero(x) }); i >= 0 {
		ratio = c.div(left[i], right[i])
	}
	return slices.EqualFunc(left, right, func(a, b float64) bool { return near(a, c.mul(ratio, b)) })
}

// LinesApart is l <-> m.
func (c *Calc) LinesApart(l, m Line) float64 {
	if _, meet := c.LinesMeet(l, m); meet {
		return 0
	}
	ratio := 1.0
	for _, pair := range [...]Point{{l.A, m.A}, {l.B, m.B}} {
		if math.Abs(pair.X) > epsilon && math.Abs(pair.Y) > epsilon {
			ratio = c.div(pair.X, pair.Y)
			break
		}
	}
	return c.div(math.Abs(c.sub(l.C, c.mul(ratio, m.C))), c.hypot(l.A, l.B))
}

// OnLine is p <@ l.
func (c *Calc) OnLine(p Point, l Line) bool { return isZero(c.add(c.cross(l.A, p.X, -l.B, p.Y), l.C)) }

// NearestOnLine returns the foot of the perpendicular from a point, and its distance, which is NaN if there is none.
func (c *Calc) NearestOnLine(p Point, l Line) (Point, float64) {
	normal := math.Inf(1)
	switch {
	case l.IsHorizontal():
	case l.IsVertical():
		normal = 0
	default:
		normal = c.div(l.B, l.A)
	}
	foot, meet := c.LinesMeet(c.lineAt(p, normal), l)
	if !meet {
		return p, math.NaN()
	}
	return foot, c.Distance(foot, p)
}
