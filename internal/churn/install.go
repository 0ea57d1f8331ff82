package churn

import (
	"context"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

var majorVersion = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// findPostgres returns a server program of the cluster's major version. It does not
// take the one that postmaster.opts names, since a backup must not choose what is run.
func findPostgres(ctx context.Context, source, binDir string) (string, error) {
	version, err := os.ReadFile(filepath.Join(source, "PG_VERSION"))
	if err != nil {
		return "", copyError(err)
	}
	major := strings.TrimSpace(string(version))
	folders := []string{binDir}
	if binDir == "" {
		folders = append(filepath.SplitList(os.Getenv("PATH")), "/usr/lib/postgresql/"+major+"/bin", "/usr/pgsql-"+major+"/bin", "/usr/local/pgsql/bin")
	}
	for _, folder := range folders {
		program, err := filepath.Abs(filepath.Join(folder, "postgres"))
		if err != nil || binDir == "" && !filepath.IsAbs(folder) {
			continue
		}
		said, _ := exec.CommandContext(ctx, program, "--version").Output() // Most folders have none.
		if found := majorVersion.FindSubmatch(said); found != nil && string(found[1]) == major {
			return program, nil
		}
	}
	return "", sqlstate.Errorf(sqlstate.UndefinedFile, "found no postgres program of version %.10s", major).
		WithHint("Install that version, or give the folder that holds its postgres to --bin-dir.")
}

// findJemalloc is "" if it is not installed.
func findJemalloc() string {
	for _, folder := range []string{"/usr/lib/*-linux-gnu", "/usr/lib64", "/usr/lib", "/usr/local/lib"} {
		if found, _ := filepath.Glob(folder + "/libjemalloc.so*"); len(found) > 0 {
			return found[0]
		}
	}
	return ""
}

// serverUser is nil unless we are root, which PostgreSQL refuses to be.
func serverUser(source string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	if info, err := os.Stat(source); err == nil {
		if owner, ok := info.Sys().(*syscall.Stat_t); ok && owner.Uid != 0 {
			return &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}, nil
		}
	}
	for _, name := range []string{"postgres", "nobody"} {
		if account, err := user.Lookup(name); err == nil {
			uid, _ := strconv.ParseUint(account.Uid, 10, 32) // They are numbers on every Unix.
			gid, _ := strconv.ParseUint(account.Gid, 10, 32)
			return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
		}
	}
	return nil, sqlstate.Errorf(sqlstate.InsufficientPrivilege, "PostgreSQL cannot run as root, and there is no user postgres or nobody").
		WithHint("Run the sweep as an ordinary user who can read the cluster.")
}
