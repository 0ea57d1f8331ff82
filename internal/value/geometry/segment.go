package geometry

import "math"

// Segment is an lseg.
type Segment struct{ From, To Point }

// LoadSegment reads a stored segment.
func LoadSegment(stored []byte) Segment {
	return Segment{LoadPoint(stored), LoadPoint(stored[pointSize:])}
}

// AppendStored appends the stored form.
func (s Segment) AppendStored(dst []byte) []byte { return s.To.AppendStored(s.From.AppendStored(dst)) }

// IsVertical is ?|.
func (s Segment) IsVertical() bool { return near(s.From.X, s.To.X) }

// IsHorizontal is ?-.
func (s Segment) IsHorizontal() bool { return near(s.From.Y, s.To.Y) }

// Same is =, for which the direction counts.
func (s Segment) Same(t Segment) bool { return s.From.Same(t.From) && s.To.Same(t.To) }

// Length is @-@ s.
func (c *Calc) Length(s Segment) float64 { return c.Distance(s.From, s.To) }

// Middle is @@ s.
func (c *Calc) Middle(s Segment) Point { return c.midpoint(s.From, s.To) }

func (c *Calc) slopeOf(s Segment) float64 { return c.Slope(s.From, s.To) }

func (c *Calc) lineOf(s Segment) Line { return c.lineAt(s.From, c.slopeOf(s)) }

// Parallel is s ?|| t.
func (c *Calc) Parallel(s, t Segment) bool { return near(c.slopeOf(s), c.slopeOf(t)) }

// Perpendicular is s ?-| t.
func (c *Calc) Perpendicular(s, t Segment) bool {
	return near(c.slopeOf(s), c.normalSlope(t.From, t.To))
}

// OnSegment is true if the way through the point is no longer than the segment.
func (c *Calc) OnSegment(p Point, s Segment) bool {
	return near(c.Distance(p, s.From)+c.Distance(p, s.To), c.Length(s))
}

// SegmentMeetsLine returns the one point that they share. If that is nearly an end, it is that end.
func (c *Calc) SegmentMeetsLine(s Segment, l Line) (_ Point, meet bool) {
	p, meet := c.LinesMeet(c.lineOf(s), l)
	switch {
	case !meet || !c.OnSegment(p, s):
		return Point{}, false
	case s.From.Same(p):
		return s.From, true
	case s.To.Same(p):
		return s.To, true
	}
	return p, true
}

// SegmentsMeet returns the one point that two segments share. Parallel ones have none.
func (c *Calc) SegmentsMeet(s, t Segment) (_ Point, meet bool) {
	p, meet := c.SegmentMeetsLine(s, c.lineOf(t))
	return p, meet && c.OnSegment(p, t)
}

func (c *Calc) crosses(s, t Segment) bool {
	_, meet := c.SegmentsMeet(s, t)
	return meet
}

// NearestToLine returns the point of a segment that is nearest to a line, and its distance.
func (c *Calc) NearestToLine(s Segment, l Line) (Point, float64) {
	if p, meet := c.SegmentMeetsLine(s, l); meet {
		return p, 0
	}
	_, first := c.NearestOnLine(s.From, l)
	_, second := c.NearestOnLine(s.To, l)
	if first < second {
		return s.From, first
	}
	return s.To, second
}

// NearestOnSegment returns the point of a segment that is nearest to another point, and its distance.
func (c *Calc) NearestOnSegment(p Point, s Segment) (Point, float64) {
	found, _ := c.NearestToLine(s, c.lineAt(p, c.normalSlope(s.From, s.To)))
	return found, c.Distance(found, p)
}

// NearestToSegment returns the point of s that is nearest to t, and its distance.
func (c *Calc) NearestToSegment(s, t Segment) (Point, float64) {
	if p, meet := c.SegmentsMeet(s, t); meet {
		return p, 0
	}
	var best nearest
	best.offer(c.NearestOnSegment(t.From, s))
	best.offer(c.NearestOnSegment(t.To, s))
	for _, end := range [...]Point{s.From, s.To} {
		_, distance := c.NearestOnSegment(end, t)
		best.offer(end, distance)
	}
	return best.point, best.distance
}

// ClosestOfSegments is t ## s, which parallel segments do not have: their distance is then NaN.
func (c *Calc) ClosestOfSegments(t, s Segment) (Point, float64) {
	if c.slopeOf(t) == c.slopeOf(s) {
		return Point{}, math.NaN()
	}
	return c.NearestToSegment(s, t)
}

// ClosestToLine is l ## s, in the same way.
func (c *Calc) ClosestToLine(l Line, s Segment) (Point, float64) {
	if c.slopeOf(s) == c.lineSlope(l) {
		return Point{}, math.NaN()
	}
	return c.NearestToLine(s, l)
}
