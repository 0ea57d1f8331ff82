package builtin

import (
	"encoding/binary"
	"math"

	"github.com/pgsift/pgsift/internal/value/geometry"
)

// PointCoordinate is point[axis].
var PointCoordinate = fn2(func(point []byte, axis int64) (int64, error) {
	if axis != 0 && axis != 1 {
		return 0, errNull
	}
	return int64(binary.LittleEndian.Uint64(point[8*axis:])), nil
})

// Short names, for the many small functions here.
type (
	calc       = geometry.Calc
	geoPoint   = geometry.Point
	geoSegment = geometry.Segment
	geoLine    = geometry.Line
	geoBox     = geometry.Box
	geoCircle  = geometry.Circle
	geoPath    = geometry.Path
	geoPolygon = geometry.Polygon
)

func (r *registry) addGeometry() {
	r.addFigureMakers()
	r.addFigureMeasures()
	r.addFigureDistances()
	r.addFigureDirections()
	r.addFigureMeetings()
	r.addFigureContainment()
	r.addFigureComparisons()
	r.addFigureSides()
	for name, t := range map[string]geometry.Transform{"add": geometry.Add, "sub": geometry.Subtract, "mul": geometry.Multiply, "div": geometry.Divide} {
		geometric2(r, moving((*calc).MovePoint, t), "point_"+name)
		geometric2(r, moving((*calc).MoveBox, t), "box_"+name)
		geometric2(r, moving((*calc).MovePath, t), "path_"+name+"_pt")
		geometric2(r, moving((*calc).MoveCircle, t), "circle_"+name+"_pt")
	}
}

func moving[F any](move func(*calc, F, geometry.Transform, geoPoint) F, t geometry.Transform) func(*calc, F, geoPoint) F {
	return func(c *calc, figure F, by geoPoint) F { return move(c, figure, t, by) }
}

func (r *registry) addFigureMakers() {
	geometric2(r, func(_ *calc, x, y float64) geoPoint { return geoPoint{X: x, Y: y} }, "point")
	geometric1(r, (*calc).Middle, "point", "lseg_center")
	geometric1(r, (*calc).BoxCenter, "point", "center", "box_center")
	geometric1(r, func(_ *calc, o geoCircle) geoPoint { return o.Center }, "point", "center", "circle_center")
	geometric1(r, func(c *calc, g geoPolygon) geoPoint { return c.MeanCircle(g).Center }, "point", "poly_center")
	geometric2(r, func(_ *calc, from, to geoPoint) geoSegment { return geoSegment{From: from, To: to} }, "lseg")
	geometric1(r, exact1(geoBox.Diagonal), "lseg", "diagonal")
	geometric2(r, (*calc).LineThrough, "line")
	geometric2(r, exact2(geometry.BoxOf), "box")
	geometric1(r, func(_ *calc, p geoPoint) geoBox { return geoBox{High: p, Low: p} }, "box")
	geometric1(r, func(_ *calc, g geoPolygon) geoBox { return g.Bounds }, "box")
	geometric1(r, (*calc).InscribedBox, "box")
	geometric2(r, exact2(geoBox.Union), "bound_box")
	geometric2(r, func(_ *calc, center geoPoint, radius float64) geoCircle {
		return geoCircle{Center: center, Radius: radius}
	}, "circle")
	geometric1(r, (*calc).CircleAround, "circle")
	geometric1(r, (*calc).MeanCircle, "circle")
	geometric1(r, exact1(geoPolygon.Outline), "path")
	geometric1(r, func(_ *calc, p geoPath) geoPath { return geoPath{Points: p.Points, Closed: true} }, "pclose")
	geometric1(r, func(_ *calc, p geoPath) geoPath { return geoPath{Points: p.Points} }, "popen")
	geometric2(r, (*calc).Concat, "path_add")
	geometric1(r, (*calc).Filled, "polygon")
	geometric1(r, (*calc).BoxPolygon, "polygon")
	geometric2(r, (*calc).RegularPolygon, "polygon")
	geometric1(r, func(c *calc, o geoCircle) geoPolygon { return c.RegularPolygon(12, o) }, "polygon")
}

func (r *registry) addFigureMeasures() {
	geometric1(r, (*calc).BoxArea, "area")
	geometric1(r, (*calc).CircleArea, "area")
	geometric1(r, (*calc).PathArea, "area")
	geometric1(r, (*calc).Width, "width")
	geometric1(r, (*calc).Height, "height")
	geometric1(r, (*calc).Diameter, "diameter")
	geometric1(r, func(_ *calc, o geoCircle) float64 { return o.Radius }, "radius")
	geometric1(r, (*calc).Length, "length", "lseg_length")
	geometric1(r, (*calc).PathLength, "length", "path_length")
	geometric1(r, exact1(geoPath.Len), "npoints", "path_npoints")
	geometric1(r, exact1(geoPolygon.Len), "npoints", "poly_npoints")
	geometric1(r, func(_ *calc, p geoPath) bool { return p.Closed }, "isclosed")
	geometric1(r, func(_ *calc, p geoPath) bool { return !p.Closed }, "isopen")
	geometric2(r, (*calc).Slope, "slope")
}

