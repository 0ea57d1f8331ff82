package simd

import "golang.org/x/sys/cpu"

func mix(l *Lanes, rows []byte) {
	if cpu.X86.HasAVX2 {
		mixAVX2(l, rows)
	} else {
		mixPortable(l, rows)
	}
}

//go:noescape
func mixAVX2(l *Lanes, rows []byte)
