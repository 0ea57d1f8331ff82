package diff_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/job/diff"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/value/spill"
)

const steps = 7

// Rows whose id ends in 7 are left to transactions that stay open across moments.
const schema = `
	CREATE TABLE keyed (id int PRIMARY KEY, n int, body text) WITH (fillfactor = 80);
	CREATE TABLE bare (id int, n int, body text);
	CREATE TABLE parted (id int PRIMARY KEY, n int, body text) PARTITION BY RANGE (id);
	CREATE TABLE low PARTITION OF parted FOR VALUES FROM (MINVALUE) TO (5000);
	CREATE TABLE high (body text, gone int, n int, id int NOT NULL);
	ALTER TABLE high DROP gone;
	ALTER TABLE parted ATTACH PARTITION high DEFAULT;
	CREATE TABLE rewritten (LIKE keyed INCLUDING ALL);
	CREATE TABLE seen (step int, name text, id int, row jsonb);
	INSERT INTO keyed SELECT i, 0, md5(i::text) FROM generate_series(1, 1500) i;
	INSERT INTO bare SELECT i % 500, 0, NULL FROM generate_series(1, 1500) i;
	INSERT INTO parted TABLE keyed;
	INSERT INTO rewritten TABLE keyed;`

var tables = []string{"keyed", "bare", "parted", "rewritten"}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(random *rand.Rand, step int) string {
	var script strings.Builder
	for _, table := range tables {
		for range 5 {
			first := random.IntN(1500)
			where := fmt.Sprintf("WHERE id BETWEEN %d AND %d AND id %% 10 <> 7", first, first+random.IntN(30))
			statements := []string{
				"UPDATE $T SET n = n + 1 $W",
				"UPDATE $T SET n = n $W",
				"UPDATE $T SET n = n + 1 $W; UPDATE $T SET n = n - 1 $W",
				"UPDATE $T SET id = id + 10000 $W",
				"UPDATE $T SET body = (SELECT string_agg(md5(id || '' || g), '') FROM generate_series(1, 150) g) $W AND id % 8 = 0",
				"DELETE FROM $T $W",
				"BEGIN; DELETE FROM $T $W; ROLLBACK",
				"WITH d AS (DELETE FROM $T $W RETURNING *) INSERT INTO $T TABLE d",
				fmt.Sprintf("INSERT INTO $T SELECT id + %d, n, body FROM $T $W", 100000*(1+random.IntN(20000))),
				"VACUUM $T",
			}
			statement := statements[random.IntN(len(statements))]
			fmt.Fprintln(&script, strings.NewReplacer("$T", table, "$W", where).Replace(statement), ";")
		}
	}
	switch step {
	case 1, 4:
		fmt.Fprintf(&script, `BEGIN; SAVEPOINT s; UPDATE keyed SET n = n + 1 WHERE id %% 100 = 7; RELEASE s;
			DELETE FROM bare WHERE id %% 100 = %d7; PREPARE TRANSACTION 'open';`, step)
	case 3:
		script.WriteString("COMMIT PREPARED 'open'; VACUUM FULL rewritten;")
	case 5:
		script.WriteString("CHECKPOINT; TRUNCATE rewritten; INSERT INTO rewritten SELECT * FROM keyed WHERE id < 900;")
	case 6:
		script.WriteString("COMMIT PREPARED 'open';")
	}
	for _, table := range tables {
		fmt.Fprintf(&script, "INSERT INTO seen SELECT %d, '%s', id, to_jsonb(t) FROM %[2]s t;", step, table)
	}
	fmt.Fprintf(&script, "SELECT pg_create_restore_point('%d');", step)
	return script.String()
}

// except lists, in order, what PostgreSQL's EXCEPT makes of two snapshots.
const except = `
	WITH was AS (SELECT id, row FROM seen WHERE name = '%[1]s' AND step = %[2]d), now AS (SELECT id, row FROM seen WHERE name = '%[1]s' AND step = %[3]d)
	SELECT concat_ws(' ', CASE WHEN a.id IS NULL THEN 'insert' WHEN b.id IS NULL THEN 'delete' ELSE 'update' END, translate(concat(a.row, b.row), ' ', ''))
	FROM (TABLE was EXCEPT ALL TABLE now) a FULL JOIN (TABLE now EXCEPT ALL TABLE was) b ON a.id = b.id AND %[4]t
	ORDER BY coalesce(a.id, b.id)`

