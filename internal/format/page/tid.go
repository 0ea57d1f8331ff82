package page

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/pgsift/pgsift/tid"
)

// Layout: storage/itemptr.h.

// NoBlock is InvalidBlockNumber.
const NoBlock = 0xFFFFFFFF // InvalidBlockNumber

// TIDSize is the stored size of a TID.
const TIDSize = 6 // ItemPointerData

// LoadTID decodes a stored TID: the block's high half, its low half, and the offset.
func LoadTID(stored []byte) tid.TID {
	return tid.New(bits.RotateLeft32(binary.LittleEndian.Uint32(stored), 16), binary.LittleEndian.Uint16(stored[4:]))
}

// AppendTIDs appends a list of stored TIDs. The list must come with the two bytes before it, so that each takes one load.
func AppendTIDs(dst []tid.TID, padded []byte) []tid.TID {
	count := (len(padded) - 2) / TIDSize
	dst = slices.Grow(dst, count)[:len(dst)+count]
	for i, added := 0, dst[len(dst)-count:]; i < len(added); i++ {
		stored := binary.LittleEndian.Uint64(padded[i*TIDSize : i*TIDSize+8])
		added[i] = tid.New(bits.RotateLeft32(uint32(stored>>16), 16), uint16(stored>>48))
	}
	return dst
}
