package pgtest

import (
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
)

// maxTempPrefix leaves room for a socket's name within the kernel's 104 bytes.
const maxTempPrefix = 60

// serverUser is nil unless the test runs as root, which PostgreSQL refuses to be.
var serverUser = sync.OnceValues(func() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, err := strconv.Atoi(nobody.Uid)
	if err != nil {
		return nil, err
	}
	gid, err := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, err
})

// Unprivileged returns the user that servers run as, or nil if that is the test's own.
func Unprivileged(t testing.TB) *syscall.Credential {
	t.Helper()
	credential, err := serverUser()
	must(t, err)
	return credential
}

// TempDir returns an empty folder that servers own and can reach, such as a
// tablespace needs. Call it before Start, so that it is removed after the server stops.
func TempDir(t testing.TB) string {
	t.Helper()
	parent := os.TempDir()
	if len(parent) > maxTempPrefix || Unprivileged(t) != nil && !anyoneCanEnter(parent) {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "pgtest")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, giveToServer(dir))
	return dir
}

func anyoneCanEnter(dir string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || !filepath.IsAbs(dir) {
		return false
	}
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err != nil || info.Mode()&0o001 == 0 {
			return false
		}
	}
	return true
}

func giveToServer(path string) error {
	credential, err := serverUser()
	if credential == nil || err != nil {
		return err
	}
	return os.Lchown(path, int(credential.Uid), int(credential.Gid))
}
