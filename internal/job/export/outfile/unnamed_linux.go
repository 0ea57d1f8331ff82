package outfile

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// createUnnamed returns a file that vanishes however the process ends, or nil if the folder cannot have one.
func createUnnamed(folder string) *os.File {
	file, err := os.OpenFile(folder, os.O_WRONLY|unix.O_TMPFILE, fileMode)
	if err != nil {
		return nil
	}
	if _, err := os.Stat(descriptorPath(file)); err != nil {
		_ = file.Close() // It is empty.
		return nil
	}
	return file
}

func descriptorPath(file *os.File) string { return "/proc/self/fd/" + strconv.Itoa(int(file.Fd())) }

func giveName(file *os.File, path string) error {
	return unix.Linkat(unix.AT_FDCWD, descriptorPath(file), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}

func startWriteback(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE) // The last sync reports any failure.
	// What has long been on the disk leaves the page cache, so a large file does not push the source out of it.
	const cachedBytes = 32 << 20
	if end := offset - cachedBytes; end > 0 {
		_ = unix.Fadvise(int(file.Fd()), 0, end, unix.FADV_DONTNEED) // Advice that fails costs only memory.
	}
}
