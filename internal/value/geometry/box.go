package geometry

// Box has sides along the axes.
type Box struct{ High, Low Point }

// LoadBox reads a stored box.
func LoadBox(stored []byte) Box { return Box{LoadPoint(stored), LoadPoint(stored[pointSize:])} }

// AppendStored appends the stored form.
func (b Box) AppendStored(dst []byte) []byte { return b.Low.AppendStored(b.High.AppendStored(dst)) }

// BoxOf takes two opposite corners.
func BoxOf(p, q Point) Box {
	if !less(q.X, p.X) {
		p.X, q.X = q.X, p.X
	}
	if !less(q.Y, p.Y) {
		p.Y, q.Y = q.Y, p.Y
	}
	return Box{p, q}
}

// Diagonal runs from the upper right corner.
func (b Box) Diagonal() Segment { return Segment{b.High, b.Low} }

// Same is ~=.
func (b Box) Same(other Box) bool { return b.Diagonal().Same(other.Diagonal()) }

// Has is b @> p, which allows no error.
func (b Box) Has(p Point) bool {
	return b.Low.X <= p.X && p.X <= b.High.X && b.Low.Y <= p.Y && p.Y <= b.High.Y
}

// Overlaps is &&.
func (b Box) Overlaps(other Box) bool {
	return notAbove(b.Low.X, other.High.X) && notAbove(other.Low.X, b.High.X) && notAbove(b.Low.Y, other.High.Y) && notAbove(other.Low.Y, b.High.Y)
}

// Contains is @>.
func (b Box) Contains(part Box) bool {
	return notBelow(b.High.X, part.High.X) && notAbove(b.Low.X, part.Low.X) && notBelow(b.High.Y, part.High.Y) && notAbove(b.Low.Y, part.Low.Y)
}

// Union is bound_box.
func (b Box) Union(other Box) Box {
	return Box{Point{greater(b.High.X, other.High.X), greater(b.High.Y, other.High.Y)}, Point{lesser(b.Low.X, other.Low.X), lesser(b.Low.Y, other.Low.Y)}}
}

// Intersection is for boxes that overlap.
func (b Box) Intersection(other Box) Box {
	return Box{Point{lesser(b.High.X, other.High.X), lesser(b.High.Y, other.High.Y)}, Point{greater(b.Low.X, other.Low.X), greater(b.Low.Y, other.Low.Y)}}
}

// Span is how far a figure reaches along one axis.
type Span struct{ Low, High float64 }

// Span returns that along the y axis if vertical, and else along x.
func (b Box) Span(vertical bool) Span {
	if vertical {
		return Span{b.Low.Y, b.High.Y}
	}
	return Span{b.Low.X, b.High.X}
}

// Side is how one span lies to another.
type Side uint8

// The sides, with their operators along x.
const (
	Before       Side = iota // <<
	NotBeyond                // &<
	After                    // >>
	NotBefore                // &>
	EndsBefore               // <^, along y
	StartsBeyond             // >^
)

// Lies allows for an error unless exact is set.
func (s Span) Lies(side Side, other Span, exact bool) bool {
	margin := epsilon
	if exact {
		margin = 0
	}
	switch side {
	case Before:
		return s.High+margin < other.Low
	case NotBeyond:
		return s.High <= other.High+margin
	case After:
		return s.Low > other.High+margin
	case NotBefore:
		return s.Low+margin >= other.Low
	case EndsBefore:
		return s.High <= other.Low+margin
	}
	return s.Low+margin >= other.High
}

// Width is along x.
func (c *Calc) Width(b Box) float64 { return c.sub(b.High.X, b.Low.X) }

// Height is along y.
func (c *Calc) Height(b Box) float64 { return c.sub(b.High.Y, b.Low.Y) }

// BoxArea is what = and < compare.
func (c *Calc) BoxArea(b Box) float64 { return c.mul(c.Width(b), c.Height(b)) }

// BoxCenter is @@ b.
func (c *Calc) BoxCenter(b Box) Point { return c.midpoint(b.High, b.Low) }

// MoveBox transforms two corners.
func (c *Calc) MoveBox(b Box, t Transform, by Point) Box {
	moved := Box{c.MovePoint(b.High, t, by), c.MovePoint(b.Low, t, by)}
	if t == Add || t == Subtract {
		return moved
	}
	return BoxOf(moved.High, moved.Low)
}

// sides returns the left, top, bottom and right ones.
func (b Box) sides() [4]Segment {
	upperLeft, lowerRight := Point{b.Low.X, b.High.Y}, Point{b.High.X, b.Low.Y}
	return [...]Segment{{b.Low, upperLeft}, {b.High, upperLeft}, {b.Low, lowerRight}, {b.High, lowerRight}}
}

// NearestInBox returns the point of a box that is nearest to another point, and its distance.
func (c *Calc) NearestInBox(p Point, b Box) (Point, float64) {
	if b.Has(p) {
		return p, 0
	}
	var best nearest
	for _, side := range b.sides() {
		best.offer(c.NearestOnSegment(p, side))
	}
	return best.point, best.distance
}

// SegmentMeetsBox is s ?# b.
func (c *Calc) SegmentMeetsBox(s Segment, b Box) bool {
	if !BoxOf(s.From, s.To).Overlaps(b) {
		return false
	}
	meets := b.Has(s.From) || b.Has(s.To)
	for _, side := range b.sides() {
		meets = meets || c.crosses(side, s)
	}
	return meets
}

// LineMeetsBox is l ?# b.
func (c *Calc) LineMeetsBox(l Line, b Box) bool {
	for _, side := range b.sides() {
		if _, meet := c.SegmentMeetsLine(side, l); meet {
			return true
		}
	}
	return false
}

// BoxToSegment returns the point of a box that is nearest to a segment, and its distance.
// If they meet, it is the segment's point that is nearest to the center.
func (c *Calc) BoxToSegment(s Segment, b Box) (Point, float64) {
	if !BoxOf(s.From, s.To).Overlaps(b) {
		return c.nearestSide(s, b)
	}
	inner, _ := c.NearestOnSegment(c.BoxCenter(b), s)
	if c.SegmentMeetsBox(s, b) {
		return inner, 0
	}
	return c.nearestSide(s, b)
}

// SegmentToBox is <->.
func (c *Calc) SegmentToBox(s Segment, b Box) float64 {
	if c.SegmentMeetsBox(s, b) {
		return 0
	}
	_, distance := c.nearestSide(s, b)
	return distance
}

func (c *Calc) nearestSide(s Segment, b Box) (Point, float64) {
	var best nearest
	for _, side := range b.sides() {
		best.offer(c.NearestToSegment(side, s))
	}
	return best.point, best.distance
}
