package heap_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

const systemColumns = "ctid, xmin, xmax, cmin, cmax, tableoid"

// checkTables reads every table of the public schema in sequence and, if it has a column id, through its index.
func checkTables(t *testing.T, pair *differential.Pair) {
	t.Helper()
	tables, err := pair.Theirs.Query(`SELECT relname, relhasindex FROM pg_class WHERE relnamespace = 2200 AND relkind IN ('r', 'm')`)
	if err != nil || len(tables.Rows) == 0 {
		t.Fatalf("no tables: %v", err)
	}
	for _, table := range tables.Rows {
		name := *table[0]
		pair.Run(t, "RESET enable_seqscan")
		pair.Check(t, "SELECT * FROM "+name)
		pair.Check(t, "SELECT "+systemColumns+" FROM "+name)
		pair.Check(t, "SELECT count(*) FROM "+name)
		if *table[1] != "t" {
			continue
		}
		pair.Run(t, "SET enable_seqscan = off")
		byKey := "SELECT " + systemColumns + ", * FROM " + name + " WHERE id > -1000"
		if plan := strings.Join(pair.Run(t, "EXPLAIN "+byKey), "\n"); !strings.Contains(plan, "Index Scan") {
			t.Errorf("%s does not use the index:\n%s", byKey, plan)
		}
		pair.Check(t, byKey)
		pair.Check(t, byKey+" AND id IN (-2, -1, 3, 7, 9, 50, 60, 100011)")
		pair.Check(t, byKey+" ORDER BY id DESC LIMIT 40")
	}
}

// checkIndexKinds searches each index of testdata/indexes.sql.
func checkIndexKinds(t *testing.T, pair *differential.Pair) {
	t.Helper()
	pair.Run(t, "SET enable_seqscan = off")
	for _, c := range []struct{ index, condition string }{
		{"by_pair", "a = 3 AND b BETWEEN 100 AND 900"},
		{"by_pair", "b IN (17, 1234)"},
		{"by_name", "name >= 'n77' AND name < 'n78'"},
		{"by_name", "name IS NULL"},
		{"by_tags", "tags @> '{3,12}'"},
		{"by_doc", `doc @> '{"k": 5}'`},
		{"by_path", `path @> '{"p": {"q": 7}}'`},
		{"by_trigram", "body LIKE '%abc%'"},
		{"by_trigram", "body ILIKE '%CAFÉ 12%'"},
		{"by_scalar", "n BETWEEN 10 AND 12"},
		{"by_range", "at < '2020-01-03'"},
	} {
		sql := "SELECT ctid, * FROM indexed.rows WHERE " + c.condition
		if plan := strings.Join(pair.Run(t, "EXPLAIN "+sql), "\n"); !strings.Contains(plan, c.index) {
			t.Errorf("%s does not use %s:\n%s", sql, c.index, plan)
		}
		pair.Check(t, sql+" ORDER BY ctid")
	}
}

func run(t *testing.T, c *pgtest.Conn, sql string) {
	t.Helper()
	if _, err := c.Query(sql); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}

// shareRows makes a table whose rows each get a multixact of their own: lockers
// alone, or with an updater that commits, aborts or stays prepared.
func shareRows(t *testing.T, server *pgtest.Server, table string, rows int) {
	t.Helper()
	c := server.Connect(t, "postgres")
	run(t, c, fmt.Sprintf("CREATE TABLE %[1]s (id int PRIMARY KEY, v text) WITH (fillfactor = 30); INSERT INTO %[1]s SELECT generate_series(1, %d)", table, rows))
	for id := 1; id <= rows; id++ {
		lock := fmt.Sprintf("BEGIN; SELECT FROM %s WHERE id = %d FOR KEY SHARE; PREPARE TRANSACTION ", table, id)
		update := fmt.Sprintf("BEGIN; UPDATE %s SET v = 'updated' WHERE id = %d; ", table, id)
		run(t, c, lock+"'first'")
		if id%4 != 1 {
			run(t, c, lock+"'second'")
		}
		switch {
		case id == rows:
			run(t, c, update+"PREPARE TRANSACTION '"+table+"'")
		case id%3 == 1:
			run(t, c, update+"COMMIT")
		case id%3 == 2:
			run(t, c, update+"ROLLBACK")
		}
		run(t, c, "COMMIT PREPARED 'first'")
		if id%4 != 1 {
			run(t, c, "ROLLBACK PREPARED 'second'")
		}
	}
}

