package pgbackrest

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// A map is a flags word, and then runs of the file's blocks that one backup holds. Numbers are LEB128. Each run starts with
// the backup's index in the manifest's references, and has one or more super blocks. The low bits of a number are flags.
const (
	flagVersion = 1

	// Of a reference.
	flagLastRun      = 1
	flagBundle       = 2 // the first time: a bundle follows
	flagContinue     = 2 // later: the run starts in the super block that this reference used last
	flagOffset       = 4 // an offset, or later a gap, follows
	flagContinueLast = 4 // with flagContinue: the run has no other super block
	referenceShift   = 3

	// Of a super block's stored length.
	flagLastSuperBlock = 1
	flagSizeChange     = 2 // its unpacked size follows
	flagPartial        = 4 // a count of blocks follows, in place of all of them
	lengthShift        = 3

	// Of an unpacked size, or a count: a remainder, or the blocks to skip, follows.
	flagMore = 1

	// maxSuperBlockSize is above the most that repo-block-size-super-full allows.
	maxSuperBlockSize = 1 << 31
)

// blockMap places each block of a file, whichever backup holds it.
type blockMap struct {
	superBlocks []superBlock
	// owners has each block's index in superBlocks.
	owners []int32
	// checksums has those of the blocks, end to end.
	checksums []byte
}

// superBlock is some blocks that were compressed and encrypted as one.
type superBlock struct {
	reference int
	// bundle is 0 for the file's own object.
	bundle, offset, length int64
	// stretches are those of its blocks that the file still has, in order.
	stretches []stretch
}

// stretch is blocks that adjoin both in the file and in a super block.
type stretch struct{ inFile, inSuperBlock, count int64 }

// cursor is how far the map has come in one reference.
type cursor struct {
	// superBlock is the index of the one used last, size its unpacked size, and next a block in it.
	superBlock int
	size, next int64
	// bundle and end are where the following one starts.
	bundle, end int64
}

type mapDecoder struct {
	blockMap
	file    fileEntry
	data    []byte
	cursors []*cursor
	// lastLength is the stored length that the next is a difference from.
	lastLength int64
	failed     bool
}

// decodeBlockMap takes the number of references that the manifest has.
func decodeBlockMap(data []byte, file fileEntry, references int) (*blockMap, error) {
	d := &mapDecoder{file: file, data: data, cursors: make([]*cursor, references)}
	if d.number()&flagVersion != 0 {
		return nil, sqlstate.Errorf(sqlstate.FeatureNotSupported, "this version of pgBackRest's block map is not supported").
			WithHint("Use a newer pgsift, or restore the backup with pgBackRest.")
	}
	for last := false; !last && !d.failed; {
		last = d.run()
	}
	blocks := (file.Size + file.blockSize() - 1) / file.blockSize()
	if d.failed || len(d.data) > 0 || int64(len(d.owners)) != blocks {
		return nil, sqlstate.Corrupt("its block map cannot be decoded")
	}
	return &d.blockMap, nil
}

func (d *mapDecoder) require(ok bool) bool {
	d.failed = d.failed || !ok
	return !d.failed
}

// number returns 0 once the decoder has failed.
func (d *mapDecoder) number() int64 {
	value, n := binary.Uvarint(d.data)
	if !d.require(n > 0 && value <= maxSize) {
		return 0
	}
	d.data = d.data[n:]
	return int64(value)
}

// numberIf reads a number that is there only if a flag is set.
func (d *mapDecoder) numberIf(flag int64) int64 {
	if flag == 0 {
		return 0
	}
	return d.number()
}

// run reports whether it was the last.
func (d *mapDecoder) run() bool {
	head := d.number()
	if !d.require(head>>referenceShift < int64(len(d.cursors))) {
		return true
	}
	reference := int(head >> referenceShift)
	at := d.cursors[reference]
	done := false
	switch {
	case at == nil:
		at = &cursor{size: d.file.blockSize()}
		at.bundle = d.numberIf(head & flagBundle)
		at.end = d.numberIf(head & flagOffset)
		d.cursors[reference] = at
	case head&flagContinue == 0:
		at.end += d.numberIf(head & flagOffset)
	default:
		d.blocks(at, true)
		done = head&flagContinueLast != 0
	}
	for !done && !d.failed {
		done = d.superBlock(reference, at)
	}
	return head&flagLastRun != 0
}

// superBlock reads a new one, and reports whether it ends the run.
func (d *mapDecoder) superBlock(reference int, at *cursor) bool {
	head := d.number()
	length := head >> lengthShift
	if d.lastLength != 0 {
		length = d.lastLength + (length>>1 ^ -(length & 1))
	}
	if head&flagSizeChange != 0 {
		size := d.number()
		d.require(size>>1 <= maxSuperBlockSize)
		at.size = size>>1*d.file.blockSize() + d.numberIf(size&flagMore)
	}
	if !d.require(length > 0 && length <= maxSuperBlockSize && at.size > 0 && at.size <= maxSuperBlockSize && at.end <= maxSize) {
		return true
	}
	at.superBlock, at.next = len(d.superBlocks), 0
	d.superBlocks = append(d.superBlocks, superBlock{reference: reference, bundle: at.bundle, offset: at.end, length: length})
	at.end += length
	d.blocks(at, head&flagPartial != 0)
	return head&flagLastSuperBlock != 0
}

// blocks reads the file's next blocks, which are in the reference's current super block.
func (d *mapDecoder) blocks(at *cursor, partial bool) {
	total := (at.size + d.file.blockSize() - 1) / d.file.blockSize()
	count := total
	if partial {
		head := d.number()
		count = head>>1 + 1
		at.next += d.numberIf(head & flagMore)
	}
	size := count * int64(d.file.ChecksumSize)
	if !d.require(at.next+count <= total && size <= int64(len(d.data))) {
		return
	}
	super := &d.superBlocks[at.superBlock]
	super.stretches = append(super.stretches, stretch{int64(len(d.owners)), at.next, count})
	for range count {
		d.owners = append(d.owners, int32(at.superBlock))
	}
	d.checksums = append(d.checksums, d.data[:size]...)
	d.data = d.data[size:]
	at.next += count
	d.lastLength = super.length
}
