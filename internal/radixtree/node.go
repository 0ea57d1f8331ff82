package radixtree

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"
)

// kind is a node's size.
type kind uint8

const (
	// sorted4 and sorted16 list their digits in order, beside their slots.
	sorted4 kind = iota
	sorted16
	// indexed48 has for each digit the number of its slot, from 1, or else 0.
	indexed48
	// direct256 has a slot for each digit.
	direct256
	kinds
)

// A node is a word with its count, then its digits, then its slots.
const countBytes = 8

var (
	digitBytes = [kinds]int{8, 16, 256, 0}
	capacity   = [kinds]int{4, 16, 48, 256}
)

func (k kind) bytes() int { return countBytes + digitBytes[k] + 8*capacity[k] }

// node is a node's address with its kind in the low bits, so that a search
// knows where to look before it has loaded anything. 0 is no node.
type node uint64

func (n node) kind() kind                   { return kind(n) % kinds }
func (n node) at(offset int) unsafe.Pointer { return unsafe.Add(pointerIn(uint64(n)), offset) }
func (n node) count() *int64                { return (*int64)(n.at(0)) }
func (n node) chunk() []byte                { return unsafe.Slice((*byte)(n.at(0)), n.kind().bytes()) }
func (n node) digits() []byte               { return n.chunk()[countBytes:][:digitBytes[n.kind()]] }

func (n node) slots() []uint64 {
	return unsafe.Slice((*uint64)(n.at(countBytes+digitBytes[n.kind()])), capacity[n.kind()])
}

// directSlot is find for a direct256, small enough to inline.
func (n node) directSlot(digit uint8) *uint64 {
	return (*uint64)(unsafe.Add(nil, uint64(n)-uint64(direct256)+countBytes+8*uint64(digit)))
}

// find returns a digit's slot, or nil if it has none. A direct256's may hold 0.
func (n node) find(digit uint8) *uint64 {
	var position int
	switch n.kind() {
	case direct256:
		return n.directSlot(digit)
	case indexed48:
		position = int((*[256]byte)(n.at(countBytes))[digit]) - 1
	default:
		// A sorted4's second word is a slot, but a match there lies past its count.
		digits := (*[16]byte)(n.at(countBytes))
		first, second := firstMatch(digits[:8], digit), firstMatch(digits[8:], digit)
		position = first + second&-(first>>3)
	}
	if uint(position) >= uint(*n.count()) {
		return nil
	}
	return (*uint64)(n.at(countBytes + digitBytes[n.kind()] + 8*position))
}

// firstMatch compares eight digits at once, and returns the position of the first equal one, or 8.
func firstMatch(digits []byte, digit uint8) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	differences := binary.LittleEndian.Uint64(digits) ^ uint64(digit)*ones
	return bits.TrailingZeros64((differences-ones)&^differences&highBits) >> 3
}

// child returns what a digit's slot holds, or 0.
func (n node) child(digit uint8) uint64 {
	if slot := n.find(digit); slot != nil {
		return *slot
	}
	return 0
}

// add gives a slot to a digit that has none. The node must have room.
func (n node) add(digit uint8, child uint64) {
	digits, slots, count := n.digits(), n.slots(), int(*n.count())
	switch n.kind() {
	case direct256:
		slots[digit] = child
	case indexed48:
		digits[digit], slots[count] = byte(count+1), child
	default:
		position := count
		for ; position > 0 && digits[position-1] > digit; position-- {
			digits[position], slots[position] = digits[position-1], slots[position-1]
		}
		digits[position], slots[position] = digit, child
	}
	*n.count()++
}

// remove takes away the slot of a digit that has one.
func (n node) remove(digit uint8) {
	digits, slots, count := n.digits(), n.slots(), int(*n.count())
	switch n.kind() {
	case direct256:
		slots[digit] = 0
	case indexed48:
		// The last slot fills the gap.
		gap := digits[digit]
		digits[slices.Index(digits, byte(count))], slots[gap-1] = gap, slots[count-1]
		digits[digit] = 0
	default:
		position := slices.Index(digits, digit)
		copy(digits[position:], digits[position+1:count])
		copy(slots[position:], slots[position+1:count])
	}
	*n.count()--
}

// next returns the first digit that has a child, and that child, at or after a
// cursor that starts at 0. It also returns the next cursor. The child is 0 at the end.
func (n node) next(cursor int) (digit uint8, child uint64, following int) {
	digits, slots := n.digits(), n.slots()
	switch n.kind() {
	case direct256:
		for ; cursor < len(slots); cursor++ {
			if slots[cursor] != 0 {
				return uint8(cursor), slots[cursor], cursor + 1
			}
		}
	case indexed48:
		for ; cursor < len(digits); cursor++ {
			if digits[cursor] != 0 {
				return uint8(cursor), slots[digits[cursor]-1], cursor + 1
			}
		}
	default:
		if cursor < int(*n.count()) {
			return digits[cursor], slots[cursor], cursor + 1
		}
	}
	return 0, 0, cursor
}