func TestTablesEqualPostgreSQLs(t *testing.T) {
	t.Parallel()
	pgtest.AllMajors(t, testTablesEqual)
}

// runScript runs a file of testdata, with pglz for lz4 on a server that was built without it.
func runScript(t *testing.T, server *pgtest.Server, name string) {
	t.Helper()
	script := differential.ReadFile(t, "testdata/"+name+".sql")
	if _, err := server.Connect(t, "postgres").Query("SET default_toast_compression = lz4"); err != nil {
		script = strings.ReplaceAll(script, "COMPRESSION lz4", "COMPRESSION pglz")
	}
	if server.Major() < pgtest.FullMajor {
		script = strings.NewReplacer("SET COMPRESSION pglz", "SET STORAGE EXTENDED", " COMPRESSION pglz", "").Replace(script)
	}
	server.Script(t, "postgres", script)
}

func testTablesEqual(t *testing.T, major int) {
	server := pgtest.Start(t, pgtest.Major(major))
	for _, script := range []string{"shapes", "layouts", "indexes", "visibility"} {
		runScript(t, server, script)
	}
	shareRows(t, server, "shared", 60)
	run(t, server.Connect(t, "postgres"), "BEGIN; DELETE FROM shared WHERE id < 9; INSERT INTO shared VALUES (-1)")
	pair := differential.Open(t, server.Stop(t)).Connect(t, "postgres")
	checkTables(t, pair)
	checkIndexKinds(t, pair)
	pair.CheckFile(t, "testdata/kinds.queries")
	// The versions differ in the answers to these, and in which of them fail.
	for sql := range strings.Lines(differential.ReadFile(t, "testdata/versions.queries")) {
		if major < pgtest.FullMajor {
			pair.CheckIfBothAnswer(t, sql)
		} else if difference := pair.Expect(sql).Difference(pair.Ours); difference != "" {
			t.Errorf("%s  %s", sql, difference)
		}
	}
	pair.CheckFails(t, "SELECT * FROM in_doubt")
	pair.CheckFails(t, "SELECT * FROM never")

	// Each choice of columns takes its own path through the decoder.
	for _, table := range []string{"aligned", "words", "altered"} {
		result, err := pair.Theirs.Query("SELECT * FROM " + table + " LIMIT 0")
		if err != nil {
			t.Fatal(err)
		}
		for i, name := range result.Names {
			pair.Check(t, "SELECT "+name+" FROM "+table)
			pair.Check(t, "SELECT "+result.Names[(i+3)%len(result.Names)]+", "+name+" FROM "+table)
		}
	}
}

// zeroSegment makes the segment of a log that pg_resetwal's counters point into.
func zeroSegment(t *testing.T, dir, name string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), make([]byte, 32*8192), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestCountersThatWrapAround(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.InitDB("--no-data-checksums"))
	server.Script(t, "postgres", `CREATE TABLE ancient (id int PRIMARY KEY); INSERT INTO ancient SELECT generate_series(1, 100); VACUUM FREEZE`)
	dir := server.Stop(t)
	resetWAL(t, dir, "--epoch=7", "--next-transaction-id=4294967200",
		"--oldest-transaction-id=4294967000", "--multixact-ids=4294967280,4294967280", "--multixact-offset=4294967250")
	for _, name := range []string{"pg_xact/0FFF", "pg_multixact/offsets/FFFF", "pg_multixact/members/14078"} {
		zeroSegment(t, dir, name)
	}
	server = pgtest.StartCopy(t, dir)
	shareRows(t, server, "shared", 80)
	pair := differential.Open(t, server.Stop(t)).Connect(t, "postgres")
	checkTables(t, pair)
	if xmins := pair.Run(t, "SELECT xmin FROM shared"); !strings.Contains(fmt.Sprint(xmins), "42949672") || len(xmins[len(xmins)-1]) > 3 {
		t.Errorf("the xids did not wrap around: %v", xmins)
	}
}
