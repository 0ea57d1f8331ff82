package batch

import (
	"math/bits"

	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Replace is Store for a row that may be NULL already.
func (v *Vector) Replace(row uint16, value types.Element) {
	if v.hasNulls {
		v.nulls[row] = false
	}
	v.Store(row, value)
}

// StoreCopy is Store for a value whose bytes it first copies to mem.
func (v *Vector) StoreCopy(row uint16, value types.Element, mem *memctx.Context) (err error) {
	if !value.Null && v.Words == nil {
		value.Bytes, err = mem.Clone(value.Bytes)
	}
	v.Store(row, value)
	return err
}

// Overwrite returns a copy of value, which may point into old. It reuses or frees old, which
// is nil or what it has returned before. mem must be a General context. On an error it returns old.
func Overwrite(mem *memctx.Context, old, value []byte) ([]byte, error) {
	if old != nil && len(value) <= cap(old) {
		return append(old[:0], value...), nil
	}
	const least = 16
	chunk, err := mem.Alloc(1 << bits.Len(uint(max(len(value), least)-1)))
	if err != nil {
		return old, err
	}
	chunk = append(chunk[:0], value...)
	memctx.Free(mem, old)
	return chunk, nil
}
