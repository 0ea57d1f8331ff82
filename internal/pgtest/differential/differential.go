// Package differential compares pgsift with PostgreSQL. A script builds a
// cluster; pgsift then reads its files, and a server answers from a copy, since
// a server changes what it reads.
package differential

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Cluster is a stopped cluster that both sides have open.
type Cluster struct {
	Dir    string
	Engine *conn.Engine
	Oracle *pgtest.Server
}

// Build runs a psql script in a new cluster, stops that, and opens it.
func Build(t testing.TB, script string, options ...pgtest.Option) *Cluster {
	t.Helper()
	server := pgtest.Start(t, options...)
	server.Script(t, "postgres", script)
	return Open(t, server.Stop(t))
}

// Open opens a stopped cluster. When the test ends, its files must be as they
// were, and every query must have given all of its memory back.
func Open(t testing.TB, dir string, options ...pgtest.Option) *Cluster {
	t.Helper()
	before := pgtest.Fingerprint(t, dir)
	c := &Cluster{Dir: dir, Engine: OpenEngine(t, dir), Oracle: pgtest.StartCopy(t, dir, options...)}
	t.Cleanup(func() {
		if pgtest.Fingerprint(t, dir) != before {
			t.Error("the source was changed")
		}
	})
	return c
}

// OpenEngine opens a stopped cluster in pgsift alone.
func OpenEngine(t testing.TB, dir string) *conn.Engine {
	t.Helper()
	src, err := datadir.Open(dir, datadir.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return EngineOn(t, src)
}

// EngineOn is OpenEngine for any source.
func EngineOn(t testing.TB, src source.Source) *conn.Engine {
	t.Helper()
	engine, err := conn.NewEngine(src)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if used := engine.Pool().Stats().Used(); used != 0 {
			t.Errorf("%d bytes of the pool were never given back", used)
		}
		if err := engine.Close(); err != nil {
			t.Error(err)
		}
	})
	return engine
}

// Pair is a connection to each side.
type Pair struct {
	Ours   *conn.Conn
	Theirs *pgtest.Conn
	// Major is the server's version.
	Major int
}

// Connect connects both sides to a database. The server is held to its serial,
// sequential plan, so that it gives rows, and adds floats, in heap order.
func (c *Cluster) Connect(t testing.TB, database string) *Pair {
	t.Helper()
	ours, err := c.Engine.Connect(database)
	if err != nil {
		t.Fatal(err)
	}
	p := &Pair{ours, c.Oracle.Connect(t, database), c.Oracle.Major()}
	if _, err := p.Theirs.Query(`SET max_parallel_workers_per_gather = 0; SET synchronize_seqscans = off;
		SELECT set_config(name, 'off', false) FROM pg_settings WHERE name = 'jit';
		SET enable_indexscan = off; SET enable_indexonlyscan = off; SET enable_bitmapscan = off`); err != nil {
		t.Fatal(err)
	}
	return p
}

// Run runs statements in pgsift alone, which must succeed, and returns the last one's rows as lines.
func (p *Pair) Run(t testing.TB, sql string) []string {
	t.Helper()
	result, err := Query(context.Background(), p.Ours, sql)
	if err != nil {
		t.Fatalf("%s\n  failed: %s", sql, describe(err))
	}
	return Lines(result)
}

func describe(err error) string {
	e := sqlstate.From(err)
	return fmt.Sprintf("%s %s %s", e.Code, e.Message, e.Detail)
}

