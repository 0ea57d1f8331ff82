package memctx

import (
	"os"

	"golang.org/x/sys/unix"
)

func adviseHugePages(block []byte) {
	// A kernel without transparent huge pages refuses, and small pages serve.
	_ = unix.Madvise(block, unix.MADV_HUGEPAGE)
}

// systemMemory returns the bytes that this process may use.
func systemMemory() int64 {
	total := int64(assumedSystemMemory)
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		total = int64(info.Totalram) * int64(info.Unit)
	}
	return min(total, cgroupMemory(os.DirFS("/")))
}
