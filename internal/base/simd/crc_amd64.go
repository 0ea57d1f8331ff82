package simd

import "golang.org/x/sys/cpu"

// longCRC is the size from which the library is faster, since it sums three streams at once.
const longCRC = 512

func crc32c(first, second []byte) uint32 {
	if !cpu.X86.HasSSE42 || len(first) >= longCRC {
		return crc32cPortable(first, second)
	}
	return crc32cSSE42(first, second)
}

//go:noescape
func crc32cSSE42(first, second []byte) uint32
