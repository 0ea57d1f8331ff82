package geometry

import (
	"encoding/binary"
	"iter"
	"math"
)

// Points is stored points, one after another.
type Points []byte

// Len returns their number.
func (ps Points) Len() int { return len(ps) / pointSize }

// At returns one of them.
func (ps Points) At(i int) Point { return LoadPoint(ps[i*pointSize:]) }

// edges gives the segments between neighbours. If closed, the one from the last point to the first comes before them.
func (ps Points) edges(closed bool) iter.Seq[Segment] {
	return func(yield func(Segment) bool) {
		n := ps.Len()
		for i := range n {
			if (i > 0 || closed) && !yield(Segment{ps.At((i + n - 1) % n), ps.At(i)}) {
				return
			}
		}
	}
}

func (ps Points) bounds() (b Box) {
	for i := range ps.Len() {
		corner := Box{ps.At(i), ps.At(i)}
		if i == 0 {
			b = corner
		}
		b = corner.Union(b)
	}
	return b
}

// Path is stored as the number of its points, whether it is closed, a word of padding, and the points.
type Path struct {
	Points
	Closed bool
}

const pathHeader = 12

// LoadPath points into a stored path.
func LoadPath(stored []byte) Path {
	return Path{stored[pathHeader:], binary.LittleEndian.Uint32(stored[4:]) != 0}
}

// AppendStored appends the stored form.
func (p Path) AppendStored(dst []byte) []byte {
	var header [pathHeader]byte
	binary.LittleEndian.PutUint32(header[:], uint32(p.Len()))
	if p.Closed {
		header[4] = 1
	}
	return append(append(dst, header[:]...), p.Points...)
}

// PathLength is @-@ p.
func (c *Calc) PathLength(p Path) (length float64) {
	for edge := range p.edges(p.Closed) {
		length = c.add(length, c.Length(edge))
	}
	return length
}

// PathArea is the shoelace formula. An open path has none.
func (c *Calc) PathArea(p Path) (twice float64) {
	if !p.Closed {
		c.Undefined = true
		return 0
	}
	for i := range p.Len() {
		a, b := p.At(i), p.At((i+1)%p.Len())
		twice = c.sub(c.add(twice, c.mul(a.X, b.Y)), c.mul(a.Y, b.X))
	}
	return c.div(math.Abs(twice), 2)
}

// Concat is p + q, which only open paths have.
func (c *Calc) Concat(p, q Path) Path {
	c.Undefined = p.Closed || q.Closed
	c.points = append(append(c.points[:0], p.Points...), q.Points...)
	return Path{Points: c.points}
}

// MovePath transforms each point.
func (c *Calc) MovePath(p Path, t Transform, by Point) Path {
	c.points = c.points[:0]
	for i := range p.Len() {
		c.points = c.MovePoint(p.At(i), t, by).AppendStored(c.points)
	}
	return Path{c.points, p.Closed}
}

// OnPath is p <@ path. A closed path includes its inside.
func (c *Calc) OnPath(p Point, path Path) bool {
	if path.Closed {
		return c.Encloses(path.Points, p)
	}
	for edge := range path.edges(false) {
		if c.OnSegment(p, edge) {
			return true
		}
	}
	return false
}

// PointToPath is <->.
func (c *Calc) PointToPath(p Point, path Path) float64 {
	var best nearest
	for edge := range path.edges(path.Closed) {
		best.offer(c.NearestOnSegment(p, edge))
	}
	return best.distance
}

// edgePairs gives each edge of p with each of q.
func (c *Calc) edgePairs(p, q Path) iter.Seq2[Segment, Segment] {
	return func(yield func(s, t Segment) bool) {
		for s := range p.edges(p.Closed) {
			if c.stopped() {
				return
			}
			for t := range q.edges(q.Closed) {
				if !yield(s, t) {
					return
				}
			}
		}
	}
}

// PathsCross is ?#.
func (c *Calc) PathsCross(p, q Path) bool {
	if !p.bounds().Overlaps(q.bounds()) {
		return false
	}
	for s, t := range c.edgePairs(p, q) {
		if c.crosses(s, t) {
			return true
		}
	}
	return false
}

// PathsApart is <->, which a path without edges does not have.
func (c *Calc) PathsApart(p, q Path) float64 {
	var best nearest
	for s, t := range c.edgePairs(p, q) {
		best.offer(c.NearestToSegment(s, t))
	}
	c.Undefined = !best.found
	return best.distance
}
