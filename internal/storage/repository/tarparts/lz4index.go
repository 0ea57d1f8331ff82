package tarparts

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/pgsift/pgsift/internal/storage/repository"
)

// These are from the LZ4 frame format.
const (
	lz4Magic = "\x04\x22\x4d\x18"
	// The bits of the FLG byte.
	flagIndependent, flagBlockChecksum, flagContentSize, flagDictionary = 1 << 5, 1 << 4, 1 << 3, 1 << 0
	// minFrameHeader has the magic number, FLG, BD and a checksum.
	minFrameHeader = 7
	// wordSize is that of a block's length and of a checksum.
	wordSize = 4
	// uncompressedBit is in a block's length.
	uncompressedBit = 1 << 31
)

// lz4Block is where a block's data lies in the object.
type lz4Block struct {
	repository.Span
	IsUncompressed bool
}

// lz4Index leads back into the part of a frame that has been read. Block n unpacks to the bytes from n*BlockSize.
// A copy stays valid while the original grows.
type lz4Index struct {
	BlockSize int64
	Blocks    []lz4Block
	// Covered is how many unpacked bytes that has been seen to hold for.
	Covered int64
}

// lz4Indexer stands before a decoder, and notes the blocks that it takes.
type lz4Indexer struct {
	lz4Index
	stored      io.Reader
	trailerSize int64
	position    int64
	// nextWord is where the next block's length lies, and word is what has come of it.
	nextWord int64
	word     []byte
	hasEnded bool
}

// newLZ4Indexer returns nil unless a file starts with a frame whose blocks are independent.
func newLZ4Indexer(stored io.Reader, start []byte) *lz4Indexer {
	if len(start) < minFrameHeader || !bytes.HasPrefix(start, []byte(lz4Magic)) {
		return nil
	}
	flags, sizeCode := start[len(lz4Magic)], start[len(lz4Magic)+1]>>4&7
	if flags&(flagIndependent|flagDictionary) != flagIndependent {
		return nil
	}
	x := &lz4Indexer{lz4Index: lz4Index{BlockSize: 1 << (8 + 2*sizeCode)}, stored: stored, nextWord: minFrameHeader}
	if flags&flagContentSize != 0 {
		x.nextWord += 8
	}
	if flags&flagBlockChecksum != 0 {
		x.trailerSize = wordSize
	}
	return x
}

func (x *lz4Indexer) Read(into []byte) (int, error) {
	n, err := x.stored.Read(into)
	start := x.position
	x.position += int64(n)
	for !x.hasEnded && x.nextWord+int64(len(x.word)) < x.position {
		x.word = append(x.word, into[x.nextWord+int64(len(x.word))-start])
		if len(x.word) == wordSize {
			x.addBlock(binary.LittleEndian.Uint32(x.word))
			x.word = x.word[:0]
		}
	}
	return n, err
}

func (x *lz4Indexer) addBlock(word uint32) {
	if word == 0 {
		x.hasEnded = true
		return
	}
	block := lz4Block{repository.Span{Offset: x.nextWord + wordSize, Length: int64(word &^ uncompressedBit)}, word&uncompressedBit != 0}
	x.Blocks = append(x.Blocks, block)
	x.nextWord = block.End() + x.trailerSize
}

// limit keeps a read of unpacked bytes from passing where a block should end.
func (x *lz4Indexer) limit(into []byte, unpacked int64) []byte {
	return into[:min(int64(len(into)), x.BlockSize-unpacked%x.BlockSize)]
}

// note is told how much the decoder has given. A writer may end a block early, and the index stops at such a one.
func (x *lz4Indexer) note(unpacked int64) {
	if !x.hasEnded && unpacked == int64(len(x.Blocks))*x.BlockSize {
		x.Covered = unpacked
	}
}

// finish covers the last block, unless another frame followed it.
func (x *lz4Indexer) finish(unpacked int64) {
	if x.Covered == int64(len(x.Blocks)-1)*x.BlockSize && x.position <= x.nextWord+2*wordSize {
		x.Covered = unpacked
	}
}
