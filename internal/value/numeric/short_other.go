//go:build !amd64

package numeric

func (b *shortBlock) decode(n int) (left, magnitudes uint64) { return decodePortable(b, n) }
