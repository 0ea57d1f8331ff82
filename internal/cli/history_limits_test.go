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

func TestHistorySaysWhatTheWALLacks(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB", "max_wal_senders=0"))
	server.Script(t, "postgres", `
		CREATE TABLE prices AS SELECT 1.49 AS price;
		ALTER TABLE prices ALTER price TYPE int;
		CREATE UNLOGGED TABLE scratch AS SELECT 1;
		ALTER SYSTEM SET wal_level = minimal`)
	server.Stop(t)
	server.Restart(t)
	server.Script(t, "postgres", "INSERT INTO prices VALUES (2); CREATE TABLE bulk AS SELECT generate_series(1, 5000)")
	dir := server.Stop(t)

	rewritten := run(t, "history", "-D", dir, "--table", "prices", "--min-rows", "1000")
	rewritten.wantStatus(t, statusDone)
	wantParts(t, rewritten.stdout, "prices  REWRITTEN\n", "1 transaction.")
	bulk := run(t, "history", "-D", dir, "--table", "bulk", "--min-rows", "1000")
	bulk.wantStatus(t, statusLosses, "wal_level=minimal")
	wantParts(t, bulk.stdout, "bulk  CREATED  (partial)")
	run(t, "history", "-D", dir, "--table", "scratch").wantStatus(t, statusLosses, "postgres.public.scratch while it was unlogged")
}

func TestHistoryOfAnUnreadableEnd(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB"))
	server.Script(t, "postgres", "CREATE TABLE early (); SELECT pg_switch_wal(); CREATE TABLE late ()")
	last, err := server.Connect(t, "postgres").Query("SELECT pg_walfile_name(pg_current_wal_lsn())")
	must(t, err)
	dir, name := server.Stop(t), *last.Rows[0][0]
	must(t, os.WriteFile(filepath.Join(dir, "pg_wal", name), []byte(strings.Repeat("encrypted", 1000)), 0o600))
	listed := run(t, "history", "-D", dir)
	listed.wantStatus(t, statusLosses, name, "incomplete")
	wantParts(t, listed.stdout, "early  CREATED")
	run(t, "history", "-D", dir, "--until", "2001-01-01 00:00+00").wantStatus(t, statusDone)
}

// manySubtransactions is enough to be packed several times over.
const manySubtransactions = 50_000

func TestHistoryOfManySubtransactions(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB"))
	server.Script(t, "postgres", `CREATE TABLE a (i int); CREATE TABLE b (i int);
		CREATE PROCEDURE fill(n int) LANGUAGE plpgsql AS $$ BEGIN FOR i IN 1..n LOOP BEGIN
			INSERT INTO a VALUES (i);
			IF i % 100 = 0 THEN INSERT INTO b VALUES (i), (i); END IF;
			IF i % 1000 = 0 THEN RAISE division_by_zero; END IF;
		EXCEPTION WHEN division_by_zero THEN END; END LOOP; END $$`)
	// One that stays open meanwhile, and one that is rolled back, share their packed bundles with the large one.
	other := server.Connect(t, "postgres")
	_, err := other.Query("BEGIN; CALL fill(10)")
	must(t, err)
	server.Script(t, "postgres", fmt.Sprintf("BEGIN; CALL fill(10000); ROLLBACK; CALL fill(%d)", manySubtransactions))
	_, err = other.Query("CALL fill(5); COMMIT")
	must(t, err)
	dir := server.Stop(t)

	listed := run(t, "history", "-D", dir, "--json", "--min-rows", "1", "--memory-limit", "16MB")
	listed.wantStatus(t, statusDone)
	var document struct {
		Transactions []struct{ Changes []struct{ Inserted int } }
	}
	must(t, json.NewDecoder(strings.NewReader(listed.stdout)).Decode(&document))
	want := fmt.Sprintf("[{[{%d} {%d}]} {[{15}]}]", manySubtransactions/1000*999, manySubtransactions/1000*18)
	if got := fmt.Sprint(document.Transactions); got != want {
		t.Errorf("the counts are %s, want %s", got, want)
	}
}
