package simd

func mix(l *Lanes, rows []byte) {
	if HasAVX2 {
		mixAVX2(l, rows)
	} else {
		mixPortable(l, rows)
	}
}

//go:noescape
func mixAVX2(l *Lanes, rows []byte)
