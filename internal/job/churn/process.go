package churn

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// The allocators that a backend can be found to use.
const (
	glibc    = "glibc"
	musl     = "musl"
	jemalloc = "jemalloc"
	unknown  = "unknown"
)

const tunablesVariable = "GLIBC_TUNABLES"

var pageBytes = int64(os.Getpagesize())

// process is an open folder of /proc, which never comes to mean a later process with the same PID.
type process struct{ *os.Root }

func openProcess(pid int64) (*process, error) {
	root, err := os.OpenRoot(fmt.Sprint("/proc/", pid))
	return &process{root}, err
}

func procError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrPermission):
		return sqlstate.Errorf(sqlstate.InsufficientPrivilege, "may not read the server's entries in /proc: %v", err).
			WithHint("Run pgsift as the server's user, as with: sudo -u postgres pgsift churn ...")
	}
	return sqlstate.Errorf(sqlstate.IOError, "could not read the server's entries in /proc: %v", err).WithHint("If its process has ended, see the server's log.")
}

func (p *process) read(name string) (string, error) {
	text, err := p.ReadFile(name)
	return string(text), procError(err)
}

// status holds the lines of /proc/PID/status by their names.
type status map[string]string

func (p *process) status() (status, error) {
	text, err := p.read("status")
	s := status{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(line, ":")
		s[name] = strings.TrimSpace(value)
	}
	return s, err
}

// number is in bytes for a size, and 0 for a line that is absent.
func (s status) number(name string) int64 {
	digits, isSize := strings.CutSuffix(s[name], " kB")
	n, _ := strconv.ParseInt(digits, 10, 64)
	if isSize {
		return n << 10
	}
	return n
}

// counters only ever grow.
type counters struct{ faults, userTicks, systemTicks int64 }

func (p *process) counters() (counters, error) {
	// Positions count from the field after the command's name, which may itself have spaces.
	const minorFaults, majorFaults, userTime, systemTime = 7, 9, 11, 12
	text, err := p.read("stat")
	if err != nil {
		return counters{}, err
	}
	n := numbers(text[strings.LastIndexByte(text, ')')+1:])
	return counters{n[minorFaults] + n[majorFaults], n[userTime], n[systemTime]}, nil
}

// footprint is a process's memory at one moment, in pages.
type footprint struct {
	// anonymous and shared are resident. heap is the private address space, touched or not.
	anonymous, shared, heap int64
}

func (p *process) footprint() (footprint, error) {
	const resident, shared, data = 1, 2, 5
	text, err := p.read("statm")
	n := numbers(text)
	return footprint{n[resident] - n[shared], n[shared], n[data]}, err
}

// numbers reads the first fields of a line. One that is not a number is 0.
func numbers(line string) (n [16]int64) {
	fields := strings.Fields(line)
	for i := range min(len(fields), len(n)) {
		n[i], _ = strconv.ParseInt(fields[i], 10, 64)
	}
	return n
}

var (
	replacementMalloc = regexp.MustCompile(`/lib(jemalloc|tcmalloc|mimalloc)[^/\n]*\.so`)
	glibcLibrary      = regexp.MustCompile(`/libc(\.so\.6|-2\.\d+\.so)`)
	tuningVariable    = regexp.MustCompile(`^(GLIBC_TUNABLES|LD_PRELOAD|MALLOC_\w+)$`)
)

func allocatorIn(mappings string) string {
	switch replacement := replacementMalloc.FindStringSubmatch(mappings); {
	case replacement != nil:
		return replacement[1]
	case strings.Contains(mappings, "/ld-musl-"):
		return musl
	case glibcLibrary.MatchString(mappings):
		return glibc
	}
	return unknown
}

// tuningIn picks the allocator's variables out of an environment, whose others may be secret.
func tuningIn(environment string) map[string]string {
	tuning := map[string]string{}
	for entry := range strings.SplitSeq(environment, "\x00") {
		if name, value, _ := strings.Cut(entry, "="); tuningVariable.MatchString(name) {
			tuning[name] = value
		} else if strings.HasPrefix(name, "glibc.") {
			// Before 2.39, glibc overwrites the colons between tunables with NULs.
			tuning[tunablesVariable] += ":" + entry
		}
	}
	return tuning
}

// memoryCgroupIn is "" unless the process's pages are charged to a cgroup, which makes each fault dearer.
func memoryCgroupIn(cgroups string) string {
	unified := ""
	for line := range strings.Lines(cgroups) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		if strings.Contains(","+controllers+",", ",memory,") {
			return strings.TrimSuffix(group, "/")
		} else if controllers == "" {
			unified = group
		}
	}
	// A group without the controller is charged to its nearest ancestor that has it. The true root never does.
	for ; strings.HasPrefix(unified, "/"); unified = path.Dir(unified) {
		if _, err := os.Stat(path.Join("/sys/fs/cgroup", unified, "memory.max")); err == nil {
			return unified
		} else if unified == "/" {
			break
		}
	}
	return ""
}

// describe fills in what does not depend on the query.
func (p *process) describe(r *Report) error {
	status, err := p.status()
	if err != nil {
		return err
	}
	// A backend writes its title over its own environment, but the postmaster does not.
	environment, err := os.ReadFile(fmt.Sprint("/proc/", status.number("PPid"), "/environ"))
	mappings, mapsErr := p.read("maps")
	cgroups, _ := p.read("cgroup") // A kernel may be built without them.
	r.Allocator, r.CurrentEnv, r.MemoryCgroup = allocatorIn(mappings), tuningIn(string(environment)), memoryCgroupIn(cgroups)
	return errors.Join(procError(err), mapsErr)
}
