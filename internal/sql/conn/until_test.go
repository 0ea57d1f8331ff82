package conn_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/sql/guc"
	"github.com/pgsift/pgsift/internal/storage/image"
)

const (
	beforeTheBackup = `
		CREATE DATABASE gone;
		CREATE TYPE mood AS ENUM ('low', 'high');
		CREATE TYPE size AS ENUM ('s', 'm');
		CREATE TYPE spot AS (x int, y int);
		CREATE DOMAIN code AS int;
		CREATE TABLE orders (id int PRIMARY KEY, name text UNIQUE, mood mood, price int);
		INSERT INTO orders SELECT i, 'n' || i, 'high', i FROM generate_series(1, 3000) i;
		CREATE SCHEMA old;
		CREATE TABLE old."My Notes" (c code, s size, p spot, moods mood[]);
		INSERT INTO old."My Notes" VALUES (7, 'm', (1, 2), '{high,low}');
		CREATE VIEW dear AS SELECT id FROM orders WHERE price > 2998;
		ANALYZE`
	afterTheBackup = `
		SELECT pg_create_restore_point('Then');
		ALTER TYPE mood ADD VALUE 'lower' BEFORE 'low';
		ALTER TYPE size RENAME VALUE 'm' TO 'medium';
		DROP SCHEMA old CASCADE;
		DROP DOMAIN code;
		ALTER TYPE spot ADD ATTRIBUTE z int;
		DROP VIEW dear;
		UPDATE orders SET price = 0, mood = 'low' WHERE id = 2;
		DELETE FROM orders WHERE id > 2990;
		ALTER TABLE orders RENAME price TO cost;
		DROP DATABASE gone`
)

func wantAnswer(t *testing.T, c *conn.Conn, sql, want string) {
	t.Helper()
	result, err := differential.Query(t.Context(), c, sql)
	var rows []string
	for _, row := range result.Rows {
		var values []string
		for _, value := range row {
			if value == nil {
				value = new("NULL")
			}
			values = append(values, *value)
		}
		rows = append(rows, strings.Join(values, "|"))
	}
	got := strings.Join(rows, "\n")
	if part, isPart := strings.CutPrefix(want, "..."); isPart && strings.Contains(fmt.Sprint(got, err), part) {
		return
	}
	if err != nil || got != want {
		t.Errorf("%s\ngave %q (%v), want %q", sql, got, err, want)
	}
}

func TestSeveralMoments(t *testing.T) {
	server := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB"))
	server.Script(t, "postgres", beforeTheBackup)
	backup := filepath.Join(t.TempDir(), "backup")
	if err := server.Command(t, "pg_basebackup", "-D", backup, "--checkpoint=fast", "--no-sync").Run(); err != nil {
		t.Fatal(err)
	}
	server.Script(t, "postgres", afterTheBackup)
	src, err := image.Open(backup, image.Options{Archives: []string{filepath.Join(server.Stop(t), "pg_wal")}})
	if err != nil {
		t.Fatal(err)
	}
	engine := differential.EngineOn(t, src)
	connect := func(t *testing.T, database string, options ...guc.Assignment) *conn.Conn {
		c, err := engine.Accept(database, "", options)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(c.Close)
		return c
	}

	t.Run("pgsift_at", func(t *testing.T) {
		c := connect(t, "postgres")
		for _, step := range [][2]string{
			{"SELECT count(*), sum(price) FROM pgsift_at('Public.ORDERS', ' POINT:Then ')", "3000|4501500"},
			{"SELECT id, was.mood, now.mood, was.mood > now.mood FROM pgsift_at('orders', 'point:Then') was JOIN orders now USING (id) WHERE price <> cost", "2|high|low|t"},
			{"SELECT count(*) FROM (SELECT id, name, mood FROM pgsift_at('orders', 'point:Then') EXCEPT SELECT id, name, mood FROM pgsift_at('orders', 'end')) d", "11"},
			{"SELECT count(*) FROM pgsift_at('orders', 'point:Then') was LEFT JOIN orders now USING (id) WHERE now.id IS NULL", "10"},
			{"SELECT orders FROM pgsift_at('orders', 'point:Then') WHERE name = 'n2995' AND mood = 'high'", "(2995,n2995,high,2995)"},
			{"EXPLAIN SELECT * FROM pgsift_at('orders', 'point:Then') WHERE name = 'n5'", "...orders_name_key"},
			{`SELECT *, pg_typeof(c), pg_typeof(s), pg_typeof(p), pg_typeof(moods) FROM pgsift_at('old."My Notes"', 'point:Then')`, "7|m|(1,2)|{high,low}|integer|text|text|mood[]"},
			{"SELECT * FROM pgsift_at('dear', 'point:Then') d(n) ORDER BY n", "2999\n3000"},
			{"SELECT * FROM pgsift_at('dear', 'end')", `...relation "dear" does not exist`},
			{"SELECT * FROM pgsift_at('orders', 'point:never')", "...never"},
			{"SELECT * FROM pgsift_at('orders', now())", "...this form of pgsift_at"},
			{"SELECT * FROM pgsift_at('orders', 'soonish')", "...is not a date and time"},
		} {
			wantAnswer(t, c, step[0], step[1])
		}
	})

	t.Run("pgsift.until", func(t *testing.T) {
		c, other := connect(t, "postgres"), connect(t, "postgres")
		for _, step := range [][2]string{
			{"PREPARE moods(mood) AS SELECT max(mood), count(*) FROM orders WHERE mood <= $1; EXECUTE moods('high')", "high|2990"},
			{"BEGIN; DECLARE late CURSOR FOR SELECT cost FROM orders WHERE id < 3 ORDER BY id; FETCH late", "1"},
			{"SET LOCAL pgsift.until = 'point:Then'; SELECT price FROM orders WHERE id = 2", "2"},
			{"FETCH late", "0"},
			{"EXECUTE moods('high')", "high|3000"},
			{"COMMIT; EXECUTE moods('low')", "low|1"},
			{"SET pgsift.until = 'point:Then'", ""},
			{"SET pgsift.until = '2001-01-01'", "...2001"},
			{"SHOW pgsift.until", "point:Then"},
			{`SELECT s, enum_range(NULL::mood) FROM old."My Notes"`, "m|{low,high}"},
			{"SELECT mood FROM pgsift_at('orders', 'end') WHERE id = 2", "low"},
		} {
			wantAnswer(t, c, step[0], step[1])
		}
		wantAnswer(t, other, "SELECT count(*) FROM orders", "2990")
		// Other moments push this one out of the engine's own keeping, and the connection still has it.
		for xid := range 20 {
			_, _ = differential.Query(t.Context(), other, fmt.Sprintf("SET pgsift.until = 'before:%d'", 1_000_000+xid)) // They do not exist.
		}
		runtime.GC()
		wantAnswer(t, c, "SELECT count(*) FROM orders", "3000")
		wantAnswer(t, c, "RESET pgsift.until; SELECT count(*) FROM orders", "2990")
		wantAnswer(t, connect(t, "gone", guc.Assignment{Name: "pgsift.until", Value: "point:Then"}), "SELECT current_database()", "gone")
	})
}
