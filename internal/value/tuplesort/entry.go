package tuplesort

import (
	"unsafe"

	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/memctx"
)

// entry stands for a row while it is sorted.
type entry struct {
	// prefix is that of the first key, except while a tie is being broken.
	prefix uint64
	row    address
}

const entryBytes = int(unsafe.Sizeof(entry{}))

// address locates an encoded row. Rows lie in pool memory, which the garbage
// collector neither moves nor frees, so an integer can refer to one.
type address uintptr

func addressOf(row []byte) address { return address(unsafe.Pointer(unsafe.SliceData(row))) }

func (a address) bytes(n int) []byte { return unsafe.Slice(*(**byte)(unsafe.Pointer(&a)), n) }

// makeEntries returns n entries that are not zeroed.
func makeEntries(mem *memctx.Context, n int) ([]entry, error) {
	if n == 0 {
		return nil, nil
	}
	chunk, err := mem.Alloc(n * entryBytes)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*entry)(unsafe.Pointer(&chunk[0])), n), nil
}

func freeEntries(mem *memctx.Context, entries []entry) {
	memctx.Free(mem, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(entries))), cap(entries)*entryBytes))
}

// rowsAhead is how many rows are asked for before they are read.
const rowsAhead = 32

func prefetchRows(p *simd.Prefetcher, entries []entry) {
	for _, e := range entries {
		p.Add(&e.row.bytes(1)[0])
	}
	p.Flush()
}
