package numeric

import "github.com/pgsift/pgsift/internal/base/simd"

func (b *shortBlock) decode(n int) (left, magnitudes uint64) {
	if simd.HasAVX512 {
		return decodeAVX512(b, n)
	}
	return decodePortable(b, n)
}

// decodeAVX512 also spoils the words that follow the first n.
//
//go:noescape
func decodeAVX512(b *shortBlock, n int) (left, magnitudes uint64)
