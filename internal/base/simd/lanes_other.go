//go:build !amd64

package simd

func mix(l *Lanes, rows []byte) { mixPortable(l, rows) }
