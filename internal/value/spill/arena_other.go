//go:build !linux

package spill

func preferHugePages([]byte) {}
