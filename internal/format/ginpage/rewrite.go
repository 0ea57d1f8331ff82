package ginpage

import (
	"encoding/binary"
	"slices"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/tid"
)

// Layout: access/ginblock.h.

// SegmentSize returns the size, with padding, of the segment that data starts with.
func SegmentSize(data []byte) (int, error) {
	_, size, err := cutSegment(data)
	if size > len(data) {
		return 0, errSegment
	}
	return size, err
}

// AppendMerged appends a padded segment that has the TIDs of another, which may
// be empty, and those of a list of uncompressed TIDs.
func AppendMerged(dst, segment, plain []byte) ([]byte, error) {
	var tids []tid.TID
	if len(segment) > 0 {
		unpadded, _, err := cutSegment(segment)
		if err == nil {
			tids, err = appendSegment(nil, unpadded)
		}
		if err != nil {
			return nil, err
		}
	}
	tids = appendPlain(tids, plain)
	if len(tids) == 0 {
		return dst, nil
	}
	slices.Sort(tids)
	pack := func(t tid.TID) uint64 { return uint64(t.Block())<<offsetBits | uint64(t.Offset()) }
	start := len(dst)
	dst = append(dst, make([]byte, segmentHeaderSize)...)
	page.StoreTID(dst[start:], tids[0])
	for i, t := range tids[1:] {
		dst = binary.AppendUvarint(dst, pack(t)-pack(tids[i]))
	}
	size := len(dst) - start - segmentHeaderSize
	binary.LittleEndian.PutUint16(dst[start+page.TIDSize:], uint16(size))
	return append(dst, make([]byte, size&1)...), nil
}
