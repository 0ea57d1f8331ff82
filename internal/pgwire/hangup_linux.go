package pgwire

import (
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// hasHungUp reports whether the other end has closed, even if what it sent is still unread.
func hasHungUp(socket net.Conn) (closed bool) {
	withFile, hasFile := socket.(syscall.Conn)
	if !hasFile {
		return false
	}
	raw, err := withFile.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) {
			ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}, 0) // A failure counts as no news.
			closed = ready > 0
		})
	}
	return closed || err != nil
}
