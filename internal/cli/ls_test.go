package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

func TestListingsMatchTheCatalog(t *testing.T) {
	server := pgtest.Start(t)
	server.Script(t, "postgres", `
		CREATE DATABASE lost;
		CREATE SCHEMA "Sales";
		CREATE TABLE "Sales"."a/b [c]" (gone int, id int PRIMARY KEY, body text, price numeric(6,2)[]);
		ALTER TABLE "Sales"."a/b [c]" DROP gone, ALTER body SET STORAGE EXTERNAL;
		INSERT INTO "Sales"."a/b [c]" SELECT i, repeat('x', 3000) FROM generate_series(1, 300) i;
		CREATE UNIQUE INDEX odd ON "Sales"."a/b [c]" (price, (id + 1)) WHERE id > 5;
		CREATE TABLE parted (k int) PARTITION BY LIST (k);
		CREATE TABLE part PARTITION OF parted DEFAULT;
		CREATE INDEX ON parted USING brin (k);
		CREATE VIEW seen AS SELECT 1;
		CREATE TABLE U&"esc\001Bape" ();
		ANALYZE "Sales"."a/b [c]";`)
	pg := server.Connect(t, "postgres")
	want, err := pg.CopyOut(`COPY (
		SELECT nspname || ' ' || relname, pg_relation_size(c.oid), coalesce(pg_relation_size(reltoastrelid), 0), greatest(reltuples, 0),
		       (SELECT count(*) || ' ' || coalesce(sum(pg_relation_size(indexrelid)), 0) FROM pg_index WHERE indrelid = c.oid)
		FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE c.oid > 16383 AND relkind IN ('r', 'p', 'v') ORDER BY nspname, relname) TO STDOUT`)
	must(t, err)
	lost, err := pg.Query("SELECT oid FROM pg_database WHERE datname = 'lost'")
	must(t, err)
	dir := server.Stop(t)

	var report clusterReport
	must(t, json.Unmarshal([]byte(run(t, "ls", "-D", dir, "-d", "postgres", "--json").stdout), &report))
	number := func(n *int64) int64 {
		if n == nil {
			return 0
		}
		return *n
	}
	var got strings.Builder
	for _, table := range report.Databases[0].Tables {
		var indexBytes int64
		for _, index := range table.Indexes {
			indexBytes += number(index.Bytes)
		}
		fmt.Fprintf(&got, "%s %s\t%d\t%d\t%d\t%d %d\n", table.Schema, table.Name,
			number(table.Bytes), number(table.ToastBytes), number(table.EstimatedRows), len(table.Indexes), indexBytes)
	}
	if got.String() != string(want) {
		t.Errorf("got\n%swant\n%s", &got, want)
	}

	for commands, want := range map[string]string{
		`\l`:                       "lost\tUTF8\tC\npostgres\tUTF8\tC\ntemplate0\tUTF8\tC\ntemplate1\tUTF8\tC\n",
		`\dt PART*`:                "public\tpart\ttable\t0 bytes\t\\N\npublic\tparted\tpartitioned table\t\\N\t\\N\n",
		`\dt "Sales".a*`:           "Sales\ta/b [c]\ttable\t1216 kB\t300\n",
		`\dt postgres.public.part`: "public\tpart\ttable\t0 bytes\t\\N\n",
		`\dt seen`:                 "",
		`\d s??n`:                  "public\tseen\tview\t\\N\t\\N\n",

		`SET search_path = "Sales"; \d "a/b [c]"`: "id\tinteger\tnot null\t\\N\nbody\ttext\t\\N\t\\N\nprice\tnumeric(6,2)[]\t\\N\t\\N\n",
	} {
		run(t, "query", "-D", dir, "-d", "postgres", "--format=copy", "-c", commands).wantOutput(t, want)
	}

	must(t, os.RemoveAll(filepath.Join(dir, "base", *lost.Rows[0][0])))
	listed := run(t, "ls", "-D", dir)
	listed.wantError(t, "missing", hint)
	wantParts(t, listed.stdout, "PostgreSQL 18, shut down, checksums on\n", "Database lost (UTF8, collation C) is unreadable.",
		"odd: btree (price, <expression>), unique, partial", "parted_k_idx: brin (k)", `esc\x1Bape`)
}
