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

// findPostgres returns a server program of the cluster's major version. Candidates run as the server's user, never as root.
func findPostgres(ctx context.Context, source, binDir string, runAs *syscall.Credential) (string, error) {
	version, err := os.ReadFile(filepath.Join(source, "PG_VERSION"))
	if err != nil {
		return "", copyError(err)
	}
	major := strings.TrimSpace(string(version))
	folders := []string{binDir}
	if binDir == "" {
		folders = append(filepath.SplitList(os.Getenv("PATH")), "/usr/lib/postgresql/"+major+"/bin", "/usr/pgsql-"+major+"/bin", "/usr/local/pgsql/bin")
		folders = append(folders, lastBinDir(source))
	}
	for _, folder := range folders {
		program, err := filepath.Abs(filepath.Join(folder, "postgres"))
		if err != nil || binDir == "" && !filepath.IsAbs(folder) {
			continue
		}
		cmd := exec.CommandContext(ctx, program, "--version")
		cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Credential: runAs}
		said, _ := cmd.Output() // Most folders have none.
		if found := majorVersion.FindSubmatch(said); found != nil && string(found[1]) == major {
			return program, nil
		}
	}
	return "", sqlstate.Errorf(sqlstate.UndefinedFile, "found no postgres program of version %.10s", major).
		WithHint("Install that version, or give the folder that holds its postgres to --bin-dir. The cluster's owner must be able to run it.")
}

// lastBinDir is the folder of the program that last ran the cluster, or "". A backup
// must not bring its own program, so only one that root installed elsewhere will do.
func lastBinDir(source string) string {
	commandLine, _ := os.ReadFile(filepath.Join(source, "postmaster.opts")) // A base backup has none.
	program, _, _ := strings.Cut(strings.TrimSpace(string(commandLine)), ` "`)
	if info, err := os.Stat(program); err != nil || filepath.Base(program) != "postgres" || owner(info).Uid != 0 {
		return ""
	}
	cluster, err := os.Stat(source)
	resolved, resolveErr := filepath.EvalSymlinks(program)
	if err != nil || resolveErr != nil || !filepath.IsAbs(resolved) {
		return ""
	}
	for folder := resolved; folder != "/"; folder = filepath.Dir(folder) {
		if info, err := os.Stat(folder); err != nil || os.SameFile(info, cluster) {
			return ""
		}
	}
	return filepath.Dir(program)
}

func owner(info os.FileInfo) *syscall.Credential {
	stat := info.Sys().(*syscall.Stat_t)
	return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}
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
	if info, err := os.Stat(source); err == nil && owner(info).Uid != 0 {
		return owner(info), nil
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
