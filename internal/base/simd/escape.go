package simd

import "slices"

// AppendEscaped appends a text with an escape before each quote and each escape. It may spoil twice the text's length of dst's
// room, in which the text must not lie. Quotes fall where no processor can foresee, as in JSON, so nothing branches on them.
func AppendEscaped(dst, text []byte, quote, escape byte) []byte {
	dst = slices.Grow(dst, 2*len(text))
	return dst[:len(dst)+escaped(dst[len(dst):][:2*len(text)], text, quote, escape)]
}

func escapedPortable(out, text []byte, quote, escape byte) (n int) {
	for _, c := range text {
		var shift int
		if c == quote {
			shift = 1
		}
		if c == escape {
			shift = 1
		}
		out[n], out[n+shift] = escape, c
		n += 1 + shift
	}
	return n
}
