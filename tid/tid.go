// Package tid defines the tuple identifier: where a row version lies in a table.
package tid

import "strconv"

// TID is a block number and a 1-based offset within that block. TIDs compare
// with < in the table's physical order.
type TID uint64

// New returns the TID of an offset in a block.
func New(block uint32, offset uint16) TID {
	return TID(block)<<16 | TID(offset)
}

// Block returns the block number.
func (t TID) Block() uint32 { return uint32(t >> 16) }

// Offset returns the position of the row's line pointer in its block.
func (t TID) Offset() uint16 { return uint16(t) }

// String returns the form that PostgreSQL prints, such as "(12,3)".
func (t TID) String() string {
	return "(" + strconv.FormatUint(uint64(t.Block()), 10) + "," + strconv.Itoa(int(t.Offset())) + ")"
}
