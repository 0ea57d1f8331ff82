package spill

import (
	"os"

	"golang.org/x/sys/unix"
)

func createNameless(folder string) (*os.File, error) {
	// O_EXCL forbids giving the file a name later.
	if handle, err := os.OpenFile(folder, os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o600); err == nil {
		return handle, nil
	}
	return createAndUnlink(folder)
}
