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

	segmentShift      = 16
	maxSegmentWords   = 1 << segmentShift
	firstSegmentWords = 1 << 10
	maxSegments       = 1 << (32 - segmentShift)

	// A chunk's size is a power of two from minChunkWords up, or maxChunkWords.
	minChunkWords = 4
	maxChunkWords = runPages * maxWidth
	chunkClasses  = 13
)

// arena allocates chunks of words from segments that never move.
type arena struct {
	mem      *memctx.Context
	segments [][]uint32
	// opened counts the segments used since the last reset.
	opened int
	// Chunks are cut from the room words that start at next.
	next ref
	room uint32
	// freed heads a list for each class, linked through the chunks' first words.
	freed [chunkClasses]ref
	// live counts the words in chunks that are not freed.
	live int64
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
		a.pushFreed(at, size)
	}
}

func (a *arena) pushFreed(at ref, size uint32) {
	class := classOf(size)
	*a.word(at), a.freed[class] = a.freed[class], at
}

// refill finds new room: a larger freed chunk if there is one, or else the next segment.
func (a *arena) refill(size uint32) error {
	for a.room > 0 {
		piece := uint32(1) << (bits.Len32(a.room) - 1)
		a.pushFreed(a.next, piece)
		a.next += piece
		a.room -= piece
	}
	for class := classOf(size) + 1; class < chunkClasses; class++ {
		if at := a.freed[class]; at != 0 {
			a.freed[class] = *a.word(at)
			a.next, a.room = at, classWords(class)
			return nil
		}
	}
	if a.opened == len(a.segments) {
		if err := a.addSegment(); err != nil {
			return err
		}
	}
	a.next, a.room = ref(a.opened)<<segmentShift, uint32(len(a.segments[a.opened]))
	a.opened++
	if a.next == 0 {
		a.next, a.room = minChunkWords, a.room-minChunkWords
	}
	return nil
}

func (a *arena) addSegment() error {
	size := firstSegmentWords
	switch n := len(a.segments); {
	case n == maxSegments:
		return sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "TID bitmap is too large")
	case n > 0:
		size = min(2*len(a.segments[n-1]), maxSegmentWords)
	}
	segment, err := memctx.Make[uint32](a.mem, size)
	if err != nil {
		return err
	}
	a.segments = append(a.segments, segment)
	return nil
}

// reset frees every chunk and keeps the segments.
func (a *arena) reset() {
	a.opened, a.room, a.live = 0, 0, 0
	a.freed = [chunkClasses]ref{}
}
