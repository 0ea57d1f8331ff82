package walg

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

const (
	// An increment starts with "wi", its version, 0x55, the file's new size, and a count of pages.
	incrementMagic      = "wi1U"
	incrementHeaderSize = 16
	blockNumberSize     = 4
	// maxFileSize is far above any build's segment size.
	maxFileSize = 1 << 40
)

// increment is the pages of a file that changed since the parent backup. They follow their numbers.
type increment struct {
	fileSize int64
	blocks   []uint32
}

// decodeIncrement reads the front of an increment, whose stored size bounds what it allocates.
func decodeIncrement(stored int64, read func(offset, length int64) ([]byte, error)) (increment, error) {
	if stored < incrementHeaderSize {
		return increment{}, errors.New("is cut short")
	}
	header, err := read(0, incrementHeaderSize)
	if err != nil {
		return increment{}, err
	}
	if string(header[:len(incrementMagic)]) != incrementMagic {
		return increment{}, fmt.Errorf("starts with %q, which is no version that this pgsift knows", header[:len(incrementMagic)])
	}
	size, count := binary.LittleEndian.Uint64(header[4:]), int64(binary.LittleEndian.Uint32(header[12:]))
	if size > maxFileSize || size%page.Size != 0 || stored != incrementHeaderSize+count*(blockNumberSize+page.Size) {
		return increment{}, fmt.Errorf("has %d bytes for %d pages of a file of %d bytes", stored, count, size)
	}
	numbers, err := read(incrementHeaderSize, count*blockNumberSize)
	if err != nil {
		return increment{}, err
	}
	blocks := make([]uint32, count)
	for i := range blocks {
		blocks[i] = binary.LittleEndian.Uint32(numbers[i*blockNumberSize:])
		if i > 0 && blocks[i] <= blocks[i-1] {
			return increment{}, errors.New("has its pages out of order")
		}
	}
	return increment{int64(size), blocks}, nil
}

func (i increment) firstPage() int64 {
	return incrementHeaderSize + int64(len(i.blocks))*blockNumberSize
}

// fileOffset returns where the page at an offset of the increment belongs.
func (i increment) fileOffset(stored int64) int64 {
	return int64(i.blocks[(stored-i.firstPage())/page.Size]) * page.Size
}

// sources says where some pages of a file come from.
type sources struct {
	// changed has spans of each increment. The pages of one span are neighbours in the file too.
	changed [][]repository.Span
	// unchanged and zeros have spans of the file.
	unchanged, zeros []repository.Span
}

// locate takes the increments newest first.
func locate(increments []increment, spans []repository.Span) sources {
	s := sources{changed: make([][]repository.Span, len(increments))}
	for _, span := range spans {
		for offset := span.Offset; offset < span.End(); offset += page.Size {
			s.add(increments, offset)
		}
	}
	return s
}

func (s *sources) add(increments []increment, offset int64) {
	block := uint32(offset / page.Size)
	for n, i := range increments {
		// What an older backup has past a truncation never comes back.
		if offset >= i.fileSize {
			s.zeros = addPage(s.zeros, offset, true)
			return
		}
		index, found := slices.BinarySearch(i.blocks, block)
		if found {
			s.changed[n] = addPage(s.changed[n], i.firstPage()+int64(index)*page.Size, index > 0 && i.blocks[index-1] == block-1)
			return
		}
	}
	s.unchanged = addPage(s.unchanged, offset, true)
}

func addPage(spans []repository.Span, offset int64, mayJoin bool) []repository.Span {
	if mayJoin && len(spans) > 0 && spans[len(spans)-1].End() == offset {
		spans[len(spans)-1].Length += page.Size
		return spans
	}
	return append(spans, repository.Span{Offset: offset, Length: page.Size})
}