// search finds the point of one figure that is nearest to another, and its distance.
type search[A, B any] func(*calc, A, B) (geoPoint, float64)

func distanceBy[A, B any](find search[A, B]) func(*calc, A, B) float64 {
	return func(c *calc, a A, b B) float64 {
		_, distance := find(c, a, b)
		return distance
	}
}

func closestBy[A, B any](find search[A, B]) func(*calc, A, B) geoPoint {
	return func(c *calc, a A, b B) geoPoint {
		p, distance := find(c, a, b)
		c.Undefined = math.IsNaN(distance)
		return p
	}
}

// addSearch adds <-> and ## for two figures, which their functions' names know by letters.
func addSearch[A, B any](r *registry, find search[A, B], a, b string) {
	commuting(r, distanceBy(find), "dist_"+a+b, "dist_"+b+a)
	geometric2(r, closestBy(find), "close_"+a+b)
}

func (r *registry) addFigureDistances() {
	addSearch(r, (*calc).NearestOnLine, "p", "l")
	addSearch(r, (*calc).NearestOnSegment, "p", "s")
	addSearch(r, (*calc).NearestInBox, "p", "b")
	geometric2(r, closestBy((*calc).BoxToSegment), "close_sb")
	geometric2(r, closestBy((*calc).ClosestToLine), "close_ls")
	geometric2(r, closestBy((*calc).ClosestOfSegments), "close_lseg")
	commuting(r, (*calc).SegmentToBox, "dist_sb", "dist_bs")
	commuting(r, distanceBy((*calc).NearestToLine), "dist_sl", "dist_ls")
	commuting(r, (*calc).PointToPath, "dist_ppath", "dist_pathp")
	commuting(r, (*calc).PointToPolygon, "dist_ppoly", "dist_polyp")
	commuting(r, (*calc).PointToCircle, "dist_pc", "dist_cpoint")
	commuting(r, (*calc).CircleToPolygon, "dist_cpoly", "dist_polyc")
	geometric2(r, (*calc).Distance, "point_distance")
	geometric2(r, distanceBy((*calc).NearestToSegment), "lseg_distance")
	geometric2(r, (*calc).LinesApart, "line_distance")
	geometric2(r, func(c *calc, a, b geoBox) float64 { return c.Distance(c.BoxCenter(a), c.BoxCenter(b)) }, "box_distance")
	geometric2(r, (*calc).CirclesApart, "circle_distance")
	geometric2(r, (*calc).PathsApart, "path_distance")
	geometric2(r, (*calc).PolygonsApart, "poly_distance")
}

func (r *registry) addFigureDirections() {
	geometric2(r, func(_ *calc, p, q geoPoint) bool { return geoSegment{From: p, To: q}.IsVertical() }, "isvertical", "point_vert")
	geometric2(r, func(_ *calc, p, q geoPoint) bool { return geoSegment{From: p, To: q}.IsHorizontal() }, "ishorizontal", "point_horiz")
	geometric1(r, exact1(geoSegment.IsVertical), "isvertical", "lseg_vertical")
	geometric1(r, exact1(geoSegment.IsHorizontal), "ishorizontal", "lseg_horizontal")
	geometric1(r, exact1(geoLine.IsVertical), "isvertical", "line_vertical")
	geometric1(r, exact1(geoLine.IsHorizontal), "ishorizontal", "line_horizontal")
	geometric2(r, (*calc).Parallel, "isparallel", "lseg_parallel")
	geometric2(r, (*calc).Perpendicular, "isperp", "lseg_perp")
	geometric2(r, func(c *calc, l, m geoLine) bool { return !whether((*calc).LinesMeet)(c, l, m) }, "isparallel", "line_parallel")
	geometric2(r, (*calc).LinesPerpendicular, "isperp", "line_perp")
}

// meeting finds the point that two figures share.
type meeting[A, B any] func(*calc, A, B) (geoPoint, bool)

func whether[A, B any](find meeting[A, B]) func(*calc, A, B) bool {
	return func(c *calc, a A, b B) bool {
		_, meet := find(c, a, b)
		return meet
	}
}

func where[A, B any](find meeting[A, B]) func(*calc, A, B) geoPoint {
	return func(c *calc, a A, b B) geoPoint {
		p, meet := find(c, a, b)
		c.Undefined = !meet
		return p
	}
}

