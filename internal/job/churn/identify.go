package churn

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// findBackend returns the process at the other end of a connection. The PID that the server
// gives is only a claim, since it may count in another host or container: the kernel must confirm it.
func findBackend(ctx context.Context, conn *pgconn.PgConn) (*process, error) {
	pid, err := integer(ctx, conn, "SELECT pg_catalog.pg_backend_pid()")
	if err != nil {
		return nil, err
	}
	if pid != int64(conn.PID()) {
		return nil, sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "the connection goes through a pooler").
			WithDetail("It was opened by process %d, but process %d answers its queries.", conn.PID(), pid).
			WithHint("Connect straight to PostgreSQL's own port or socket, on its host.")
	}
	stranger := sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "the server's backend (PID %d) is not the process at the other end of this connection", pid).
		WithDetail("The server is on another host or in a container, or a pooler or proxy is in between, or /proc hides other users' processes.").
		WithHint("Run pgsift on the database's host, inside its container if it has one, as the server's user, and connect straight to PostgreSQL.")
	p, err := openProcess(pid)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, stranger
	} else if err != nil {
		return nil, procError(err)
	}
	if isPeer, err := p.isPeerOf(conn.Conn()); err != nil {
		return nil, errors.Join(err, p.Close())
	} else if !isPeer {
		return nil, errors.Join(stranger, p.Close())
	}
	return p, nil
}

func (p *process) isPeerOf(conn net.Conn) (bool, error) {
	if encrypted, ok := conn.(*tls.Conn); ok {
		conn = encrypted.NetConn()
	}
	switch conn := conn.(type) {
	case *net.UnixConn:
		// The kernel names the process that listens, which is the postmaster.
		listener, err := listenerPID(conn)
		if err != nil {
			return false, err
		}
		status, err := p.status()
		inOwnNamespace := len(strings.Fields(status["NSpid"])) > 1
		return listener != 0 && status.number("PPid") == listener && !inOwnNamespace, err
	case *net.TCPConn:
		socket := peerSocket(conn)
		if socket == "" {
			return false, nil
		}
		files, err := fs.ReadDir(p.FS(), "fd")
		return slices.ContainsFunc(files, func(file fs.DirEntry) bool {
			target, _ := p.Readlink("fd/" + file.Name()) // A file may be closed meanwhile.
			return target == socket
		}), procError(err)
	}
	return false, nil
}

// peerSocket names the other end of a connection as a link in /proc/PID/fd does, or is "" if that end is elsewhere.
func peerSocket(conn *net.TCPConn) string {
	const localField, remoteField, inodeField = 1, 2, 9
	ours, _ := conn.LocalAddr().(*net.TCPAddr)
	theirs, _ := conn.RemoteAddr().(*net.TCPAddr)
	for table, form := range map[string]func(net.IP) net.IP{"/proc/net/tcp": net.IP.To4, "/proc/net/tcp6": net.IP.To16} {
		local, remote := kernelAddress(form(theirs.IP), theirs.Port), kernelAddress(form(ours.IP), ours.Port)
		sockets, _ := os.ReadFile(table) // A host may lack IPv6.
		for line := range strings.Lines(string(sockets)) {
			if f := strings.Fields(line); len(f) > inodeField && f[localField] == local && f[remoteField] == remote {
				return "socket:[" + f[inodeField] + "]"
			}
		}
	}
	return ""
}

func kernelAddress(ip net.IP, port int) string {
	var text []byte
	for word := range slices.Chunk(ip, 4) {
		text = fmt.Appendf(text, "%08X", binary.NativeEndian.Uint32(word))
	}
	return fmt.Sprintf("%s:%04X", text, port)
}
