package simd

import "hash/crc32"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// CRC32C returns the checksum of first followed by second. It is made for short pieces, where the library spends more on its calls than on the sum.
func CRC32C(first, second []byte) uint32 { return crc32c(first, second) }

func crc32cPortable(first, second []byte) uint32 {
	return crc32.Update(crc32.Checksum(first, castagnoli), castagnoli, second)
}
