package catalog_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/sql/conn"
)

// A model of another system is a database in the C locale, whose order is musl's, with its catalogs rewritten.
const modelTables = `
	CREATE TABLE t AS SELECT s, s::varchar AS v, s::char(3) AS c, ARRAY[s] AS a
		FROM (SELECT chr(65 + g % 58) || g FROM generate_series(1, 5000) g) g (s);
	CREATE INDEX ON t (s); ANALYZE;
	DELETE FROM pg_collation WHERE collprovider = 'c' AND collcollate NOT IN ('C', 'POSIX');`

type model struct{ locale, change, want string }

func importing(locale, version string) string {
	return fmt.Sprintf("UPDATE pg_collation SET collcollate = '%s', collctype = '%[1]s', collversion = nullif('%s', '') WHERE collname = 'POSIX';", locale, version)
}

func answerOf(t *testing.T, c *conn.Conn, sql string) string {
	result, err := differential.Query(t.Context(), c, sql)
	if err != nil {
		return string(sqlstate.From(err).Code)
	}
	return strings.Join(differential.Lines(result), "\n")
}

func connectTo(t *testing.T, engine *conn.Engine, database string) *conn.Conn {
	c, err := engine.Connect(database)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func TestTheLibraryIsToldFromTheCatalogs(t *testing.T) {
	const byBytes, byHost, refused = "B a", "a B", "0A000"
	if path := pgtest.LocalePath(t); path != "" {
		t.Setenv("LOCPATH", path)
	}
	models := map[string]model{
		"alpine":          {"en_US.utf8", "", byBytes},
		"alpine_turkish":  {"tr_TR.UTF-8", "", byBytes},
		"alpine_c":        {"C.UTF-8", "", byBytes},
		"glibc":           {"en_US.UTF-8", importing("de_DE.utf8", "2.17"), byHost},
		"glibc_minimal":   {"en_US.UTF-8", importing("C.utf8", ""), byHost},
		"glibc_no_import": {"en_US.UTF-8", `UPDATE pg_statistic SET stavalues1 = array_in('{a,B}', 25, -1) WHERE starelid = 't'::regclass AND staattnum = 1;`, byHost},
		"macos":           {"en_US.UTF-8", importing("en_US.ISO8859-1", ""), refused},
		"freebsd":         {"en_US.UTF-8", importing("en_US.UTF-8", "41.0"), refused},
		"windows":         {"English_United States.1252", "", refused},
		"windows_16":      {"en_US.UTF-8", importing("en-US", "1539.5,1539.5"), refused},
	}
	pgtest.EachMajor(t, func(t *testing.T, major int) {
		server := pgtest.Start(t, pgtest.Major(major))
		server.Script(t, "template1", modelTables)
		models := maps.Clone(models)
		if major != pgtest.DefaultMajor {
			maps.DeleteFunc(models, func(name string, _ model) bool { return name != "alpine_turkish" && name != "glibc" })
		}
		for name, m := range models {
			server.Script(t, "postgres", "CREATE DATABASE "+name)
			server.Script(t, name, fmt.Sprintf("%s UPDATE pg_database SET datcollate = '%s', datctype = '%[2]s' WHERE datname = '%s'", m.change, m.locale, name))
		}
		engine := differential.OpenEngine(t, server.Stop(t))
		for name, m := range models {
			c := connectTo(t, engine, name)
			if got := answerOf(t, c, "SELECT string_agg(s, ' ' ORDER BY s) FROM unnest('{a,B}'::text[]) s"); got != m.want {
				t.Errorf("%s orders %s, want %s", name, got, m.want)
			}
			if got := answerOf(t, c, "SELECT count(*) || upper('é') FROM t WHERE s = 'B1'"); got != "1É" {
				t.Errorf("%s gives %s for what needs no locale", name, got)
			}
			plan := answerOf(t, c, "EXPLAIN SELECT * FROM t WHERE s LIKE 'B1%'")
			if searched := strings.Contains(plan, "Index Cond"); searched != (m.want == byBytes) {
				t.Errorf("%s has the plan\n%s", name, plan)
			}
		}
		// These are what musl 1.2.3's own functions give.
		for sql, want := range map[string]string{
			"SELECT lower('IİΣⒶ') || upper('iıßµ')":                               "iiσⒶIIẞΜ",
			"SELECT concat('I' ILIKE 'i', 'I' ~* 'i', 'ß' ~* 'ẞ')":                "ttt",
			"SELECT concat('中٣' ~ '^[[:alpha:]]+$', chr(160) ~ '\\s')":            "tf",
			"SET lc_monetary = 'en_US.utf8'; SELECT to_char(1, 'L9') || 1::money": "  1$1.00",
			"SELECT upper('ა')":                                refused,
			"SELECT s ~ '\\w' FROM unnest(ARRAY[chr(2160)]) s": refused,
		} {
			if got := answerOf(t, connectTo(t, engine, "alpine_turkish"), sql); got != want {
				t.Errorf("%s gives %s, want %s", sql, got, want)
			}
		}
	})
}

func TestWindowsIsNotTakenForMusl(t *testing.T) {
	server := pgtest.Start(t)
	server.Script(t, "postgres", modelTables+"UPDATE pg_database SET datcollate = 'en_US.UTF-8' WHERE datname = 'postgres'")
	dir := server.Stop(t)
	if err := os.WriteFile(filepath.Join(dir, "postgresql.conf"), []byte("dynamic_shared_memory_type = windows\t# the default\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := answerOf(t, connectTo(t, differential.OpenEngine(t, dir), "postgres"), "SELECT max(s) FROM t"); got != "0A000" {
		t.Errorf("got %s, want a refusal", got)
	}
}
