package simd

func sift(s *Sieve, texts [][]byte, rows, kept []uint16) int {
	if HasAVX512 {
		return siftAVX512(s, texts, rows, kept)
	}
	return siftPortable(s, texts, rows, kept)
}

//go:noescape
func siftAVX512(s *Sieve, texts [][]byte, rows, kept []uint16) int
