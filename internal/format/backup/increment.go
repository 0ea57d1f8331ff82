package backup

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
)

// Layout: backup/basebackup_incremental.h.

// IncrementPrefix starts the name of a file that has only the pages that changed since the earlier backup.
const IncrementPrefix = "INCREMENTAL."

const (
	incrementalMagic = 0xd3ae1f0d // INCREMENTAL_MAGIC
	// The magic, the count of pages and the truncation length come before the block numbers.
	incrementFixedBytes = 12
	blockNumberBytes    = 4
)

// Increment is the header of such a file.
type Increment struct {
	// Blocks has the place in the segment of each page here, in ascending order. The pages start at Offset.
	Blocks []uint32
	Offset int64
	// TruncationLength is the block from which the earlier backups no longer count.
	TruncationLength uint32
}

// headerBytes pads the header to whole pages, unless none follows it.
func headerBytes(pages int64) int64 {
	if pages == 0 {
		return incrementFixedBytes
	}
	return (incrementFixedBytes + pages*blockNumberBytes + page.Size - 1) / page.Size * page.Size
}

// IncrementHeadBytes returns how much of the start of a file DecodeIncrement needs.
func IncrementHeadBytes(size int64) int64 {
	return min(size, headerBytes(min(size/page.Size, page.SegmentBlocks)))
}

// DecodeIncrement decodes the header of a file with the given size.
func DecodeIncrement(head []byte, size int64) (Increment, error) {
	if len(head) < incrementFixedBytes || binary.LittleEndian.Uint32(head) != incrementalMagic {
		return Increment{}, sqlstate.Corrupt("it does not start as an incremental file does")
	}
	pages := int64(binary.LittleEndian.Uint32(head[4:]))
	increment := Increment{Offset: headerBytes(pages), TruncationLength: binary.LittleEndian.Uint32(head[8:])}
	if pages > page.SegmentBlocks || increment.TruncationLength > page.SegmentBlocks {
		return Increment{}, sqlstate.Corrupt("its header counts more blocks than a segment has")
	}
	if want := increment.Offset + pages*page.Size; size != want || int64(len(head)) < increment.Offset {
		return Increment{}, sqlstate.Corrupt("it has %d bytes, but %d by its header", size, want)
	}
	increment.Blocks = make([]uint32, pages)
	for i := range increment.Blocks {
		block := binary.LittleEndian.Uint32(head[incrementFixedBytes+i*blockNumberBytes:])
		if block >= page.SegmentBlocks || i > 0 && block <= increment.Blocks[i-1] {
			return Increment{}, sqlstate.Corrupt("block %d in its header is out of order, or past the end of a segment", block)
		}
		increment.Blocks[i] = block
	}
	return increment, nil
}

// Length returns the number of blocks in the file that it stands for.
func (i Increment) Length() uint32 {
	if len(i.Blocks) == 0 {
		return i.TruncationLength
	}
	return max(i.TruncationLength, i.Blocks[len(i.Blocks)-1]+1)
}