func (r *registry) addFigureMeetings() {
	geometric2(r, whether((*calc).LinesMeet), "line_intersect")
	geometric2(r, where((*calc).LinesMeet), "line_interpt")
	geometric2(r, whether((*calc).SegmentsMeet), "lseg_intersect")
	geometric2(r, where((*calc).SegmentsMeet), "lseg_interpt")
	geometric2(r, whether((*calc).SegmentMeetsLine), "inter_sl")
	geometric2(r, (*calc).SegmentMeetsBox, "inter_sb")
	geometric2(r, (*calc).LineMeetsBox, "inter_lb")
	geometric2(r, (*calc).PathsCross, "path_inter")
	geometric2(r, exact2(geoBox.Overlaps), "box_overlap")
	geometric2(r, (*calc).CirclesOverlap, "circle_overlap")
	geometric2(r, (*calc).PolygonsOverlap, "poly_overlap")
	geometric2(r, func(c *calc, a, b geoBox) geoBox {
		c.Undefined = !a.Overlaps(b)
		return a.Intersection(b)
	}, "box_intersect")
}

func (r *registry) addFigureContainment() {
	geometric2(r, (*calc).OnLine, "on_pl")
	geometric2(r, (*calc).OnSegment, "on_ps")
	geometric2(r, func(c *calc, s geoSegment, l geoLine) bool { return c.OnLine(s.From, l) && c.OnLine(s.To, l) }, "on_sl")
	geometric2(r, func(_ *calc, s geoSegment, b geoBox) bool { return b.Has(s.From) && b.Has(s.To) }, "on_sb")
	commuting(r, exact2(geoBox.Has), "box_contain_pt", "on_pb")
	commuting(r, (*calc).OnPath, "on_ppath", "path_contain_pt")
	commuting(r, (*calc).InCircle, "pt_contained_circle", "circle_contain_pt")
	commuting(r, func(c *calc, g geoPolygon, p geoPoint) bool { return c.Encloses(g.Points, p) }, "poly_contain_pt", "pt_contained_poly")
	commuting(r, exact2(geoBox.Contains), "box_contain", "box_contained")
	commuting(r, (*calc).CircleContains, "circle_contain", "circle_contained")
	commuting(r, (*calc).PolygonContains, "poly_contain", "poly_contained")
}

func bySize[F any](size func(*calc, F) float64, compare func(a, b float64) bool) func(*calc, F, F) bool {
	return func(c *calc, a, b F) bool { return compare(size(c, a), size(c, b)) }
}

func (r *registry) addFigureComparisons() {
	geometric2(r, exact2(geoPoint.Same), "point_eq")
	geometric2(r, func(_ *calc, p, q geoPoint) bool { return !p.Same(q) }, "point_ne")
	geometric2(r, exact2(geoSegment.Same), "lseg_eq")
	geometric2(r, func(_ *calc, s, t geoSegment) bool { return !s.Same(t) }, "lseg_ne")
	geometric2(r, (*calc).SameLine, "line_eq")
	geometric2(r, exact2(geoBox.Same), "box_same")
	geometric2(r, exact2(geoCircle.Same), "circle_same")
	geometric2(r, (*calc).SamePolygon, "poly_same")
	for name, compare := range geometry.Comparisons {
		geometric2(r, bySize((*calc).CircleArea, compare), "circle_"+name)
		if name != "ne" {
			geometric2(r, bySize((*calc).BoxArea, compare), "box_"+name)
			geometric2(r, bySize(func(_ *calc, p geoPath) float64 { return float64(p.Len()) }, compare), "path_n_"+name)
		}
		if name != "ne" && name != "eq" {
			geometric2(r, bySize((*calc).Length, compare), "lseg_"+name)
		}
	}
}

func (r *registry) addFigureSides() {
	for side, names := range map[geometry.Side][2]string{
		geometry.Before: {"left", "below"}, geometry.NotBeyond: {"overleft", "overbelow"},
		geometry.After: {"right", "above"}, geometry.NotBefore: {"overright", "overabove"},
		geometry.EndsBefore: {"", "below_eq"}, geometry.StartsBeyond: {"", "above_eq"},
	} {
		for axis, name := range names {
			if name != "" {
				r.addFigureSide(name, side, axis == 1)
			}
		}
	}
}

func (r *registry) addFigureSide(name string, side geometry.Side, vertical bool) {
	lies := func(a, b geoBox, exact bool) bool { return a.Span(vertical).Lies(side, b.Span(vertical), exact) }
	geometric2(r, func(_ *calc, a, b geoBox) bool { return lies(a, b, false) }, "box_"+name)
	if side == geometry.EndsBefore || side == geometry.StartsBeyond {
		return
	}
	geometric2(r, func(_ *calc, a, b geoPolygon) bool { return lies(a.Bounds, b.Bounds, true) }, "poly_"+name)
	geometric2(r, func(c *calc, a, b geoCircle) bool {
		return c.CircleSpan(a, vertical).Lies(side, c.CircleSpan(b, vertical), false)
	}, "circle_"+name)
	if side == geometry.Before || side == geometry.After {
		geometric2(r, func(_ *calc, p, q geoPoint) bool {
			return lies(geoBox{High: p, Low: p}, geoBox{High: q, Low: q}, false)
		}, "point_"+name)
	}
}
