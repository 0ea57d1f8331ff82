package geometry

import (
	"encoding/binary"
	"math"
)

// Point is a point, and a complex number to multiplication and division.
type Point struct{ X, Y float64 }

const pointSize = 16

func floatAt(stored []byte, i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(stored[8*i:]))
}

func appendFloats(dst []byte, numbers ...float64) []byte {
	for _, number := range numbers {
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(number))
	}
	return dst
}

// LoadPoint reads a stored point.
func LoadPoint(stored []byte) Point { return Point{floatAt(stored, 0), floatAt(stored, 1)} }

// AppendStored appends the stored form.
func (p Point) AppendStored(dst []byte) []byte { return appendFloats(dst, p.X, p.Y) }

// Same is ~=. With a NaN anywhere, it allows no error.
func (p Point) Same(q Point) bool {
	if math.IsNaN(p.X) || math.IsNaN(p.Y) || math.IsNaN(q.X) || math.IsNaN(q.Y) {
		return same(p.X, q.X) && same(p.Y, q.Y)
	}
	return near(p.X, q.X) && near(p.Y, q.Y)
}

// Distance is p <-> q.
func (c *Calc) Distance(p, q Point) float64 { return c.hypot(c.sub(p.X, q.X), c.sub(p.Y, q.Y)) }

// Slope is that of the line through two points.
func (c *Calc) Slope(p, q Point) float64 {
	switch {
	case near(p.X, q.X):
		return math.Inf(1)
	case near(p.Y, q.Y):
		return 0
	}
	return c.div(c.sub(p.Y, q.Y), c.sub(p.X, q.X))
}

// normalSlope is that of the lines at right angles to the one through two points.
func (c *Calc) normalSlope(p, q Point) float64 {
	switch {
	case near(p.X, q.X):
		return 0
	case near(p.Y, q.Y):
		return math.Inf(1)
	}
	return c.div(c.sub(p.X, q.X), c.sub(q.Y, p.Y))
}

func (c *Calc) midpoint(p, q Point) Point { return Point{c.mean(p.X, q.X), c.mean(p.Y, q.Y)} }

// Transform is one of the four operators that move a figure by a point.
type Transform uint8

// The transforms.
const (
	Add Transform = iota
	Subtract
	Multiply
	Divide
)

// MovePoint applies a transform.
func (c *Calc) MovePoint(p Point, t Transform, by Point) Point {
	switch t {
	case Add:
		return Point{c.add(p.X, by.X), c.add(p.Y, by.Y)}
	case Subtract:
		return Point{c.sub(p.X, by.X), c.sub(p.Y, by.Y)}
	case Multiply:
		return Point{c.cross(p.X, by.X, p.Y, by.Y), c.cross(p.X, by.Y, -p.Y, by.X)}
	}
	norm := c.cross(by.X, by.X, -by.Y, by.Y)
	return Point{c.div(c.cross(p.X, by.X, -p.Y, by.Y), norm), c.div(c.cross(p.Y, by.X, p.X, by.Y), norm)}
}

// nearest keeps the first of some candidates that is at the least distance.
type nearest struct {
	point    Point
	distance float64
	found    bool
}

func (n *nearest) offer(p Point, distance float64) {
	if !n.found || less(distance, n.distance) {
		*n = nearest{p, distance, true}
	}
}
