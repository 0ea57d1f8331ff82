package cli

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/job/vacuum"
	"github.com/pgsift/pgsift/internal/pgtest"
)

// The counts are checked against a real VACUUM in package vacuum.
func TestVacuumReport(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	server.Script(t, "postgres", `
		CREATE TABLE clean (note text);
		CREATE SCHEMA "My"; CREATE TABLE "My".U&"odd\001b[2J" AS SELECT i FROM generate_series(1, 2260) i;
		CREATE INDEX by_tree ON "My".U&"odd\001b[2J" (i); CREATE INDEX by_hash ON "My".U&"odd\001b[2J" USING hash (i);
		DELETE FROM "My".U&"odd\001b[2J" WHERE i > 1130;
		BEGIN; INSERT INTO clean VALUES ('in doubt'); PREPARE TRANSACTION 'forgotten';
		DELETE FROM "My".U&"odd\001b[2J" WHERE i <= 113;`)
	dir := server.Stop(t)

	text := run(t, "vacuum", "-D", dir)
	wantParts(t, text.stdout, `"My"."odd\x1B[2J": 128 kB in 16 pages`, "1,017 live, 1,130 removable, 113 dead but not yet removable",
		"|▄    █████      |", "frees 40 kB and truncates 11 pages", "1,130 dead item ids in 1 index pass", `held by prepared transaction "forgotten"`,
		"2,260 entries, 1,130 dead", "not read", "1 more inserted by prepared", "--oldest-xmin", vacuum.HorizonQuery)
	if text.status != statusDone || text.stderr != "" || strings.Index(text.stdout, "odd") > strings.Index(text.stdout, "clean") {
		t.Errorf("got %+v", text)
	}

	given := run(t, "vacuum", "-D", dir, "--json", "--oldest-xmin", "4295067296", "--maintenance-work-mem", "64 kb", "\"My\".\"odd\x1b[2J\"")
	var report vacuum.Report
	must(t, json.Unmarshal([]byte(given.stdout), &report))
	if len(report.Tables) != 1 || report.Tables[0].Removable != 1243 || report.Tables[0].OldestXmin != 100_000 || given.stderr != "" {
		t.Errorf("got %+v", given)
	}
	wantParts(t, run(t, "vacuum", "-D", dir, "--json").stderr, "NOTICE:", vacuum.HorizonQuery)
}

func TestVacuumOfAWipedPage(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	server.Script(t, "postgres", "CREATE TABLE t (i int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 1000)")
	path, err := server.Connect(t, "postgres").Query("SELECT pg_relation_filepath('t')")
	must(t, err)
	dir := server.Stop(t)
	file, err := os.OpenFile(filepath.Join(dir, *path.Rows[0][0]), os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteAt(make([]byte, 8192), 8192)
	must(t, errors.Join(err, file.Close()))
	run(t, "vacuum", "-D", dir).wantError(t, "block 1", "zeros", "public.t")
}

func TestVacuumMistakes(t *testing.T) {
	t.Parallel()
	run(t, "vacuum", "--demo", "ordrs").wantError(t, `"ordrs" does not exist`, "public.orders")
	run(t, "vacuum", "--demo", "orders_pkey").wantError(t, "cannot vacuum the index")
	run(t, "vacuum", "--demo", "a.b.c.d").wantStatus(t, statusUsage, "too many dotted names")
	run(t, "vacuum", "--demo", "a.b.c").wantError(t, `database "a" does not exist`)
	run(t, "vacuum", "--demo", "-d", "postgres", "shop.public.orders").wantStatus(t, statusUsage, "one database at a time")
	run(t, "vacuum", "--demo", "").wantError(t, "does not exist")
	for flag, values := range map[string][]string{
		"--oldest-xmin":          {"", "0", "2", "-1", "x", "4294967296", "99999999999999999999"},
		"--maintenance-work-mem": {"", "63", "1kB", "-1GB", "3TB", "MB", "1MM", "9223372036854775807TB"},
	} {
		for _, value := range values {
			if o := run(t, "vacuum", "--demo", flag, value); o.status != statusUsage || !strings.Contains(o.stderr, flag) {
				t.Errorf("%s %q: %+v", flag, value, o)
			}
		}
	}
}

func TestVacuumProgressText(t *testing.T) {
	if got, want := progressText(3200, 12800, 30*time.Second), "25% of 100 MB read, about 1m30s left"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
