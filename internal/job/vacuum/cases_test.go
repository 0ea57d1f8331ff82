package vacuum

import (
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/pgtest"
)

func (r *Report) table(t *testing.T, name string) *Table {
	t.Helper()
	at := slices.IndexFunc(r.Tables, func(table Table) bool { return table.Name == name })
	if at < 0 {
		t.Fatalf("%s is not in the report", name)
	}
	return &r.Tables[at]
}

const kindsOfTable = `
CREATE TABLE tail AS SELECT i FROM generate_series(1, 22600) i;
CREATE INDEX tail_tree ON tail (i); CREATE INDEX tail_hash ON tail USING hash (i);
CREATE TABLE short_tail AS TABLE tail;
CREATE TABLE kept_tail WITH (vacuum_truncate = of) AS TABLE tail;
CREATE TABLE locked_tail AS TABLE tail;
CREATE TABLE holes WITH (fillfactor = 60) AS SELECT i, repeat('x', i % 200) FROM tail;
CREATE UNLOGGED TABLE emptied AS TABLE tail;
CREATE TABLE empty (i int PRIMARY KEY);
CREATE TABLE no_columns AS SELECT FROM tail; CREATE INDEX ON no_columns ((1));
CREATE TABLE parts (i int PRIMARY KEY) PARTITION BY HASH (i);
CREATE TABLE part0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parts TABLE tail;
CREATE MATERIALIZED VIEW unpopulated AS TABLE tail WITH NO DATA;
CREATE VIEW just_a_view AS TABLE tail;
CREATE TABLE unready AS SELECT i % 100 AS i FROM tail;
CREATE INDEX unready_tree ON unready (i);
UPDATE pg_index SET indisvalid = false, indisready = false WHERE indexrelid = 'unready_tree'::regclass;
DELETE FROM tail WHERE i BETWEEN 2261 AND 11300; VACUUM FREEZE tail;
DELETE FROM tail WHERE i > 16950; DELETE FROM kept_tail WHERE i > 11300; DELETE FROM locked_tail WHERE i > 11300;
DELETE FROM short_tail WHERE i > 22000; DELETE FROM holes WHERE i % 3 = 0; DELETE FROM emptied; DELETE FROM no_columns;
DELETE FROM parts WHERE i % 2 = 0; DELETE FROM unready WHERE i = 5;
BEGIN; SELECT FROM locked_tail LIMIT 0; CREATE TABLE unborn (); PREPARE TRANSACTION 'reader';
`

func TestKindsOfTable(t *testing.T) {
	t.Parallel()
	pgtest.EachMajor(t, testKindsOfTable)
}

func testKindsOfTable(t *testing.T, major int) {
	server := pgtest.Start(t, pgtest.Major(major))
	server.Script(t, "postgres", inspection+kindsOfTable)
	dir := server.Stop(t)
	report := mustRun(t, dir, "postgres", ample)
	if tail := report.table(t, "tail"); tail.Pages-tail.TruncatedPages != 75 || tail.Indexes[0].Entries != nil || *tail.Indexes[1].DeadEntries != 5650 ||
		slices.Max(tail.DeadShare[:34]) != 0 || slices.Min(tail.DeadShare[36:45]) < 0.99 {
		t.Errorf("tail: %+v", tail)
	}
	if locked := report.table(t, "locked_tail"); locked.TruncatedPages != 0 || locked.Removable != 11300 {
		t.Errorf("locked_tail: %+v", locked)
	}
	if !slices.IsSortedFunc(report.Tables, func(a, b Table) int { return int(b.FreedBytes - a.FreedBytes) }) || len(report.Tables) != 12 {
		t.Errorf("the tables are %+v", report.Tables)
	}

	// A real VACUUM waits five seconds for the lock before it gives up.
	report.Tables = slices.DeleteFunc(report.Tables, func(table Table) bool { return table.Name == "locked_tail" })
	o := newOracle(t, pgtest.StartCopy(t, dir), "postgres")
	o.checkReport(report)
	for _, name := range []string{"holes", "part0", "emptied", "kept_tail"} {
		_, err := o.conn.Query("VACUUM FULL " + name)
		must(t, err)
		table := report.table(t, name)
		if miss := table.Bytes - table.FullBytes - o.number("pg_relation_size('%s')", name); max(miss, -miss) > table.Bytes/50 {
			t.Errorf("%s: the estimate for VACUUM FULL is off by %d of %d bytes", name, miss, table.Bytes)
		}
	}

	if named := mustRun(t, dir, "postgres", ample, "parts", "part1"); len(named.Tables) != 2 || named.table(t, "part0").Removable == 0 {
		t.Errorf("the partitions are %+v", named.Tables)
	}
	for _, name := range []string{"just_a_view", "tail_tree"} {
		if _, err := tryRun(t, dir, "postgres", ample, name); !sqlstate.Is(err, sqlstate.WrongObjectType) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func rewrite(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, change(data), 0o600))
}

