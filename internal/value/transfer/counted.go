package transfer

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// AppendCounted appends a value after its length, which is -1 for NULL, as the
// protocol's rows and binary COPY have it. A nil printer stands for the stored bytes.
func AppendCounted(dst []byte, printer types.Printer, column *batch.Vector, row uint16, style *types.Style) (_ []byte, err error) {
	switch {
	case column.IsNull(row):
		return append(dst, 0xff, 0xff, 0xff, 0xff), nil
	case printer == nil:
		value := column.Bytes[row]
		if len(dst)+len(value) > memctx.SmallBytes {
			if dst, err = style.Reserve(dst, len(value)); err != nil {
				return nil, err
			}
		}
		return append(binary.BigEndian.AppendUint32(dst, uint32(len(value))), value...), nil
	case len(dst) > memctx.SmallBytes:
		if dst, err = style.Reserve(dst, 0); err != nil {
			return nil, err
		}
	}
	dst = append(dst, 0, 0, 0, 0)
	start := len(dst)
	if dst, err = printer(dst, column.Datum(row)); err != nil {
		return nil, err
	}
	binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst, nil
}
