package cli

import (
	"os"

	"golang.org/x/sys/unix"
)

// widenPipe spares a long output most of its waits for the reader. 1 MB is what Linux lets anyone ask for.
func widenPipe(out *os.File) {
	_, _ = unix.FcntlInt(out.Fd(), unix.F_SETPIPE_SZ, 1<<20) // It fails on anything but a pipe.
}
