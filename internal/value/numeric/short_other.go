//go:build !amd64

package numeric

func (b *shortForm) decode(words *[ShortBlock]int64, sizes *[ShortBlock]uint64, wanted uint64) (left, magnitudes uint64) {
	return decodePortable(b, words, sizes, wanted)
}
