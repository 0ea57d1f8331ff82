package page

import (
	"encoding/binary"
	"math/bits"

	"github.com/pgsift/pgsift/tid"
)

// TIDSize is the stored size of a TID.
const TIDSize = 6

// LoadTID decodes a stored TID: the block's high half, its low half, and the offset.
func LoadTID(stored []byte) tid.TID {
	return tid.New(bits.RotateLeft32(binary.LittleEndian.Uint32(stored), 16), binary.LittleEndian.Uint16(stored[4:]))
}
