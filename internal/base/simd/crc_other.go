//go:build !amd64

package simd

func crc32c(first, second []byte) uint32 { return crc32cPortable(first, second) }
