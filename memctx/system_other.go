//go:build !linux

package memctx

func adviseHugePages([]byte) {}

func systemMemory() int64 { return assumedSystemMemory }
