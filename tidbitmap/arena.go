package tidbitmap

import (
	"math/bits"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/memctx"
)

// A ref locates a word of an arena: a segment's index above a position in it.
// Zero refers to nothing.
type ref = uint32

const (
	wordBytes = 4

	segmentShift    = 16
	maxSegmentWords = 1 << segmentShift
	minSegmentWords = 1 << 10
	maxSegments     = 1 << (32 - segmentShift)

	// A chunk's size is a power of two from minChunkWords up, or maxChunkWords.
	minChunkWords = 4
	maxChunkWords = runPages * maxWidth
	chunkClasses  = 13
)

// arena allocates chunks of words from segments that never move.
type arena struct {
	mem      *memctx.Context
	budget   int64
	segments [][]uint32
	// opened counts the segments used since the last reset, and footprint their words.
	opened    int
	footprint int64
	// Chunks are cut from the room words that start at next.
	next ref
	room uint32
	// freed heads a list for each class, linked through the chunks' first words.
	freed [chunkClasses]ref
	// live counts the words in chunks that are not freed, and freedLately those
	// freed since the last coalescing.
	live, freedLately int64
}

// chunkWords returns the size of the smallest chunk that holds n words, or 0 for none.
func chunkWords(n uint32) uint32 {
	if n == 0 {
		return 0
	}
	return classWords(classOf(max(n, minChunkWords)))
}

func classOf(size uint32) int     { return bits.Len32(size - 1) }
func classWords(class int) uint32 { return min(uint32(1)<<class, maxChunkWords) }

func (a *arena) word(at ref) *uint32 { return &a.segments[at>>segmentShift][uint16(at)] }

func (a *arena) words(at ref, n uint32) []uint32 {
	start := int(uint16(at))
	return a.segments[at>>segmentShift][start : start+int(n)]
}

// alloc returns a chunk that is not zeroed. size must come from chunkWords.
func (a *arena) alloc(size uint32) (ref, error) {
	class := classOf(size)
	at := a.freed[class]
	if at != 0 {
		a.freed[class] = *a.word(at)
	} else {
		for a.room < size {
			if err := a.refill(size); err != nil {
				return 0, err
			}
		}
		at = a.next
		a.next += size
		a.room -= size
	}
	a.live += int64(size)
	return at, nil
}

func (a *arena) allocZeroed(size uint32) (ref, error) {
	at, err := a.alloc(size)
	if err == nil {
		clear(a.words(at, size))
	}
	return at, err
}

// free does nothing for a size of 0.
func (a *arena) free(at ref, size uint32) {
	if size != 0 {
		a.live -= int64(size)
		a.freedLately += int64(size)
		a.pushFreed(at, size)
	}
}

func (a *arena) pushFreed(at ref, size uint32) {
	class := classOf(size)
	*a.word(at), a.freed[class] = a.freed[class], at
}

// recycle puts a stretch of any length on the free lists.
func (a *arena) recycle(at ref, size uint32) {
	for size > 0 {
		piece := uint32(maxChunkWords)
		if size < piece {
			piece = 1 << (bits.Len32(size) - 1)
		}
		a.pushFreed(at, piece)
		at += piece
		size -= piece
	}
}

// refill finds new room: a freed chunk if one is large enough, or else the next segment.
func (a *arena) refill(size uint32) error {
	a.recycle(a.next, a.room)
	a.room = 0
	if a.reopenFreed(size) {
		return nil
	}
	// Coalescing waits until memory matters, and until enough was freed to pay for it.
	if a.footprint*wordBytes >= a.budget && a.freedLately >= a.footprint/8 {
		a.coalesce()
		if a.reopenFreed(size) {
			return nil
		}
	}
	if a.opened == len(a.segments) {
		if err := a.addSegment(size); err != nil {
			return err
		}
	}
	a.next, a.room = ref(a.opened)<<segmentShift, uint32(len(a.segments[a.opened]))
	a.opened++
	a.footprint += int64(a.room)
	if a.next == 0 {
		a.next, a.room = minChunkWords, a.room-minChunkWords
	}
	return nil
}

func (a *arena) reopenFreed(size uint32) bool {
	for class := classOf(size); class < chunkClasses; class++ {
		if at := a.freed[class]; at != 0 {
			a.freed[class] = *a.word(at)
			a.next, a.room = at, classWords(class)
			return true
		}
	}
	return false
}

// addSegment grows the arena by about a quarter, and by enough for a chunk of the given size.
func (a *arena) addSegment(size uint32) error {
	if len(a.segments) == maxSegments {
		return sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "TID bitmap is too large")
	}
	wanted := max(minSegmentWords, size, uint32(min(a.footprint/4, maxSegmentWords)))
	segment, err := memctx.Make[uint32](a.mem, 1<<bits.Len32(wanted-1))
	if err != nil {
		return err
	}
	a.segments = append(a.segments, segment)
	return nil
}

// reset frees every chunk and keeps the segments.
func (a *arena) reset() {
	a.opened, a.footprint, a.room, a.live, a.freedLately = 0, 0, 0, 0, 0
	a.freed = [chunkClasses]ref{}
}
