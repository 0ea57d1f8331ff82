package pgwire

import (
	"net"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// descriptorOf returns nil for a socket that is not the kernel's.
func descriptorOf(socket net.Conn) syscall.RawConn {
	if withFile, hasFile := socket.(syscall.Conn); hasFile {
		raw, _ := withFile.SyscallConn() // It fails only for a socket that was never opened.
		return raw
	}
	return nil
}

// hasEvent does not wait. A failure counts as no news.
func hasEvent(fd uintptr, events int16) bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: events}}, 0)
	return ready > 0
}

// hasHungUp reports whether the other end has closed, even if what it sent is still unread.
func hasHungUp(socket net.Conn) (closed bool) {
	raw := descriptorOf(socket)
	return raw != nil && (raw.Control(func(fd uintptr) { closed = hasEvent(fd, unix.POLLRDHUP) }) != nil || closed)
}

// awaiter returns a lingering's await. It gives its core to any thread that wants it, which may be the client.
func awaiter(socket net.Conn) func() bool {
	raw, readable := descriptorOf(socket), false
	spin := func(fd uintptr) {
		for start := time.Now(); ; unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) {
			readable = hasEvent(fd, unix.POLLIN)
			if readable || time.Since(start) > lingerTime {
				return
			}
		}
	}
	return func() bool { return raw != nil && raw.Control(spin) == nil && readable }
}
