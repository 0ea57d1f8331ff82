package attr

import (
	"encoding/binary"

	"github.com/pierrec/lz4/v4"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Layout: varatt.h and access/heaptoast.h.

// ChunkSize is the length of every TOAST chunk but a value's last.
const ChunkSize = 1996 // TOAST_MAX_CHUNK_SIZE

const (
	externalHeader = 0x01
	externalSize   = 18        // TOAST_POINTER_SIZE
	onDiskTag      = 18        // VARTAG_ONDISK
	sizeMask       = 1<<30 - 1 // VARLENA_EXTSIZE_MASK

	methodPGLZ = 0 // TOAST_PGLZ_COMPRESSION_ID
	methodLZ4  = 1 // TOAST_LZ4_COMPRESSION_ID
	// Neither method can expand one byte into more than this many.
	maxExpansion = 256
)

// Form is the way in which a varlena is stored.
type Form uint8

// The forms, and what Open returns with each.
const (
	Plain      Form = iota // the value
	Compressed             // the input of Decompress
	External               // the input of DecodePointer
)

// Open strips the header from a whole varlena, as Span delimits it.
func Open(varlena []byte) (Form, []byte) {
	switch first := varlena[0]; {
	case first == externalHeader:
		return External, varlena[1:]
	case first&1 == 1:
		return Plain, varlena[1:]
	case first&2 != 0:
		return Compressed, varlena[4:]
	}
	return Plain, varlena[4:]
}

// Pointer refers to a value in a TOAST table.
type Pointer struct {
	Table, Value uint32
	// StoredSize is the length of the joined chunks.
	StoredSize int
	// Compressed is set if the joined chunks are an input of Decompress.
	Compressed bool
	method     uint8
}

var methodNames = [...]string{methodPGLZ: "pglz", methodLZ4: "lz4", 3: ""}

// Compression returns the name of the value's method, or "".
func (p Pointer) Compression() string {
	if !p.Compressed {
		return ""
	}
	return methodNames[p.method]
}

// CompressionOf returns the name of the method of what Open returned for a Compressed value.
func CompressionOf(compressed []byte) string {
	if len(compressed) < 4 {
		return ""
	}
	return methodNames[compressed[3]>>6]
}

// DecodePointer decodes what Open returned for an External value.
func DecodePointer(body []byte) (Pointer, error) {
	if body[0] != onDiskTag {
		return Pointer{}, sqlstate.Corrupt("a TOAST pointer has the unknown tag %d", body[0])
	}
	rawSize := int(binary.LittleEndian.Uint32(body[1:])) - 4
	stored := int(binary.LittleEndian.Uint32(body[5:]) & sizeMask)
	if stored > rawSize {
		return Pointer{}, sqlstate.Corrupt("a TOAST pointer gives %d stored bytes for a value of %d", stored, rawSize)
	}
	return Pointer{
		Value:      binary.LittleEndian.Uint32(body[9:]),
		Table:      binary.LittleEndian.Uint32(body[13:]),
		StoredSize: stored,
		Compressed: stored < rawSize,
		method:     body[8] >> 6,
	}, nil
}

// Decompress expands a compressed value into memory that it gets from alloc.
func Decompress(compressed []byte, alloc func(int) ([]byte, error)) ([]byte, error) {
	if len(compressed) < 4 {
		return nil, sqlstate.Corrupt("a compressed value has no header")
	}
	word, input := binary.LittleEndian.Uint32(compressed), compressed[4:]
	size := int(word & sizeMask)
	if size > len(input)*maxExpansion {
		return nil, sqlstate.Corrupt("%d compressed bytes cannot hold a value of %d", len(input), size)
	}
	out, err := alloc(size)
	if err != nil {
		return nil, err
	}
	switch method := word >> 30; method {
	case methodPGLZ:
		if !expandPGLZ(out, input) {
			return nil, sqlstate.Corrupt("compressed pglz data is corrupt")
		}
	case methodLZ4:
		if n, err := lz4.UncompressBlock(input, out); err != nil || n != size {
			return nil, sqlstate.Corrupt("compressed lz4 data is corrupt")
		}
	default:
		return nil, sqlstate.Corrupt("a value has the unknown compression method %d", method)
	}
	return out, nil
}

// DecompressOnHeap is Decompress for values that are few and small, such as index keys.
func DecompressOnHeap(compressed []byte) ([]byte, error) {
	return Decompress(compressed, func(n int) ([]byte, error) { return make([]byte, n), nil })
}
