package geometry

import (
	"encoding/binary"
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Polygon is stored as the number of its corners, their bounds, and the corners.
type Polygon struct {
	Points
	Bounds Box
}

// LoadPolygon points into a stored polygon.
func LoadPolygon(stored []byte) Polygon { return Polygon{stored[4+2*pointSize:], LoadBox(stored[4:])} }

// AppendStored appends the stored form.
func (g Polygon) AppendStored(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, uint32(g.Len()))
	return append(g.Bounds.AppendStored(dst), g.Points...)
}

// PolygonOf keeps the points.
func PolygonOf(corners Points) Polygon { return Polygon{corners, corners.bounds()} }

// Outline is path(polygon).
func (g Polygon) Outline() Path { return Path{g.Points, true} }

// Filled is polygon(path).
func (c *Calc) Filled(p Path) Polygon {
	if !p.Closed {
		c.Fail(sqlstate.Errorf(sqlstate.InvalidParameterValue, "open path cannot be converted to polygon"))
	}
	return PolygonOf(p.Points)
}

// BoxPolygon starts at the lower left corner, and goes clockwise.
func (c *Calc) BoxPolygon(b Box) Polygon {
	c.points = appendFloats(c.points[:0], b.Low.X, b.Low.Y, b.Low.X, b.High.Y, b.High.X, b.High.Y, b.High.X, b.Low.Y)
	return Polygon{c.points, BoxOf(b.High, b.Low)}
}

// SamePolygon is ~=: the same corners in a row, from any start and in either direction.
func (c *Calc) SamePolygon(g, h Polygon) bool {
	n := g.Len()
	follows := func(start, step int) bool {
		for i := range n {
			if !h.At((start + i*step + n) % n).Same(g.At(i)) {
				return false
			}
		}
		return true
	}
	for start := 0; start < n && n == h.Len() && !c.stopped(); start++ {
		if follows(start, 1) || follows(start, -1) {
			return true
		}
	}
	return false
}

// Encloses reports whether a point is on an outline, or the outline winds around it.
func (c *Calc) Encloses(outline Points, p Point) bool {
	if outline.Len() == 0 {
		return false
	}
	halves, from := 0, c.MovePoint(outline.At(0), Subtract, p)
	for i := range outline.Len() {
		to := c.MovePoint(outline.At((i+1)%outline.Len()), Subtract, p)
		crossed, touches := c.halfCrossings(from, to)
		if touches {
			return true
		}
		halves, from = halves+crossed, to
	}
	return halves != 0
}

// level is 0 on the x axis, 1 above it and -1 below it. NaN gets the level given.
func level(y float64, ofNaN int) int {
	switch {
	case isZero(y):
		return 0
	case math.IsNaN(y):
		return ofNaN
	}
	return int(math.Copysign(1, y))
}

// halfCrossings counts how an edge passes the positive x axis: 1 upward for reaching it or for leaving it, so 2 for crossing it.
// touches is set if the edge runs through the origin.
func (c *Calc) halfCrossings(from, to Point) (halves int, touches bool) {
	arrives := level(to.Y, -1)
	leaves := level(from.Y, 1)
	if arrives != 0 && math.IsNaN(from.Y) {
		leaves = -arrives
	}
	startsRight, startsLeft, endsRight := above(from.X, 0), below(from.X, 0), above(to.X, 0)
	switch {
	case arrives == 0 && (isZero(to.X) || leaves == 0 && (!endsRight || !startsRight) && (endsRight || !startsLeft)):
		return 0, true
	case arrives == leaves, arrives == 0 && !endsRight, leaves == 0 && startsLeft:
		return 0, false
	case arrives == 0 || leaves == 0, notBelow(to.X, 0) && startsRight:
		return arrives - leaves, false
	case below(to.X, 0) && notAbove(from.X, 0):
		return 0, false
	}
	turn := c.cross(c.sub(to.X, from.X), to.Y, c.sub(to.Y, from.Y), to.X)
	if level(turn, -arrives) == arrives {
		return 0, false
	}
	return arrives - leaves, isZero(turn)
}

// PointToPolygon is <->.
func (c *Calc) PointToPolygon(p Point, g Polygon) float64 {
	if g.Len() == 0 || c.Encloses(g.Points, p) {
		return 0
	}
	var best nearest
	best.offer(c.NearestOnSegment(p, Segment{g.At(0), g.At(g.Len() - 1)}))
	for edge := range g.edges(false) {
		best.offer(c.NearestOnSegment(p, edge))
	}
	return best.distance
}

// PolygonsOverlap is &&.
func (c *Calc) PolygonsOverlap(g, h Polygon) bool {
	if g.Len() == 0 || h.Len() == 0 || !g.Bounds.Overlaps(h.Bounds) {
		return false
	}
	return c.PathsCross(g.Outline(), h.Outline()) || c.Encloses(h.Points, g.At(0)) || c.Encloses(g.Points, h.At(0))
}

// PolygonsApart is <->.
func (c *Calc) PolygonsApart(g, h Polygon) float64 {
	if c.PolygonsOverlap(g, h) {
		return 0
	}
	return c.PathsApart(g.Outline(), h.Outline())
}

// PolygonContains is @>. Where the outlines touch, PostgreSQL's answer depends on the order of the corners
// unless the whole is convex, so that is refused.
func (c *Calc) PolygonContains(whole, part Polygon) bool {
	if !whole.Bounds.Contains(part.Bounds) {
		return false
	}
	if !whole.isOrdinary() || !part.isOrdinary() {
		c.Fail(errExtremeCorners)
		return false
	}
	touches := false
	for edge := range part.edges(true) {
		alone := true
		for side := range whole.edges(true) {
			alone = alone && !c.OnSegment(edge.From, side) && !c.OnSegment(edge.To, side) && !c.crosses(edge, side)
		}
		if c.stopped() || alone && !c.Encloses(whole.Points, c.Middle(edge)) {
			return false
		}
		touches = touches || !alone
	}
	if !touches {
		return true
	}
	for edge := range part.edges(true) {
		if !c.Encloses(whole.Points, edge.From) {
			return false
		}
	}
	if !whole.isConvex() {
		c.Fail(errTouchingOutlines)
	}
	return true
}

var (
	errExtremeCorners   = sqlstate.Unsupported("containment of polygons with infinite or extreme coordinates")
	errTouchingOutlines = sqlstate.Unsupported("containment in a polygon that is not convex, where the outlines touch")
)

// isOrdinary reports whether no product of two coordinates overflows or underflows.
func (g Polygon) isOrdinary() bool {
	for edge := range g.edges(true) {
		for _, size := range [...]float64{math.Abs(edge.From.X), math.Abs(edge.From.Y)} {
			if isOrdinary := size == 0 || size > 1e-100 && size < 1e100; !isOrdinary {
				return false
			}
		}
	}
	return true
}

// isConvex reports whether the outline turns one way at every corner, and once around in all.
func (g Polygon) isConvex() bool {
	var headings []float64
	for edge := range g.edges(true) {
		if edge.From != edge.To {
			headings = append(headings, math.Atan2(edge.To.Y-edge.From.Y, edge.To.X-edge.From.X))
		}
	}
	var net, total float64
	for i, heading := range headings {
		turn := math.Remainder(headings[(i+1)%len(headings)]-heading, 2*math.Pi)
		if near(math.Abs(turn), math.Pi) {
			return false
		}
		net, total = net+turn, total+math.Abs(turn)
	}
	return near(math.Abs(net), 2*math.Pi) && near(total, 2*math.Pi)
}
