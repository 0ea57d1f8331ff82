package churn

import (
	"errors"
	"net"
	"syscall"
)

func checkSystem() error { return nil }

// listenerPID is 0 if the process is outside our PID namespace.
func listenerPID(conn *net.UnixConn) (pid int64, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(fd uintptr) {
		var peer *syscall.Ucred
		if peer, err = syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
			pid = int64(peer.Pid)
		}
	})
	return pid, errors.Join(controlErr, err)
}

// dieWithParent stops a scratch server even if pgsift is killed.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGQUIT }
