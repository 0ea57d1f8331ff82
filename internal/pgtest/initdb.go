package pgtest

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// initialize makes the data directory. initdb costs more than most tests do, so
// its result for each set of arguments is kept in .cache, and copied.
func (s *Server) initialize(t testing.TB, args []string) {
	t.Helper()
	if s.major < DefaultMajor && slices.Contains(args, "--no-data-checksums") {
		// Older versions lack that flag, and have no checksums unless asked.
		args = slices.DeleteFunc(args, func(arg string) bool { return strings.HasSuffix(arg, "-data-checksums") })
	}
	if s.major < segmentSizeSince {
		args = slices.DeleteFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--wal-segsize") })
	}
	kept := s.keptAt(t, args)
	if _, err := os.Stat(kept); err == nil {
		must(t, copyCluster(kept, s.Dir(), s.home))
		must(t, renewIdentifier(s.Dir()))
		return
	}
	if out, err := s.serverCommand(t, "initdb", append([]string{"--pgdata", s.Dir()}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	// In a checkout that cannot be written, nothing is kept.
	if kept != "" && os.MkdirAll(filepath.Dir(kept), 0o755) == nil {
		partial := kept + "." + rand.Text()
		if copyCluster(s.Dir(), partial, s.home) != nil || os.Rename(partial, kept) != nil {
			_ = os.RemoveAll(partial) // Another test got there first.
		}
	}
}

// keptAt returns where initdb's result is kept, or "" if a copy would not be the same.
func (s *Server) keptAt(t testing.TB, args []string) string {
	t.Helper()
	if slices.ContainsFunc(args, func(arg string) bool {
		return strings.Contains(arg, "/") || arg == "-g" || arg == "--allow-group-access"
	}) {
		return ""
	}
	root, err := ModuleRoot()
	must(t, err)
	program, err := os.Stat(Program(t, s.major, "postgres"))
	must(t, err)
	// A cluster records the version of the C library that it was made under.
	libraries, _ := filepath.Glob("/usr/lib*/*/libc.so.6")
	identity := fmt.Appendf(nil, "%d %d %q %q %d", program.Size(), program.ModTime().Unix(), args, s.env, os.Geteuid())
	for _, library := range libraries {
		if info, err := os.Stat(library); err == nil {
			identity = fmt.Append(identity, " ", info.Size())
		}
	}
	digest := sha256.Sum256(identity)
	return filepath.Join(root, ".cache", "initdb", fmt.Sprintf("%d-%x", s.major, digest[:8]))
}

// renewIdentifier gives a new cluster a system identifier of its own, in
// pg_control and in the first page of each WAL segment.
func renewIdentifier(dir string) error {
	const identifierInWAL = 24
	controlPath := filepath.Join(dir, "global", "pg_control")
	control, err := os.ReadFile(controlPath)
	if err != nil {
		return err
	}
	checksum := func(end int) uint32 { return crc32.Checksum(control[:end], crc32.MakeTable(crc32.Castagnoli)) }
	end := 4
	for ; checksum(end) != binary.LittleEndian.Uint32(control[end:]); end += 4 {
		if end+8 > len(control) {
			return errors.New("pg_control has no valid checksum")
		}
	}
	_, _ = rand.Read(control[:4]) // It never fails.
	binary.LittleEndian.PutUint32(control[end:], checksum(end))
	err = os.WriteFile(controlPath, control, 0o600)
	segments, _ := filepath.Glob(filepath.Join(dir, "pg_wal", "0*"))
	for _, segment := range segments {
		file, openErr := os.OpenFile(segment, os.O_WRONLY, 0)
		if openErr != nil {
			return openErr
		}
		_, writeErr := file.WriteAt(control[:8], identifierInWAL)
		err = errors.Join(err, writeErr, file.Close())
	}
	return err
}
