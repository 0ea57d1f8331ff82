package catalogrow

import "encoding/binary"

// Int8 returns an int8 column.
func (r *Row) Int8(name string) int64 { return int64(binary.LittleEndian.Uint64(r.fixed(name, 8))) }
