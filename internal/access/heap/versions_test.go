package heap_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// wantSame checks that pgsift's answer to one query is the server's to another.
func wantSame(t *testing.T, pair *differential.Pair, ours, theirs string) {
	t.Helper()
	result, err := pair.Theirs.Query(theirs)
	if err != nil || len(result.Rows) == 0 {
		t.Fatalf("%s gave no rows: %v", theirs, err)
	}
	if got, want := pair.Run(t, ours), differential.Lines(result); !slices.Equal(got, want) {
		t.Errorf("%s gave %d rows\n%.600q\nwant %d\n%.600q", ours, len(got), got, len(want), want)
	}
}

func TestDeadRowsAreThoseThatTriggersSaw(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	runScript(t, server, "history")
	loseRace(t, server)
	cluster := differential.Open(t, server.Stop(t))
	pair := cluster.Connect(t, "postgres")

	const (
		ours  = "SELECT pgsift_state, tableoid, ctid, * FROM items"
		every = "SELECT * FROM (SELECT 'live' AS state, tableoid, ctid, * FROM items UNION ALL TABLE ended) v"
		order = " ORDER BY 2, 3"
	)
	for rows, states := range map[string]string{"live": "= 'live'", "DELETED": "= 'deleted'", "all": "<> ''"} {
		pair.Run(t, "SET enable_seqscan = off; SET pgsift.rows = '"+rows+"'")
		theirs := every + " WHERE state " + states
		wantSame(t, pair, ours+order, theirs+order)
		wantSame(t, pair, ours+" WHERE id BETWEEN 40 AND 1100"+order, theirs+" AND id BETWEEN 40 AND 1100"+order)
		wantSame(t, pair, ours+" ORDER BY id, 2, 3 LIMIT 9", theirs+" ORDER BY id, 2, 3 LIMIT 9")
		wantSame(t, pair, "SELECT pgsift_state, count(*) FROM items GROUP BY 1 ORDER BY 1", "SELECT state, count(*) FROM ("+theirs+") s GROUP BY 1 ORDER BY 1")
		pair.Check(t, "SELECT relname FROM pg_class WHERE oid > 16383 ORDER BY 1")
		if rows != "DELETED" {
			pair.Check(t, "SELECT * FROM raced")
			pair.Check(t, "SELECT * FROM raced WHERE id = 1")
		} else if got := pair.Run(t, "SELECT id FROM raced"); len(got) != 0 {
			t.Errorf("a lost race shows as the deleted rows %v", got)
		}
	}
	if losses := cluster.Engine.Losses().List(); len(losses) != 0 {
		t.Errorf("losses: %v", losses)
	}
}

// loseRace makes an INSERT ... ON CONFLICT store its row and then find that another has won.
// It commits all the same, and takes the row and its TOAST chunks back by zeroing their xmin.
func loseRace(t *testing.T, server *pgtest.Server) {
	t.Helper()
	loser, winner := server.Connect(t, "postgres"), server.Connect(t, "postgres")
	run(t, winner, `CREATE EXTENSION pageinspect;
		CREATE FUNCTION stall(who text) RETURNS int IMMUTABLE LANGUAGE plpgsql AS
			'BEGIN IF who = ''loser'' THEN PERFORM pg_advisory_xact_lock(1); END IF; RETURN 0; END';
		CREATE TABLE raced (id int, who text, big text);
		CREATE INDEX ON raced (stall(who)); CREATE UNIQUE INDEX ON raced (id);
		SELECT pg_advisory_lock(1)`)
	lost := make(chan error)
	go func() {
		_, err := loser.Query("INSERT INTO raced VALUES (1, 'loser', noise(300, 4)), (2, 'loser', noise(300, 8)) ON CONFLICT (id) DO NOTHING")
		lost <- err
	}()
	run(t, winner, `DO 'BEGIN WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted) LOOP PERFORM pg_sleep(0.005); END LOOP; END'`)
	run(t, winner, "INSERT INTO raced VALUES (1, 'winner', noise(300, 12))")
	run(t, winner, "SELECT pg_advisory_unlock(1)")
	if err := <-lost; err != nil {
		t.Fatal(err)
	}
	run(t, winner, "SELECT 1 / count(*) FROM heap_page_items(get_raw_page('raced', 0)) WHERE t_xmin = '0'")
}

func resetWAL(t *testing.T, dir string, args ...string) {
	t.Helper()
	pgtest.Run(t, pgtest.DefaultMajor, "pg_resetwal", append(args, dir)...)
}

func TestValuesOfDeadRows(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	// Rows 2 and 3 of each table are deleted. Then the TOAST table alone loses its chunks, or its index entries.
	var script strings.Builder
	for table, cleanup := range map[string]string{"gone": "VACUUM", "unindexed": "REINDEX TABLE", "reused": "VACUUM"} {
		fmt.Fprintf(&script, `CREATE TABLE %[1]s (id int, "Big" text STORAGE EXTERNAL);
			INSERT INTO %[1]s SELECT g, repeat(g::text, 5000) FROM generate_series(1, 4) g;
			DELETE FROM %[1]s WHERE id IN (2, 3);
			SELECT '%[2]s ' || reltoastrelid::regclass FROM pg_class WHERE relname = '%[1]s' \gexec
			`, table, cleanup)
	}
	server.Script(t, "postgres", script.String())
	first, err := server.Connect(t, "postgres").Query(`SELECT pg_column_toast_chunk_id("Big") FROM reused WHERE id = 1`)
	if err != nil {
		t.Fatal(err)
	}
	// Winding the counter back stands in for its wrapping around: the two free ids go to values of the same size.
	dir := server.Stop(t)
	resetWAL(t, dir, "--next-oid="+*first.Rows[0][0])
	server = pgtest.StartCopy(t, dir)
	server.Script(t, "postgres", `INSERT INTO reused SELECT g, repeat(g::text, 5000) FROM generate_series(5, 6) g;
		SELECT 1 / count(*) FROM reused WHERE id = 5 AND pg_column_toast_chunk_id("Big") = `+*first.Rows[0][0]+` + 1`)
	engine := differential.OpenEngine(t, server.Stop(t))
	c, err := engine.Connect("postgres")
	if err != nil {
		t.Fatal(err)
	}

	for table, want := range map[string]string{
		"gone":      `[1 11111 2 \N 3 \N 4 44444]`,
		"unindexed": `[1 11111 2 22222 3 33333 4 44444]`,
		"reused":    `[1 11111 2 \N 3 \N 4 44444 5 55555 6 66666]`,
	} {
		var sink differential.Recorder
		err := c.Exec(t.Context(), `SET pgsift.rows = 'all'; SELECT id, right("Big", 5) FROM `+table, &sink)
		if got := strings.ReplaceAll(fmt.Sprint(differential.Lines(sink.Result)), "\t", " "); err != nil || got != want {
			t.Errorf("%s: got %s, want %s (%v)", table, got, want, err)
		}
		if len(sink.Warnings) != strings.Count(want, `\N`) ||
			len(sink.Warnings) > 0 && !strings.Contains(sink.Warnings[0].Message, `column "Big" of row (0,2) of table public.`+table) {
			t.Errorf("%s: the warnings are %v", table, sink.Warnings)
		}
	}
	if count := engine.Losses().Count(); count != 4 {
		t.Errorf("%d losses, want 4", count)
	}
}
