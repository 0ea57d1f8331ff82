package walrecord

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
)

// Layout: XLogRecordBlockHeader in access/xlogrecord.h.

// File names the storage of a relation. Database is 0 for a shared catalog.
type File struct{ Tablespace, Database, Number uint32 }

// Compare orders files by their three numbers.
func (f File) Compare(other File) int {
	return cmp.Or(cmp.Compare(f.Tablespace, other.Tablespace), cmp.Compare(f.Database, other.Database), cmp.Compare(f.Number, other.Number))
}

// String spells the file as pg_waldump does.
func (f File) String() string { return fmt.Sprintf("%d/%d/%d", f.Tablespace, f.Database, f.Number) }

// Fork is one of a relation's files.
type Fork uint8

// The forks, in the order of their stored values.
const (
	MainFork       Fork = iota // MAIN_FORKNUM
	FreeSpaceFork              // FSM_FORKNUM
	VisibilityFork             // VISIBILITYMAP_FORKNUM
	InitFork                   // INIT_FORKNUM
)

// Block is a record's reference to a page.
type Block struct {
	// ID says what part the page has in the record's change.
	ID     uint8
	File   File
	Fork   Fork
	Number uint32
	// WillInit says that the record builds the page from nothing.
	WillInit bool
	// HasImage says that the record holds the page as it was after the change.
	// Without ApplyImage that is only there to check replay against.
	HasImage, ApplyImage bool
	// Data describes the change. It is usually left out if the image applies.
	Data []byte

	image      image
	dataLength uint16
}

// Replaces reports whether the page's earlier contents have no bearing on what
// the record makes of it.
func (b *Block) Replaces() bool { return b.WillInit || b.ApplyImage }

// Record is a decoded record. Its slices point into the bytes given to Decode.
type Record struct {
	Header
	// Start and End are the caller's to set. End is what a changed page is stamped
	// with: the position after the record's last byte, rounded up to 8.
	Start, End LSN
	Kind       Kind
	Blocks     []Block
	// Main is the data that belongs to no page.
	Main []byte

	facts *version.WAL
}

const (
	maxBlockID    = 32  // XLR_MAX_BLOCK_ID
	idTopLevelXID = 252 // XLR_BLOCK_ID_TOPLEVEL_XID
	idOrigin      = 253 // XLR_BLOCK_ID_ORIGIN
	idLongMain    = 254 // XLR_BLOCK_ID_DATA_LONG
	idShortMain   = 255 // XLR_BLOCK_ID_DATA_SHORT

	forkMask      = 0x0F // BKPBLOCK_FORK_MASK
	blockHasImage = 0x10 // BKPBLOCK_HAS_IMAGE
	blockHasData  = 0x20 // BKPBLOCK_HAS_DATA
	blockWillInit = 0x40 // BKPBLOCK_WILL_INIT
	blockSameFile = 0x80 // BKPBLOCK_SAME_REL
)

// Decode decodes a whole record, without checking its CRC. It reuses r.Blocks,
// and leaves Start and End alone.
func (r *Record) Decode(whole []byte, release *version.Release) error {
	return r.DecodeUnless(false, whole, release)
}

// DecodeUnless is Decode but, if skipIndex is set, gives an index's record only its header and its Kind.
func (r *Record) DecodeUnless(skipIndex bool, whole []byte, release *version.Release) (err error) {
	if len(whole) < HeaderSize || int64(binary.LittleEndian.Uint32(whole)) != int64(len(whole)) {
		return sqlstate.Corrupt("a WAL record's length is wrong")
	}
	r.decode((*[HeaderSize]byte)(whole))
	r.facts, r.Blocks = release.WAL(), r.Blocks[:0]
	r.Kind = kindOf(r.Manager, r.Info, r.facts)
	if skipIndex && r.Manager.IsIndex() {
		r.Main = nil
		return nil
	}

	// Short headers come first, and go on until what they announce fills the rest.
	rest, announced := whole[HeaderSize:], 0
	for hasMain := false; !hasMain && len(rest) > announced; {
		size := 0
		switch id := rest[0]; {
		case id == idShortMain && len(rest) >= 2:
			size, hasMain = 2, true
			announced += int(rest[1])
		case id == idLongMain && len(rest) >= 5:
			size, hasMain = 5, true
			announced += int(binary.LittleEndian.Uint32(rest[1:]))
		case id == idOrigin:
			size = 3
		case id == idTopLevelXID:
			size = 5
		default:
			if size, err = r.addBlock(rest); err != nil {
				return err
			}
			b := &r.Blocks[len(r.Blocks)-1]
			announced += int(b.image.length) + int(b.dataLength)
		}
		if size > len(rest) {
			return errShort
		}
		rest = rest[size:]
	}
	if len(rest) != announced {
		return sqlstate.Corrupt("a WAL record's parts do not add up to its length")
	}
	for i := range r.Blocks {
		b := &r.Blocks[i]
		if b.HasImage {
			b.image.stored, rest = rest[:b.image.length], rest[b.image.length:]
		}
		b.Data, rest = rest[:b.dataLength:b.dataLength], rest[b.dataLength:]
	}
	r.Main = rest[:len(rest):len(rest)]
	return nil
}

// addBlock decodes the block's header that data starts with, and returns its size.
func (r *Record) addBlock(data []byte) (size int, err error) {
	const fixedBytes, numberBytes = 4, 4
	if len(data) < fixedBytes {
		return 0, errShort
	}
	id, flags, n := data[0], data[1], len(r.Blocks)
	if id > maxBlockID || n > 0 && id <= r.Blocks[n-1].ID {
		return 0, sqlstate.Corrupt("a WAL record has the invalid block ID %d", id)
	}
	r.Blocks = append(r.Blocks, Block{})
	b := &r.Blocks[n]
	b.ID, b.Fork, b.dataLength = id, Fork(flags&forkMask), binary.LittleEndian.Uint16(data[2:])
	b.WillInit, b.HasImage = flags&blockWillInit != 0, flags&blockHasImage != 0
	sameFile := flags&blockSameFile != 0
	if b.Fork > InitFork || (flags&blockHasData != 0) != (b.dataLength > 0) || sameFile && n == 0 {
		return 0, sqlstate.Corrupt("a WAL record's block %d has invalid flags", id)
	}
	rest := data[fixedBytes:]
	if b.HasImage {
		c := Read(rest)
		if err := b.decodeImageHeader(&c, r.facts); err != nil {
			return 0, err
		}
		rest = c.Rest()
	}
	switch {
	case sameFile && len(rest) >= numberBytes:
		b.File = r.Blocks[n-1].File
	case len(rest) >= fileBytes+numberBytes:
		b.File, rest = File{binary.LittleEndian.Uint32(rest), binary.LittleEndian.Uint32(rest[4:]), binary.LittleEndian.Uint32(rest[8:])}, rest[fileBytes:]
	default:
		return 0, errShort
	}
	b.Number = binary.LittleEndian.Uint32(rest)
	return len(data) - len(rest) + numberBytes, nil
}

// Block returns the reference with an ID, or nil.
func (r *Record) Block(id uint8) *Block {
	for i := range r.Blocks {
		if r.Blocks[i].ID == id {
			return &r.Blocks[i]
		}
	}
	return nil
}
