//go:build !amd64

package simd

func sift(s *Sieve, texts [][]byte, rows, kept []uint16) int {
	return siftPortable(s, texts, rows, kept)
}
