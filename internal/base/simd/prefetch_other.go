//go:build !amd64 && !arm64

package simd

// A prefetch changes nothing but timing, so its portable twin is empty.

func prefetch([]uintptr) {}

func prefetchRange([]byte) {}

func prefetchFar([]byte) {}
