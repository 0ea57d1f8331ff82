package builtin

import "encoding/binary"

// PointCoordinate is point[axis].
var PointCoordinate = fn2(func(point []byte, axis int64) (int64, error) {
	if axis != 0 && axis != 1 {
		return 0, errNull
	}
	return int64(binary.LittleEndian.Uint64(point[8*axis:])), nil
})
