package numeric

import "github.com/pgsift/pgsift/internal/base/simd"

func (b *shortForm) decode(words *[ShortBlock]int64, sizes *[ShortBlock]uint64, wanted uint64) (left, magnitudes uint64) {
	if simd.HasAVX512 {
		return decodeAVX512(b, words, sizes, wanted)
	}
	return decodePortable(b, words, sizes, wanted)
}

//go:noescape
func decodeAVX512(b *shortForm, words *[ShortBlock]int64, sizes *[ShortBlock]uint64, wanted uint64) (left, magnitudes uint64)