var escaper = strings.NewReplacer(`\`, `\\`, "\t", `\t`)

// Lines returns a result's rows as text, with tabs between values and \N for NULL.
func Lines(result pgtest.Result) []string {
	lines := make([]string, len(result.Rows))
	for i, row := range result.Rows {
		values := make([]string, len(row))
		for j, value := range row {
			values[j] = `\N`
			if value != nil {
				values[j] = escaper.Replace(*value)
			}
		}
		lines[i] = strings.Join(values, "\t")
	}
	return lines
}

var (
	grouped = regexp.MustCompile(`(?i)group\s+by|select\s+distinct`)
	ordered = regexp.MustCompile(`(?i)order\s+by`)
)

// Expectation is what the server made of a statement.
type Expectation struct {
	sql    string
	result pgtest.Result
	err    error
}

// Expect runs a statement on the server, so that several plans can be checked against one answer.
func (p *Pair) Expect(sql string) *Expectation {
	result, err := p.Theirs.Query(sql)
	return &Expectation{sql, result, err}
}

// Err returns the server's error, or nil.
func (e *Expectation) Err() error { return e.err }

// Difference runs the statement in pgsift, and says how the outcome differs, or
// returns "". Names, types, values and their order must all be equal, but for
// the order of groups that nothing sorts. Errors must have one SQLSTATE.
func (e *Expectation) Difference(ours *conn.Conn) string {
	got, err := Query(context.Background(), ours, e.sql)
	switch {
	case err != nil && e.err == nil:
		return "pgsift failed: " + describe(err)
	case err == nil && e.err != nil:
		return fmt.Sprintf("pgsift answered, but PostgreSQL failed: %v", e.err)
	case err != nil && !sqlstate.Is(err, sqlstate.Code(pgtest.SQLState(e.err))):
		return fmt.Sprintf("pgsift: %s\n  PostgreSQL: %v", describe(err), e.err)
	case err != nil:
		return ""
	case !slices.Equal(got.Names, e.result.Names) || !slices.Equal(got.TypeOIDs, e.result.TypeOIDs):
		return fmt.Sprintf("columns %q %v, want %q %v", got.Names, got.TypeOIDs, e.result.Names, e.result.TypeOIDs)
	}
	have, want := Lines(got), Lines(e.result)
	if grouped.MatchString(e.sql) && !ordered.MatchString(e.sql) {
		slices.Sort(have)
		slices.Sort(want)
	}
	for i := range min(len(have), len(want)) {
		if have[i] != want[i] {
			return fmt.Sprintf("row %d of %d is %.400q,\n  want (of %d) %.400q", i+1, len(have), have[i], len(want), want[i])
		}
	}
	if len(have) != len(want) {
		return fmt.Sprintf("%d rows, want %d", len(have), len(want))
	}
	return ""
}

// Check requires that a statement succeeds on both sides, with one result.
func (p *Pair) Check(t testing.TB, sql string) {
	t.Helper()
	p.check(t, sql, false)
}

// CheckFails requires that a statement fails on both sides, with one SQLSTATE.
func (p *Pair) CheckFails(t testing.TB, sql string) {
	t.Helper()
	p.check(t, sql, true)
}

func (p *Pair) check(t testing.TB, sql string, shouldFail bool) {
	t.Helper()
	expected := p.Expect(sql)
	if (expected.err != nil) != shouldFail {
		t.Errorf("%s\n  the test is wrong: PostgreSQL's error is %v", sql, expected.err)
	} else if difference := expected.Difference(p.Ours); difference != "" {
		t.Errorf("%s\n  %s", sql, difference)
	}
}

// CheckRefused requires that pgsift refuses, as not supported, a statement that PostgreSQL answers.
func (p *Pair) CheckRefused(t testing.TB, sql string) {
	t.Helper()
	if err := p.Expect(sql).err; err != nil {
		t.Errorf("%s\n  the test is wrong: PostgreSQL's error is %v", sql, err)
	}
	if _, err := Query(context.Background(), p.Ours, sql); !sqlstate.Is(err, sqlstate.FeatureNotSupported) {
		t.Errorf("%s\n  got %v, want a refusal", sql, err)
	}
}

// CheckFile checks each line of a file in turn. A line is a comment, a statement
// for Check, or one after "fails: " or "refused: ".
func (p *Pair) CheckFile(t testing.TB, path string) {
	t.Helper()
	if p.Major < pgtest.FullMajor || p.Major > pgtest.DefaultMajor {
		p.checkWhatBothAnswer(t, path)
		return
	}
	for line := range strings.Lines(ReadFile(t, path)) {
		line = strings.TrimSpace(line)
		if sql, found := strings.CutPrefix(line, "fails: "); found {
			p.CheckFails(t, sql)
		} else if sql, found := strings.CutPrefix(line, "refused: "); found {
			p.CheckRefused(t, sql)
		} else if line != "" && !strings.HasPrefix(line, "--") {
			p.Check(t, line)
		}
	}
}

// checkWhatBothAnswer is CheckFile on a version that the file was not written for. What
// that server answers, pgsift must answer alike or refuse. Most of the file must be compared.
func (p *Pair) checkWhatBothAnswer(t testing.TB, path string) {
	t.Helper()
	statements, compared := 0, 0
	for line := range strings.Lines(ReadFile(t, path)) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "--") || strings.HasPrefix(line, "refused: ") {
			continue
		}
		statements++
		sql, fails := strings.CutPrefix(line, "fails: ")
		if fails && p.Expect(sql).err != nil || p.CheckIfBothAnswer(t, sql) {
			compared++
		}
	}
	if compared*2 < statements {
		t.Errorf("only %d of the %d statements in %s were compared", compared, statements, path)
	}
}

// CheckIfBothAnswer is Check, unless the server fails or pgsift refuses. It reports whether it compared.
func (p *Pair) CheckIfBothAnswer(t testing.TB, sql string) bool {
	t.Helper()
	expected := p.Expect(sql)
	if expected.err != nil {
		return false
	}
	difference := expected.Difference(p.Ours)
	if strings.HasPrefix(difference, "pgsift failed: "+string(sqlstate.FeatureNotSupported)) {
		t.Logf("%s\n  %s", sql, difference)
		return false
	}
	if difference != "" {
		t.Errorf("%s\n  %s", sql, difference)
	}
	return true
}

// ReadFile returns the text of a script or a list of queries.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
