package simd

import "golang.org/x/sys/cpu"

var compressesBytes = HasAVX512 && cpu.X86.HasAVX512VBMI2

func escaped(out, text []byte, quote, escape byte) int {
	if compressesBytes {
		return escapedAVX512(out, text, quote, escape)
	}
	return escapedPortable(out, text, quote, escape)
}

//go:noescape
func escapedAVX512(out, text []byte, quote, escape byte) int