// patchSlot stands in for a standby's feedback, and for the loss of a slot's WAL.
func patchSlot(t *testing.T, dir, name string, offset int, value uint32) {
	rewrite(t, filepath.Join(dir, "pg_replslot", name, "state"), func(state []byte) []byte {
		binary.LittleEndian.PutUint32(state[offset:], value)
		binary.LittleEndian.PutUint32(state[4:], crc32.Checksum(state[8:], crc32.MakeTable(crc32.Castagnoli)))
		return state
	})
}

func TestSlotsAndAGivenHorizon(t *testing.T) {
	t.Parallel()
	pgtest.EachMajor(t, testSlotsAndAGivenHorizon)
}

func testSlotsAndAGivenHorizon(t *testing.T, major int) {
	const xminAt, restartAt, invalidatedAt, walRemoved = 88, 96, 104, 1
	server := pgtest.Start(t, pgtest.Major(major), pgtest.Config("wal_level=logical", "max_wal_senders=2"))
	server.Script(t, "postgres", inspection+`
		CREATE TABLE plain AS SELECT i, 0 AS hot FROM generate_series(1, 100) i; CREATE INDEX ON plain (i);
		CREATE TABLE decoded WITH (user_catalog_table) AS TABLE plain;
		CREATE ROLE gone;
		SELECT pg_create_logical_replication_slot('decoder', 'pgoutput'),
			pg_create_physical_replication_slot('standby', true), pg_create_physical_replication_slot('lost', true);
		DELETE FROM decoded WHERE i <= 10; DROP ROLE gone; CREATE SCHEMA gone; DROP SCHEMA gone;
		DELETE FROM plain WHERE i <= 10;`)
	older := uint32(newOracle(t, server, "postgres").number("pg_current_xact_id()"))
	server.Script(t, "postgres", "DELETE FROM plain WHERE i <= 30")
	newer := uint32(newOracle(t, server, "postgres").number("pg_current_xact_id()"))
	server.Script(t, "postgres", "DELETE FROM plain WHERE i <= 70")
	dir := server.Stop(t)
	patchSlot(t, dir, "standby", xminAt, newer)
	patchSlot(t, dir, "lost", xminAt, older)
	patchSlot(t, dir, "lost", invalidatedAt, walRemoved)
	patchSlot(t, dir, "lost", restartAt, 0)

	report := mustRun(t, dir, "postgres", ample, "plain", "decoded", "pg_namespace", "pg_authid")
	newOracle(t, pgtest.StartCopy(t, dir), "postgres").checkReport(report)
	for name, slot := range map[string]string{"plain": "standby", "decoded": "decoder", "pg_namespace": "decoder", "pg_authid": "decoder"} {
		if table := report.table(t, name); table.NotRemovable == 0 || !slices.Equal(table.HeldBy, []string{`replication slot "` + slot + `"`}) {
			t.Errorf("%s: %+v", name, table)
		}
	}

	rewrite(t, filepath.Join(dir, "pg_replslot/standby/state"), func(state []byte) []byte { return state[:100] })
	if _, err := tryRun(t, dir, "postgres", ample); !sqlstate.Is(err, sqlstate.DataCorrupted) {
		t.Errorf("with a damaged slot: %v", err)
	}
	for horizon, waiting := range map[uint32]int64{older: 60, older + 1: 60, older + 2: 40, report.NextXID: 0, report.NextXID + 1000: 0} {
		options := ample
		options.OldestXmin = horizon
		if plain := mustRun(t, dir, "postgres", options, "plain").Tables[0]; plain.NotRemovable != waiting || plain.DeadItems != 70-waiting {
			t.Errorf("under the horizon %d: %+v", horizon, plain)
		}
	}
}

