package undo

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/sql/changeout"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// contentsFunction lists the rows of a schema's tables, whatever their order and that of their columns.
const contentsFunction = `CREATE FUNCTION public.contents(schema text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE name text; lines text; result text := '';
BEGIN
  FOR name IN SELECT relname FROM pg_class WHERE relnamespace = to_regnamespace(schema) AND relkind IN ('r', 'm', 'v') ORDER BY 1 LOOP
    EXECUTE format($q$SELECT string_agg(%2$L || ' ' || line, E'\n' ORDER BY line) FROM (SELECT to_jsonb("the row")::text FROM ONLY %1$I.%2$I "the row") l (line)$q$, schema, name) INTO lines;
    result := result || coalesce(lines, name) || E'\n';
  END LOOP;
  RETURN result;
END $$`

// pair is a server with two databases. The bad transactions run in shop, and never in twin.
type pair struct {
	server     *pgtest.Server
	shop, twin *pgtest.Conn
	folder     string
}

func startPair(t *testing.T, major int, createOptions string) *pair {
	p := &pair{server: pgtest.Start(t, pgtest.Major(major), pgtest.Config("wal_keep_size=1GB", "timezone=Europe/Berlin")), folder: t.TempDir()}
	p.server.Script(t, "postgres", "CREATE ROLE clerk LOGIN; CREATE ROLE reader; CREATE DATABASE shop "+createOptions+"; CREATE DATABASE twin "+createOptions)
	p.shop, p.twin = p.server.Connect(t, "shop"), p.server.Connect(t, "twin")
	p.both(t, "SET client_encoding = UTF8")
	p.both(t, contentsFunction)
	return p
}

// ask returns the first value of the last statement's result, or "".
func ask(t *testing.T, c *pgtest.Conn, sql string) string {
	t.Helper()
	result, err := c.Query(sql)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, sql)
	}
	if len(result.Rows) == 0 || len(result.Rows[0]) == 0 || result.Rows[0][0] == nil {
		return ""
	}
	return *result.Rows[0][0]
}

func (p *pair) both(t *testing.T, sql string) {
	t.Helper()
	ask(t, p.shop, sql)
	ask(t, p.twin, sql)
}

// commit runs a bad transaction, and returns its number.
func (p *pair) commit(t *testing.T, sql string) uint32 {
	t.Helper()
	xid, err := strconv.ParseUint(ask(t, p.shop, "BEGIN; "+sql+"\n; SELECT pg_current_xact_id()"), 10, 32)
	must(t, err)
	ask(t, p.shop, "COMMIT")
	return uint32(xid)
}

func (p *pair) backUp(t *testing.T, name string) {
	must(t, p.server.Command(t, "pg_basebackup", "-D", filepath.Join(p.folder, name), "--checkpoint=fast", "--no-sync", "--no-manifest").Run())
}

// open returns a backup with all the WAL that the server has now.
func (p *pair) open(t *testing.T, name string) *image.Place {
	wal := t.TempDir()
	must(t, exec.Command("cp", "-a", filepath.Join(p.server.Dir(), "pg_wal")+"/.", wal).Run())
	place, err := image.OpenPlace(filepath.Join(p.folder, name), image.Options{Archives: []string{wal}, CacheDir: t.TempDir()})
	must(t, err)
	t.Cleanup(func() { must(t, place.Close()) })
	return place
}

// request is what a command line would give.
type request struct {
	Options
	where string
}

func write(t *testing.T, place *image.Place, r request) (string, Summary) {
	t.Helper()
	r.Pool, r.Temp = memctx.NewPool(), spill.NewFolder(t.TempDir())
	// So low a limit leaves the ledgers only their file.
	r.Pool.SetLimit(48 << 20)
	log, err := changes.Open(place, r.Filter, changes.Options{Pool: r.Pool, Temp: r.Temp})
	must(t, err)
	defer log.Close() //nolint:errcheck // It only frees memory.
	if r.where != "" {
		styleOf := func(db *catalog.Database) (*types.Style, error) { return new(schema).styleOf(db), nil }
		condition, err := changeout.NewCondition(t.Context(), r.where, r.Pool.NewContext("condition", memctx.Bump), styleOf)
		must(t, err)
		r.Where = condition.Filter
	}
	script, err := Plan(t.Context(), log, r.Options)
	must(t, err)
	var text bytes.Buffer
	must(t, script.Write(&text))
	must(t, script.Close())
	return text.String(), script.Summary
}

// run gives a script to psql as a user would, and returns all that it prints.
func (p *pair) run(t *testing.T, script string, args ...string) (output string, isDone bool) {
	cmd := p.server.Command(t, "psql", append([]string{"-X", "-d", "shop"}, args...)...)
	cmd.Stdin = strings.NewReader(script)
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

func contents(t *testing.T, c *pgtest.Conn, schema string) string {
	return ask(t, c, "SELECT public.contents('"+schema+"')")
}

// wantSameLines shows the lines that only one side has.
func wantSameLines(t *testing.T, what, got, want string) {
	t.Helper()
	counts := map[string]int{}
	for line := range strings.Lines(got) {
		counts[line]++
	}
	for line := range strings.Lines(want) {
		counts[line]--
	}
	var differences []string
	for line, count := range counts {
		if count != 0 && len(differences) < 20 {
			differences = append(differences, strconv.Itoa(count)+" × "+line[:min(len(line), 300)])
		}
	}
	if len(differences) > 0 {
		t.Errorf("%s: lines too many or too few:\n%s", what, strings.Join(differences, ""))
	}
}
