package conn_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

const ordersScript = `
	CREATE TABLE o AS SELECT at, at::date AS day, at::timestamp AS local, 12.5::money AS price
		FROM generate_series(timestamptz '2026-01-31 22:00', '2026-03-15', '1 day') at;
	CREATE INDEX ON o (at); CREATE INDEX ON o (day); CREATE INDEX ON o (local);
	CREATE TABLE parted (at timestamptz) PARTITION BY RANGE (at);
	CREATE TABLE early PARTITION OF parted FOR VALUES FROM (MINVALUE) TO ('2026-03-01');
	CREATE TABLE late PARTITION OF parted DEFAULT;
	INSERT INTO parted SELECT at FROM o;
	CREATE DOMAIN recent AS timestamptz CHECK (VALUE > '2026-01-01');
	CREATE DATABASE odd TEMPLATE postgres;
	ALTER DATABASE odd SET TimeZone = 'Asia/Tokyo';
	ALTER DATABASE odd SET standard_conforming_strings = off;
	ALTER DATABASE odd SET transform_null_equals = on;
	ALTER DATABASE odd SET random_page_cost = 1.10;
	ALTER DATABASE odd SET array_nulls = off;
	ALTER DATABASE odd SET quote_all_identifiers = on;
	ALTER DATABASE odd SET timezone_abbreviations = 'Australia';`

func TestSettingsThatAreNotAtHand(t *testing.T) {
	server := pgtest.Start(t, pgtest.Config("timezone=America/New_York", "datestyle=iso, dmy", "intervalstyle=sql_standard"))
	server.Script(t, "postgres", ordersScript)
	dir := server.Stop(t)
	cluster := &differential.Cluster{Oracle: pgtest.StartCopy(t, dir)}
	if err := os.Remove(filepath.Join(dir, "postgresql.conf")); err != nil {
		t.Fatal(err)
	}
	cluster.Engine = differential.OpenEngine(t, dir)

	t.Run("Unknown", func(t *testing.T) {
		for _, sequential := range []string{"on", "off"} {
			pair := cluster.Connect(t, "postgres")
			pair.Run(t, "SET enable_seqscan = "+sequential)
			pair.CheckFile(t, "testdata/unknown_settings.sql")
		}
	})
	t.Run("Unfollowed", func(t *testing.T) { cluster.Connect(t, "odd").CheckFile(t, "testdata/unfollowed_settings.sql") })
	t.Run("ResultsAreInUTC", func(t *testing.T) {
		pair := cluster.Connect(t, "postgres")
		for sql, want := range map[string]string{
			"SELECT min(at), ARRAY[min(at)] FROM o":                                       "2026-02-01 03:00:00+00\t{\"2026-02-01 03:00:00+00\"}",
			"SELECT pg_get_expr(relpartbound, oid) FROM pg_class WHERE relname = 'early'": "FOR VALUES FROM (MINVALUE) TO ('2026-03-01 05:00:00+00')",
			"SELECT setting FROM pg_settings WHERE name = 'TimeZone'":                     `\N`,
		} {
			if got := pair.Run(t, sql); !slices.Equal(got, []string{want}) {
				t.Errorf("%s gave %q, want %q", sql, got, want)
			}
		}
	})
	t.Run("EveryFunction", func(t *testing.T) { checkEveryFunctionOfTime(t, cluster.Connect(t, "postgres")) })
}

// callsOfTime lists calls of each function that takes or gives a kind of time. The samples lie
// around a change of the clocks, and on different days in New York and in UTC.
const callsOfTime = `
	WITH sample (type, literal) AS (VALUES ('timestamptz'::regtype, '2026-03-08 03:30Z'), ('timestamp', '2026-03-08 01:30'), ('date', '2026-03-08'),
		('time', '23:30'), ('timetz', '23:30+02'), ('interval', '1 day'), ('int4', '3'), ('float8', '3'))
	SELECT DISTINCT format(CASE prorettype WHEN 'timestamptz'::regtype THEN 'SELECT extract(epoch FROM %I(%s))' WHEN 'interval'::regtype
		THEN 'SELECT extract(epoch FROM %I(%s))' ELSE 'SELECT %I(%s)' END, proname, arguments)
	FROM pg_proc, unnest('{day,hour,epoch,timezone,Asia/Tokyo,DD}'::text[]) word, LATERAL (
		SELECT string_agg(format('%L::%s', coalesce(literal, word), type), ', ' ORDER BY n) AS arguments, bool_and(literal IS NOT NULL OR type = 'text'::regtype) AS sampled
		FROM unnest(proargtypes::regtype[]) WITH ORDINALITY a (type, n) LEFT JOIN sample USING (type)) a
	WHERE sampled AND prokind = 'f' AND provolatile <> 'v' AND (proargtypes::regtype[] || prorettype::regtype) && '{timestamptz,timestamp,date,timetz}'`

func checkEveryFunctionOfTime(t *testing.T, pair *differential.Pair) {
	calls, err := pair.Theirs.Query(callsOfTime)
	if err != nil {
		t.Fatal(err)
	}
	var answered, refused int
	for _, call := range differential.Lines(calls) {
		expected := pair.Expect(call)
		switch _, err := differential.Query(t.Context(), pair.Ours, call); {
		case expected.Err() != nil:
		case sqlstate.Is(err, sqlstate.FeatureNotSupported):
			if strings.Contains(err.Error(), "TimeZone") {
				refused++
			}
		default:
			answered++
			if difference := expected.Difference(pair.Ours); difference != "" {
				t.Errorf("%s\n  %s", call, difference)
			}
		}
	}
	if answered < 100 || refused < 50 {
		t.Errorf("%d calls were answered, and %d refused for the zone", answered, refused)
	}
}
