package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

func TestDeletedRowsAndSalvage(t *testing.T) {
	server := pgtest.Start(t, pgtest.InitDB("--encoding=LATIN1"))
	server.Script(t, "postgres", `SET client_encoding = UTF8;
		CREATE TABLE "café" (id int PRIMARY KEY); INSERT INTO "café" SELECT generate_series(1, 500); DELETE FROM "café" WHERE id = 7`)
	path, err := server.Connect(t, "postgres").Query("SELECT pg_relation_filepath(oid) FROM pg_class WHERE relname LIKE 'caf_'")
	must(t, err)
	dir := server.Stop(t)
	query := func(args ...string) outcome {
		return run(t, append([]string{"query", "-D", dir, "--format=copy"}, args...)...)
	}

	query("--rows", "Deleted", "-c", "RESET ALL", "-c", `SELECT id, pgsift_state FROM café`).wantOutput(t, "7\tdeleted\n")
	query("--rows=all", "--salvage", "-c", `SELECT count(*) FROM café`).wantOutput(t, "500\n")
	if o := query("--rows=dead", "-c", "SELECT"); o.status != statusUsage || !strings.Contains(o.stderr, "live, deleted or all") {
		t.Errorf("--rows=dead: %+v", o)
	}
	wantParts(t, run(t, "ls", "-D", dir).stdout, "café_pkey")
	wantParts(t, run(t, "vacuum", "-D", dir, "café").stdout, `public."café"`, "1 removable")

	file := filepath.Join(dir, *path.Rows[0][0])
	pages, err := os.ReadFile(file)
	must(t, err)
	pages[16000]++
	must(t, os.WriteFile(file, pages, 0o600))
	const count = "SELECT count(id + 1) FROM café"
	query("-c", count).wantError(t, "block 1", file, "checksum", "café", "--salvage")
	for _, o := range []outcome{query("--salvage", "-c", count, "-c", count), query("-c", "SET pgsift.salvage = on", "-c", count, "-c", count)} {
		if o.status != statusLosses || o.stdout != "499\n499\n" {
			t.Errorf("with salvage: %+v", o)
		}
		wantParts(t, o.stderr, "WARNING", "block 1", file, "café", "1 loss,")
	}
	query("--salvage", "-c", count, "-c", "SELECT 1 / 0").wantError(t, "division by zero", "1 loss,")

	// A server's losses go to its clients, and it still stops with status 0.
	served := postgresClient(t, "psql", "-XwAt", "-c", count, startServing(t, "", "-D", dir, "--salvage").String()+"?client_encoding=UTF8")
	wantParts(t, served.stdout+served.stderr, "499\n", "WARNING", "block 1")
}
