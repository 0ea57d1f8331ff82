//go:build !linux

package pgtest

import "syscall"

// dieWithParent needs Linux. Elsewhere only the test's cleanup stops a server.
func dieWithParent(*syscall.SysProcAttr) {}
