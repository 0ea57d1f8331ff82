package bench

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

const (
	program = "../bin/pgsift"
	workMem = "1GB"
	// mallocTuning stops PostgreSQL from returning its memory to the kernel after each query.
	mallocTuning = "GLIBC_TUNABLES=glibc.malloc.top_pad=67108864:" +
		"glibc.malloc.trim_threshold=1073741824:glibc.malloc.mmap_threshold=33554432"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// dataDir returns the workload's stopped cluster, which it builds if there is none.
func dataDir(b *testing.B) string {
	return keptCluster(b, filepath.Clean(cmp.Or(os.Getenv("PGSIFT_BENCH_DATA"), "../.cache/bench")), differential.ReadFile(b, "setup.sql"))
}

// keptCluster returns a folder, in which it first builds a cluster from a script if there is none.
func keptCluster(b *testing.B, dir, setup string, options ...pgtest.Option) string {
	if isCluster(dir) {
		return dir
	}
	server := pgtest.Start(b, append(options, pgtest.InitDB("--wal-segsize=16"), pgtest.Config("maintenance_work_mem=1GB"))...)
	server.Script(b, "postgres", setup)

	must(b, os.MkdirAll(filepath.Dir(dir), 0o755))
	partial, err := os.MkdirTemp(filepath.Dir(dir), "partial")
	must(b, err)
	// Unlike os.Rename, mv also crosses file systems.
	must(b, exec.Command("mv", server.Stop(b), partial).Run())
	_ = os.Remove(dir) // Rename refuses even an empty folder, and reports any other.
	must(b, os.Rename(filepath.Join(partial, filepath.Base(server.Dir())), dir))
	must(b, os.Remove(partial))
	return dir
}

func isCluster(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "PG_VERSION"))
	return err == nil
}

// startPeer starts PostgreSQL at its best on a copy, with every table and index in its buffers.
func startPeer(b *testing.B, dir string, options ...pgtest.Option) *pgtest.Server {
	server := pgtest.StartCopy(b, dir, append(options, pgtest.Env(mallocTuning),
		pgtest.Config("shared_buffers=4GB", "work_mem="+workMem, "jit=off", "dynamic_shared_memory_type=posix"))...)
	server.Script(b, "postgres", `
		CREATE EXTENSION IF NOT EXISTS pg_prewarm;
		SELECT sum(pg_prewarm(oid)) FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i');`)
	// Otherwise the kernel would write the copy out during the rounds.
	must(b, exec.Command("sync").Run())
	return server
}

func pgsift(dir string, args ...string) *exec.Cmd {
	return exec.Command(program, append([]string{"query", "-D", dir, "-d", "postgres"}, args...)...)
}

// psql prints plain values as --format copy does.
func psql(b *testing.B, server *pgtest.Server, args ...string) *exec.Cmd {
	return server.Command(b, "psql", append([]string{
		"--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--field-separator=\t", `--pset=null=\N`, "--set=ON_ERROR_STOP=1",
	}, args...)...)
}
