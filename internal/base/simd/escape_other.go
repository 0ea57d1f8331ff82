//go:build !amd64

package simd

func escaped(out, text []byte, quote, escape byte) int {
	return escapedPortable(out, text, quote, escape)
}