func compare(t *testing.T, engine *conn.Engine, c *conn.Conn, name string, from, to int) (lines []string, counts diff.Counts) {
	at := func(step int) diff.At {
		point := moment.Moment{Point: fmt.Sprint(step)}
		cluster, err := engine.ClusterAt(point)
		must(t, err)
		db, err := c.Database().In(cluster)
		must(t, err)
		return diff.At{Database: db, Moment: point}
	}
	style, err := c.Style()
	must(t, err)
	comparison, err := diff.New(at(from), at(to), diff.Options{Pool: engine.Pool(), Temp: spill.NewFolder(t.TempDir()), Style: style})
	must(t, err)
	table, err := comparison.Find(func(db *catalog.Database) (*catalog.Relation, error) { return db.FindRelation("public", name, nil) })
	must(t, err)
	counts, err = comparison.Compare(t.Context(), table, func(row diff.Row) error {
		lines = append(lines, fmt.Sprintf("%s %s%s", row.Operation, inOrderOfJSONB(row.Old), inOrderOfJSONB(row.New)))
		return nil
	})
	must(t, err)
	return lines, counts
}

// inOrderOfJSONB puts the shorter names first. No value in these tables has a comma.
func inOrderOfJSONB(object []byte) string {
	if object == nil {
		return ""
	}
	members := strings.Split(strings.Trim(strings.ReplaceAll(string(object), " ", ""), "{}"), ",")
	slices.SortFunc(members, func(a, b string) int { return strings.Index(a, ":") - strings.Index(b, ":") })
	return "{" + strings.Join(members, ",") + "}"
}

func TestEqualsExcept(t *testing.T) {
	pgtest.EachMajor(t, func(t *testing.T, major int) {
		server := pgtest.Start(t, pgtest.Major(major), pgtest.Config("max_prepared_transactions=2"))
		// This one began before the backup's WAL does.
		server.Script(t, "postgres", schema+"BEGIN; UPDATE parted SET n = 9 WHERE id % 100 = 7; PREPARE TRANSACTION 'old';"+
			"SELECT pg_switch_wal(); CHECKPOINT; SELECT pg_switch_wal(); CHECKPOINT;"+
			"SELECT pg_create_physical_replication_slot('keep', true)")
		backup := filepath.Join(t.TempDir(), "backup")
		must(t, server.Command(t, "pg_basebackup", "-D", backup, "--checkpoint=fast", "--no-sync").Run())
		random := rand.New(rand.NewPCG(uint64(major), 16))
		script := load(random, 0) + "COMMIT PREPARED 'old';"
		for step := 1; step < steps; step++ {
			script += load(random, step)
		}
		server.Script(t, "postgres", script+"CREATE INDEX ON seen (name, step); SELECT pg_switch_wal()")
		src, err := image.Open(backup, image.Options{Archives: []string{pgtest.Copy(t, filepath.Join(server.Dir(), "pg_wal"))}})
		must(t, err)
		engine := differential.EngineOn(t, src)
		c, err := engine.Connect("postgres")
		must(t, err)
		oracle := server.Connect(t, "postgres")

		var differing int
		for _, pair := range [][2]int{{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 5}, {5, 6}, {1, 6}, {6, 2}, {0, 6}, {3, 3}} {
			for _, name := range tables {
				result, err := oracle.Query(fmt.Sprintf(except, name, pair[0], pair[1], name != "bare"))
				must(t, err)
				var want []string
				for _, row := range result.Rows {
					want = append(want, *row[0])
				}
				got, counts := compare(t, engine, c, name, pair[0], pair[1])
				if name == "bare" {
					slices.Sort(got)
					slices.Sort(want)
				}
				if !slices.Equal(got, want) || counts.Inserted+counts.Updated+counts.Deleted != int64(len(want)) {
					t.Errorf("%s %v: %d rows (%+v), want %d:\n%.300q\n%.300q", name, pair, len(got), counts, len(want), got[:min(len(got), 3)], want[:min(len(want), 3)])
				}
				differing += len(want)
			}
		}
		if differing < 1000 {
			t.Errorf("only %d rows differed", differing)
		}
	})
}