func TestSettingsThatChangeTheCounts(t *testing.T) {
	t.Parallel()
	for major, setting := range map[int]string{15: "vacuum_defer_cleanup_age=2", 18: "vacuum_truncate=off"} {
		server := pgtest.Start(t, pgtest.Major(major), pgtest.Config(setting))
		server.Script(t, "postgres", inspection+`CREATE TABLE t AS SELECT generate_series(1, 2000) i;
			DELETE FROM t WHERE i > 1000; DELETE FROM t WHERE i > 900; DELETE FROM t WHERE i > 700;`)
		dir := server.Stop(t)
		report := mustRun(t, dir, "postgres", ample)
		newOracle(t, pgtest.StartCopy(t, dir), "postgres").checkReport(report)
		if table := report.table(t, "t"); table.NotRemovable == 0 && table.TruncatedPages > 0 {
			t.Errorf("%s changed nothing: %+v", setting, table)
		}
	}
}

func TestDamageIsAnErrorAndNeverAPanic(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.InitDB("--no-data-checksums"))
	server.Script(t, "postgres", `
		CREATE TABLE chains WITH (fillfactor = 20) AS SELECT i, 0 AS hot FROM generate_series(1, 1500) i;
		CREATE INDEX tree ON chains (i);
		UPDATE chains SET hot = 1; UPDATE chains SET hot = 2; VACUUM chains;
		UPDATE chains SET hot = 3; UPDATE chains SET hot = 4; DELETE FROM chains WHERE i % 5 = 0;`)
	paths, err := server.Connect(t, "postgres").Query("SELECT pg_relation_filepath('chains'), pg_relation_filepath('tree')")
	must(t, err)
	dir := server.Stop(t)
	heapFile, indexFile := filepath.Join(dir, *paths.Rows[0][0]), filepath.Join(dir, *paths.Rows[0][1])

	random, failures := rand.New(rand.NewPCG(1, 0)), 0
	for _, file := range []string{heapFile, indexFile} {
		intact, err := os.ReadFile(file)
		must(t, err)
		for range 40 {
			damaged := slices.Clone(intact)
			for range 1 + random.IntN(30) {
				damaged[random.IntN(3)*page.Size+random.IntN(page.Size>>random.IntN(5))] ^= 1 << random.IntN(8)
			}
			must(t, os.WriteFile(file, damaged, 0o600))
			if _, err := tryRun(t, dir, "postgres", ample); sqlstate.Is(err, sqlstate.DataCorrupted) {
				failures++
			} else if err != nil && sqlstate.From(err).Code == sqlstate.InternalError {
				t.Fatal(err)
			}
		}
		must(t, os.WriteFile(file, intact, 0o600))
	}
	rewrite(t, indexFile, func(data []byte) []byte { return data[:len(data)-page.Size] })
	if _, err := tryRun(t, dir, "postgres", ample); failures == 0 || !sqlstate.Is(err, sqlstate.DataCorrupted) {
		t.Errorf("%d flips were noticed; an index without its last page gives: %v", failures, err)
	}
}
