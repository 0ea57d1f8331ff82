package pgtest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// DefaultMajor is the version that a server has unless Major says otherwise.
const DefaultMajor = 18

// onlyMajor, unless it is 0, replaces DefaultMajor and the versions of EachMajor.
var onlyMajor, _ = strconv.Atoi(os.Getenv("PGSIFT_TEST_MAJOR"))

// The versions that pgsift reads. Those from FullMajor to DefaultMajor have all the SQL and tools that tests use.
const (
	OldestMajor = 10
	FullMajor   = 14
	// EmbeddedMajor is PGlite: one backend, no postmaster, and of the programs only psql.
	EmbeddedMajor = 19
)

// EachMajor runs a test on every version from FullMajor to DefaultMajor, side by side.
func EachMajor(t *testing.T, test func(t *testing.T, major int)) {
	t.Helper()
	Majors(t, FullMajor, DefaultMajor, test)
}

// AllMajors is EachMajor for every version that pgsift reads.
func AllMajors(t *testing.T, test func(t *testing.T, major int)) {
	t.Helper()
	Majors(t, OldestMajor, EmbeddedMajor, test)
}

// Majors is EachMajor for a range of versions.
func Majors(t *testing.T, first, last int, test func(t *testing.T, major int)) {
	t.Helper()
	for major := cmp.Or(onlyMajor, first); major <= cmp.Or(onlyMajor, last); major++ {
		t.Run(strconv.Itoa(major), func(t *testing.T) {
			t.Parallel()
			test(t, major)
		})
	}
}

// startDir is taken before any test can change the working directory.
var startDir, errStartDir = os.Getwd()

var installed = struct {
	sync.Mutex
	paths map[string]string
}{paths: map[string]string{}}

// Program returns the path of one of a version's programs, such as "pg_controldata".
func Program(t testing.TB, major int, name string) string {
	t.Helper()
	return filepath.Join(install(t, "install-postgres", strconv.Itoa(major)), name)
}

// Run runs one of a version's programs as the server's user, and fails the test if it fails.
func Run(t testing.TB, major int, name string, args ...string) {
	t.Helper()
	cmd := exec.Command(Program(t, major, name), args...)
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Credential: Unprivileged(t)}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out)
	}
}

// LocalePath returns a folder for LOCPATH that has en_US.UTF-8, or "" if the host has that locale.
func LocalePath(t testing.TB) string {
	t.Helper()
	return install(t, "install-locale")
}

// install runs one of the scripts, once for each process, and returns the path that it prints.
func install(t testing.TB, script string, args ...string) string {
	t.Helper()
	installed.Lock()
	defer installed.Unlock()
	key := fmt.Sprint(script, args)
	if path, ok := installed.paths[key]; ok {
		return path
	}
	root, err := ModuleRoot()
	must(t, err)
	var messages bytes.Buffer
	cmd := exec.Command(filepath.Join(root, "scripts", script), args...)
	cmd.Stderr = &messages
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("scripts/%s: %v\n%s", script, err, &messages)
	}
	installed.paths[key] = strings.TrimSpace(string(out))
	return installed.paths[key]
}

// ModuleRoot returns the top folder of the checkout that the test runs in.
func ModuleRoot() (string, error) {
	if errStartDir != nil {
		return "", errStartDir
	}
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "scripts", "install-postgres")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("pgtest works only inside a checkout, where scripts/install-postgres is")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
