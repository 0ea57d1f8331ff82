//go:build amd64 || arm64

package simd

//go:noescape
func prefetch(addresses []uintptr)

//go:noescape
func prefetchRange(b []byte)

//go:noescape
func prefetchFar(b []byte)
