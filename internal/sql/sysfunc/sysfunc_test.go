package sysfunc_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

func TestAgainstServer(t *testing.T) {
	schema := differential.ReadFile(t, "../deparse/testdata/schema.sql")
	pgtest.EachMajor(t, func(t *testing.T, major int) {
		pair := differential.Build(t, schema, pgtest.Major(major)).Connect(t, "postgres")
		pair.CheckFile(t, "testdata/definitions.queries")
		pair.CheckFile(t, "testdata/functions.queries")
		pair.CheckFile(t, "testdata/views.queries")
		pair.Check(t, `SET search_path = "Odd Schema", hidden, nothing, public, pg_catalog; SET DateStyle = German; SET TimeZone = 'Asia/Tokyo'`)
		pair.CheckFile(t, "testdata/definitions.queries")
	})
}

func TestBackupUnderCodePointLocale(t *testing.T) {
	server := pgtest.Start(t, pgtest.Locale("C.UTF-8"))
	server.Script(t, "postgres", `CREATE TABLE words AS SELECT chr(n) || 'x' AS word FROM generate_series(65, 130000, 61) n WHERE n NOT BETWEEN 55296 AND 57343;
		CREATE INDEX ON words (word); CREATE SEQUENCE unused START 5; CREATE SEQUENCE used; SELECT setval('used', 7);
		SELECT pg_create_physical_replication_slot('kept')`)
	dir := server.Stop(t)
	// A backup has no statistics.
	if err := os.Remove(filepath.Join(dir, "pg_stat", "pgstat.stat")); err != nil {
		t.Fatal(err)
	}
	pair := differential.Open(t, dir).Connect(t, "postgres")
	pair.Check(t, "SELECT * FROM pg_stat_user_tables")
	pair.CheckRefused(t, "SELECT count(*) FROM pg_replication_slots")
	pair.Check(t, "SELECT pg_get_sequence_data(oid), s.* FROM pg_class, pg_get_sequence_data(oid) s WHERE relnamespace = 2200")

	const search = "SELECT word FROM words WHERE word > chr(65000) ORDER BY word LIMIT 30"
	pair.Check(t, search)
	if plan := strings.Join(pair.Run(t, "SET enable_seqscan = off; EXPLAIN "+search), "\n"); strings.Contains(plan, "Index Cond") {
		t.Errorf("an index whose order has no recorded version is descended:\n%s", plan)
	}
	pair.Check(t, "SELECT word FROM words WHERE word = chr(65 + 61 * 1500) || 'x'")
}
