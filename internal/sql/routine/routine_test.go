package routine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// tight makes every query that can spill or be shared among workers do so.
const tight = "SET pgsift.batch_size = 7; SET work_mem = '64kB'; SET parallel_setup_cost = 0; SET max_parallel_workers_per_gather = 2"

func TestAgainstServer(t *testing.T) {
	if path := pgtest.LocalePath(t); path != "" {
		t.Setenv("LOCPATH", path)
	}
	pgtest.EachMajor(t, func(t *testing.T, major int) {
		cluster := differential.Build(t, differential.ReadFile(t, "testdata/schema.sql"), pgtest.Major(major))
		pair := cluster.Connect(t, "postgres")
		pair.CheckFile(t, "testdata/calls.queries")
		if major != pgtest.DefaultMajor || t.Failed() {
			return
		}
		pair.Run(t, tight)
		pair.CheckFile(t, "testdata/calls.queries")
		t.Run("uncaught", func(t *testing.T) { checkUncaught(t, cluster) })
		t.Run("scrolling", func(t *testing.T) { checkScrolling(t, pair) })
		t.Run("messages", func(t *testing.T) { checkMessages(t, cluster.Connect(t, "postgres")) })
	})
}

// checkUncaught runs what only pgsift fails at, under a handler for every error.
func checkUncaught(t *testing.T, cluster *differential.Cluster) {
	for _, c := range []struct {
		sql     string
		code    sqlstate.Code
		mention string
	}{
		{"SELECT write_plpgsql(true)", sqlstate.ReadOnlySQLTransaction, "UPDATE"},
		{"SELECT attempt('SELECT write_sql()')", sqlstate.ReadOnlySQLTransaction, "INSERT"},
		{"SELECT attempt('CREATE TEMP TABLE t ()')", sqlstate.ReadOnlySQLTransaction, "CREATE"},
		{"SELECT attempt('SELECT foreign_tongue()')", sqlstate.FeatureNotSupported, "foreign_tongue"},
		{"SELECT attempt('SELECT deep(-1)')", sqlstate.StatementTooComplex, "depth"},
		{"SELECT attempt('SELEC')", sqlstate.SyntaxError, "SELEC"},
		{"SELECT attempt($$SELECT current_setting('bgwriter_delay')$$)", sqlstate.UndefinedObject, "bgwriter_delay"},
		{"SET statement_timeout = 30; SELECT attempt('SELECT spin()')", sqlstate.QueryCanceled, "timeout"},
		{"SET pgsift.memory_limit = '32MB'; SELECT attempt('SELECT hoard()')", sqlstate.OutOfMemory, "memory"},
	} {
		pair := cluster.Connect(t, "postgres")
		_, err := differential.Query(t.Context(), pair.Ours, c.sql)
		if !sqlstate.Is(err, c.code) || !strings.Contains(err.Error(), c.mention) {
			t.Errorf("%s: got %v, want %s", c.sql, err, c.code)
		}
		pair.Run(t, "RESET pgsift.memory_limit")
	}
}

func checkMessages(t *testing.T, pair *differential.Pair) {
	for level, want := range map[string][]string{
		"notice":  {"NOTICE 00000 note 10", "WARNING 01000 warned", "INFO 00000 told"},
		"warning": {"WARNING 01000 warned", "INFO 00000 told"},
		"error":   {"INFO 00000 told"},
	} {
		var sink differential.Recorder
		err := pair.Ours.Exec(t.Context(), "SET client_min_messages = "+level+"; SELECT raises(10)", &sink)
		var got []string
		for _, notice := range sink.Warnings {
			got = append(got, fmt.Sprint(notice.Severity(""), " ", notice.Code, " ", notice.Message))
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("at %s: got %q and %v", level, got, err)
		}
	}
	_, err := differential.Query(t.Context(), pair.Ours, "SELECT caught(6)")
	if got := sqlstate.From(err).Where; got != "PL/pgSQL function raises line 8 at ASSERT\nPL/pgSQL function caught line 4 at PERFORM" {
		t.Errorf("the context is %q", got)
	}
}

// checkScrolling takes random steps with cursors, of which the longest spills.
func checkScrolling(t *testing.T, pair *differential.Pair) {
	random := rand.New(rand.NewPCG(17, 1))
	ways := []string{"FORWARD", "BACKWARD", "ABSOLUTE", "RELATIVE"}
	for _, c := range []struct {
		option string
		rows   int
	}{{"SCROLL", 0}, {"", 1}, {"", 5}, {"SCROLL", 3000}} {
		pair.Check(t, fmt.Sprintf("BEGIN; DECLARE c %s CURSOR FOR SELECT * FROM item WHERE id < %d ORDER BY id", c.option, c.rows))
		for range 150 {
			way, count := ways[random.IntN(len(ways))], fmt.Sprint((random.IntN(2*c.rows+5)-c.rows-2)>>random.IntN(8))
			if random.IntN(10) == 0 && strings.HasSuffix(way, "WARD") {
				count = "ALL"
			}
			pair.Check(t, fmt.Sprintf("%s %s %s c", []string{"FETCH", "FETCH", "MOVE"}[random.IntN(3)], way, count))
		}
		pair.Check(t, "COMMIT")
	}
	pair.Check(t, "BEGIN; DECLARE c CURSOR FOR SELECT repeat(name, 1000) FROM item; MOVE 2500 c")
	pair.CheckRefused(t, "FETCH PRIOR c")
	pair.Check(t, "ROLLBACK")
}
