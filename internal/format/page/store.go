package page

import (
	"encoding/binary"
	"math/bits"

	"github.com/pgsift/pgsift/tid"
)

// Layout: storage/bufpage.h.

// StoreTID writes a TID in the form that LoadTID reads.
func StoreTID(stored []byte, t tid.TID) {
	binary.LittleEndian.PutUint32(stored, bits.RotateLeft32(t.Block(), 16))
	binary.LittleEndian.PutUint16(stored[4:], t.Offset())
}
