package geometry

import (
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/libm"
	"github.com/pgsift/pgsift/memctx"
)

// Circle includes its inside.
type Circle struct {
	Center Point
	Radius float64
}

// LoadCircle reads a stored circle.
func LoadCircle(stored []byte) Circle { return Circle{LoadPoint(stored), floatAt(stored, 2)} }

// AppendStored appends the stored form.
func (o Circle) AppendStored(dst []byte) []byte {
	return appendFloats(dst, o.Center.X, o.Center.Y, o.Radius)
}

// Same is ~=.
func (o Circle) Same(other Circle) bool {
	return (same(o.Radius, other.Radius) || near(o.Radius, other.Radius)) && o.Center.Same(other.Center)
}

// CircleSpan is Box.Span for a circle.
func (c *Calc) CircleSpan(o Circle, vertical bool) Span {
	middle := Box{o.Center, o.Center}.Span(vertical).Low
	return Span{c.sub(middle, o.Radius), c.add(middle, o.Radius)}
}

// Diameter is twice the radius.
func (c *Calc) Diameter(o Circle) float64 { return c.mul(o.Radius, 2) }

// CircleArea is what = and < compare.
func (c *Calc) CircleArea(o Circle) float64 { return c.mul(c.mul(o.Radius, o.Radius), math.Pi) }

// CirclesOverlap is &&.
func (c *Calc) CirclesOverlap(a, b Circle) bool {
	return notAbove(c.Distance(a.Center, b.Center), c.add(a.Radius, b.Radius))
}

// CircleContains is @>.
func (c *Calc) CircleContains(whole, part Circle) bool {
	return notAbove(c.Distance(whole.Center, part.Center), c.sub(whole.Radius, part.Radius))
}

// InCircle allows no error.
func (c *Calc) InCircle(p Point, o Circle) bool { return c.Distance(o.Center, p) <= o.Radius }

// beyond returns how much of a distance from a center is left outside a radius.
func (c *Calc) beyond(distance, radius float64) float64 {
	if gap := c.sub(distance, radius); !(gap < 0) {
		return gap
	}
	return 0
}

// CirclesApart is <->.
func (c *Calc) CirclesApart(a, b Circle) float64 {
	return c.beyond(c.Distance(a.Center, b.Center), c.add(a.Radius, b.Radius))
}

// PointToCircle is <->.
func (c *Calc) PointToCircle(p Point, o Circle) float64 {
	return c.beyond(c.Distance(p, o.Center), o.Radius)
}

// CircleToPolygon is <->.
func (c *Calc) CircleToPolygon(o Circle, g Polygon) float64 {
	return c.beyond(c.PointToPolygon(o.Center, g), o.Radius)
}

// MoveCircle also scales the radius, if it multiplies or divides.
func (c *Calc) MoveCircle(o Circle, t Transform, by Point) Circle {
	o.Center = c.MovePoint(o.Center, t, by)
	switch t {
	case Multiply:
		o.Radius = c.mul(o.Radius, c.hypot(by.X, by.Y))
	case Divide:
		o.Radius = c.div(o.Radius, c.hypot(by.X, by.Y))
	default:
	}
	return o
}

// InscribedBox is box(circle).
func (c *Calc) InscribedBox(o Circle) Box {
	half := c.div(o.Radius, math.Sqrt2)
	return Box{c.MovePoint(o.Center, Add, Point{half, half}), c.MovePoint(o.Center, Subtract, Point{half, half})}
}

// CircleAround is circle(box).
func (c *Calc) CircleAround(b Box) Circle {
	center := c.BoxCenter(b)
	return Circle{center, c.Distance(center, b.High)}
}

// MeanCircle is circle(polygon): the mean of the corners, and their mean distance from that.
func (c *Calc) MeanCircle(g Polygon) (o Circle) {
	n := float64(g.Len())
	for i := range g.Len() {
		o.Center = c.MovePoint(o.Center, Add, g.At(i))
	}
	o.Center = Point{c.div(o.Center.X, n), c.div(o.Center.Y, n)}
	for i := range g.Len() {
		o.Radius = c.add(o.Radius, c.Distance(g.At(i), o.Center))
	}
	o.Radius = c.div(o.Radius, n)
	return o
}

// RegularPolygon is polygon(corners, circle). It starts at the left, and goes clockwise.
func (c *Calc) RegularPolygon(corners int, o Circle) Polygon {
	const mostCorners = 1 << 26
	var err error
	switch {
	case isZero(o.Radius):
		err = sqlstate.Errorf(sqlstate.FeatureNotSupported, "cannot convert circle with radius zero to polygon")
	case corners < 2:
		err = sqlstate.Errorf(sqlstate.InvalidParameterValue, "must request at least 2 points")
	case corners >= mostCorners:
		err = sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "too many points requested")
	case !libm.Available:
		err = sqlstate.Unsupported("a circle's polygon in a build without cgo")
	default:
		c.points, err = memctx.Grow(c.Pool, c.points[:0], corners*pointSize)
	}
	if err != nil {
		c.Fail(err)
		return Polygon{}
	}
	step := 2 * math.Pi / float64(corners)
	for i := range corners {
		angle := step * float64(i)
		offset := Point{-c.mul(o.Radius, libm.Cos.Of(angle)), c.mul(o.Radius, libm.Sin.Of(angle))}
		c.points = c.MovePoint(o.Center, Add, offset).AppendStored(c.points)
	}
	return PolygonOf(c.points)
}
