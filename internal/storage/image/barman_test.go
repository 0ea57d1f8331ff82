package image_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/writeload"
	"github.com/pgsift/pgsift/internal/storage/image"
)

func TestBarmanUnderLoadEqualsItsRestore(t *testing.T) {
	t.Parallel()
	tool, far := pgtest.NewBarman(t), pgtest.TempDir(t)
	server := pgtest.Start(t, tool.Archiving(), pgtest.InitDB("--wal-segsize=4"))
	tool.Attach(t, server, "compression = gzip", "bandwidth_limit = 16000")
	c := server.Connect(t, "postgres")
	load := writeload.Start(t, server, "postgres", 16)
	server.Script(t, "postgres", fmt.Sprintf(setUpFiles, far))
	archiveAll := func() {
		last := c.Value(t, "SELECT pg_walfile_name(pg_switch_wal() - 1)")
		await(t, "the archiver", func() bool { return exists(filepath.Join(server.Dir(), "pg_wal/archive_status", last+".done")) })
	}
	archiveAll()
	tool.Run(t, "archive-wal", "main")

	wait := tool.Start(t, "backup", "main")
	await(t, "the backup's start", func() bool {
		labels, _ := filepath.Glob(tool.Dir + "/main/base/*/data/backup_label")
		return len(labels) > 0
	})
	load.Do(t, load.Round()...)
	wait()
	server.Script(t, "postgres", changeFiles)
	archiveAll()
	server.Crash(t)

	// pgsift gets a home that has moved, and whose newest WAL is still in incoming.
	moved := filepath.Join(t.TempDir(), "home")
	must(t, exec.Command("cp", "-a", tool.Dir, moved).Run())
	tool.Run(t, "archive-wal", "main")
	tool.Run(t, "check-backup", "main", "latest")
	restored := filepath.Join(pgtest.TempDir(t), "data")
	tool.Run(t, "recover", "--tablespace", "far:"+pgtest.TempDir(t), "main", "latest", restored)
	compare(t, moved, image.Options{}, recoverCopy(t, restored))
}
