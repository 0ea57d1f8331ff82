package vacuum

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

const (
	mixTables = 5
	mixRows   = 3000
)

// mixer writes a random history. A prepared transaction changes the rows whose
// id ends in 0 and shares those that end in 1, so later steps keep out of its way.
type mixer struct {
	*rand.Rand
	strings.Builder
	nextID int
}

func (m *mixer) say(format string, args ...any) { fmt.Fprintf(m, format+";\n", args...) }

func (m *mixer) insert(table string, rows int) {
	m.say("INSERT INTO %s SELECT i, 0, i %% 50, ARRAY[i %% 7, 10 + i %% 300], repeat('x', i %% 400) FROM generate_series(%d, %d) i",
		table, m.nextID, m.nextID+rows-1)
	m.nextID += rows
}

func (m *mixer) change(table, rows string) {
	rows += fmt.Sprintf(" AND id / 10 %% %d = %d", 3+m.IntN(12), m.IntN(3))
	switch m.IntN(10) {
	case 0:
		m.insert(table, m.IntN(300))
	case 1, 2:
		m.say("DELETE FROM %s WHERE %s AND id %% 10 <> 1", table, rows)
	case 3:
		m.say("UPDATE %s SET cold = cold + 1, tags = CASE WHEN id %% 3 > 0 THEN tags[2:] END WHERE %s", table, rows)
	case 4:
		m.say("UPDATE %s SET body = repeat('y', 5000) WHERE %s AND id %% 70 < 10", table, rows)
	case 5:
		m.say("SELECT count(*) FROM (SELECT FROM %s WHERE %s FOR SHARE) s", table, rows)
	default:
		m.say("UPDATE %s SET hot = hot + 1 WHERE %s", table, rows)
	}
}

func (m *mixer) transaction(tables []string, rows string, steps int, ending string) {
	m.say("BEGIN")
	for range steps {
		m.say("SAVEPOINT s")
		m.change(tables[m.IntN(len(tables))], rows)
		if m.IntN(5) == 0 {
			m.say("ROLLBACK TO s")
		}
	}
	m.say("%s", ending)
}

func (m *mixer) history(tables []string, rows string) {
	for _, table := range tables {
		for range 5 + m.IntN(5) {
			switch m.IntN(12) {
			case 0:
				m.say("VACUUM (INDEX_CLEANUP %t, FREEZE %t, TRUNCATE OFF) %s", m.IntN(2) == 0, m.IntN(2) == 0, table)
			case 1:
				m.say("SELECT count(*) FROM %s", table)
			case 2, 3:
				m.transaction([]string{table}, rows, 3, "ROLLBACK")
			default:
				m.transaction([]string{table}, rows, 1+m.IntN(3), "COMMIT")
			}
		}
	}
}

func mixScript(seed uint64, prepares bool) string {
	m := &mixer{Rand: rand.New(rand.NewPCG(seed, 0))}
	m.WriteString(inspection)
	var tables []string
	for i := range mixTables {
		table := fmt.Sprint("m", i)
		tables = append(tables, table)
		m.say("CREATE TABLE %s (id int, hot int, cold int, tags int[], body text) WITH (fillfactor = %d)", table, 100-15*i)
		m.say("ALTER TABLE %s ALTER body SET STORAGE EXTERNAL", table)
		if i > 0 {
			m.say("ALTER TABLE %[1]s ADD PRIMARY KEY (id); CREATE INDEX ON %[1]s (cold); CREATE INDEX ON %[1]s ((-cold)) WHERE id %% 2 = 0", table)
			m.say("CREATE INDEX ON %s USING gin (tags) WITH (fastupdate = %t)", table, i%2 == 0)
		}
		m.insert(table, mixRows)
	}
	m.history(tables, "true")
	if prepares {
		m.say("BEGIN")
		for _, table := range tables {
			m.insert(table, 10)
			m.say("SELECT count(*) FROM (SELECT FROM %s WHERE id %% 10 = 1 FOR KEY SHARE) s", table)
		}
		// A backend lists 64 subtransactions at most, and a file lists all.
		m.transaction(tables, "id % 10 = 0", 90, fmt.Sprintf("PREPARE TRANSACTION 'mix %d'", seed))
	}
	m.history(tables, "id % 10 <> 0")
	return m.String()
}

func TestRandomMixesAgainstVacuum(t *testing.T) {
	t.Parallel()
	pgtest.EachMajor(t, testRandomMixes)
}

func testRandomMixes(t *testing.T, major int) {
	server := pgtest.Start(t, pgtest.Major(major))
	// The last database must not be held back by the other's prepared transaction.
	databases := []string{"held", "free"}
	for i, database := range databases {
		server.Script(t, "postgres", "CREATE DATABASE "+database)
		server.Script(t, database, mixScript(uint64(i), database != "free"))
	}
	// A crash leaves a transaction with no outcome, as a prepared one has.
	_, err := server.Connect(t, "held").Query("BEGIN; UPDATE m1 SET hot = -1 WHERE id % 10 = 5; CHECKPOINT")
	must(t, err)
	dir := pgtest.StartCopy(t, server.Crash(t)).Stop(t)
	fingerprint := pgtest.Fingerprint(t, dir)

	copied := pgtest.StartCopy(t, dir)
	// The horizon that nothing holds is checked first, before any VACUUM has taken a transaction.
	for i, database := range slices.Backward(databases) {
		report := mustRun(t, dir, database, ample)
		o := newOracle(t, copied, database)
		if live := o.number("* FROM (%s) q", strings.TrimSuffix(HorizonQuery, ";")); live != int64(report.Tables[0].OldestXmin) {
			t.Errorf("%s: the query for a live server gives %d, and the files %d", database, live, report.Tables[0].OldestXmin)
		}
		o.checkReport(report)
		worst, wantHolders := report.Tables[0], []string{}
		if database != "free" {
			wantHolders = []string{fmt.Sprintf(`prepared transaction "mix %d"`, i)}
		}
		if len(report.Tables) != mixTables || !slices.Equal(worst.HeldBy, wantHolders) || worst.Removable == 0 ||
			(worst.NotRemovable > 0 && worst.InDoubt > 0) != (database != "free") {
			t.Errorf("%s: the worst table is %+v", database, worst)
		}
		checkManyPasses(t, report, mustRun(t, dir, database, Options{WorkMem: 1, Workers: 1}))
		checkManyPasses(t, report, mustRun(t, dir, database, Options{WorkMem: 1, Workers: 2}))
	}
	if pgtest.Fingerprint(t, dir) != fingerprint {
		t.Error("the source was changed")
	}
}

func checkManyPasses(t *testing.T, one, many *Report) {
	t.Helper()
	most := 0
	for i := range many.Tables {
		most = max(most, many.Tables[i].IndexPasses)
		many.Tables[i].IndexPasses, many.Tables[i].Toast.IndexPasses = one.Tables[i].IndexPasses, one.Tables[i].Toast.IndexPasses
	}
	if most < 2 || !reflect.DeepEqual(one, many) {
		t.Errorf("with up to %d passes:\n%+v\nwith one:\n%+v", most, many, one)
	}
}
