//go:build !linux

package churn

import (
	"net"
	"runtime"
	"syscall"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

func checkSystem() error {
	return sqlstate.Unsupported("pgsift churn on %s", runtime.GOOS).
		WithHint("It reads Linux's /proc. Run it on the Linux host, or in the container, where the server is.")
}

func listenerPID(*net.UnixConn) (int64, error) { return 0, checkSystem() }

func dieWithParent(*syscall.SysProcAttr) {}
