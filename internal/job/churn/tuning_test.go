package churn

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/datadir"
)

func TestCopyGetsTheServersTuning(t *testing.T) {
	t.Parallel()
	dir := pgtest.Start(t).Stop(t)
	const commandLine = `/usr/bin/postgres "-c" "work_mem=48MB" "-c" "archive_command=true" "-c" "jit_provider=other"` + "\n"
	if err := os.WriteFile(filepath.Join(dir, "postmaster.opts"), []byte(commandLine), 0o600); err != nil {
		t.Fatal(err)
	}
	cluster, err := datadir.Open(dir, datadir.Options{Warn: func(*sqlstate.Error) {}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cluster.Close() })
	s := scratch{program: "postgres"}
	if s.tuning, err = tuning(cluster, func(message string) { t.Error(message) }); err != nil {
		t.Fatal(err)
	}
	args := s.command(t.Context(), "").Args
	if !slices.Contains(args, "work_mem=48MB") || slices.Contains(args, "archive_command=true") || slices.Contains(args, "jit_provider=other") {
		t.Errorf("the server is started with %q", args)
	}
}
