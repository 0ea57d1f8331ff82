package radixtree

import "unsafe"

const (
	// MaxWord is the largest value that is embedded in its slot.
	MaxWord = 1<<63 - 1
	// MaxBytes is the length of the longest value.
	MaxBytes = 1<<(64-addressBits) - 1

	// The kernel maps nothing above 48 bits unless it is asked to.
	addressBits = 48
	// Chunks are aligned to 8, which leaves an address's low bits for flags.
	addressMask = 1<<addressBits - 8

	embeddedFlag = 1
	// reusableFlag marks bytes that can be freed.
	reusableFlag = 2
)

// Value is what a key's slot holds: nothing (0), a word, or the place and length
// of some bytes. It is valid until its key is set or deleted.
type Value uint64

// IsWord reports whether v was stored by SetWord.
func (v Value) IsWord() bool { return v&embeddedFlag != 0 }

// Word returns what SetWord stored.
func (v Value) Word() uint64 { return uint64(v >> 1) }

// Bytes returns what SetBytes stored, without touching it. v must not be a word.
func (v Value) Bytes() []byte {
	return (*[MaxBytes]byte)(pointerIn(uint64(v)))[: v>>addressBits : v>>addressBits]
}

// pointerIn returns the address in a slot. It is one in a pool's memory, which
// never moves, is never unmapped, and is nothing to the garbage collector.
func pointerIn(slot uint64) unsafe.Pointer { return unsafe.Add(nil, slot&addressMask) }

func addressOf(chunk []byte) uint64 { return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(chunk)))) }
