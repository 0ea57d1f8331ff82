package builtin

import "encoding/binary"

// PointCoordinate is point[axis].
var PointCoordinate = fn2(func(point []byte, axis int64) (int64, error) {
	if axis != 0 && axis != 1 {
		return 0, errNull
	}
	return int64(binary.LittleEndian.Uint64(point[8*axis:])), nil
})

func (r *registry) addGeometry() {
	le := binary.LittleEndian
	r.add("point(float8,float8)", build2(func(dst []byte, x, y int64) ([]byte, error) {
		return le.AppendUint64(le.AppendUint64(dst, uint64(x)), uint64(y)), nil
	}))
	r.add("center(circle)", total1(func(circle []byte) []byte { return circle[:16] }))
	r.add("radius(circle)", total1(func(circle []byte) int64 { return int64(le.Uint64(circle[16:])) }))
	points := counted(func(stored []byte) int { return int(le.Uint32(stored)) })
	r.add("npoints(path)", points)
	r.add("npoints(polygon)", points)
}
