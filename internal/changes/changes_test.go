package changes_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/sql/changeout"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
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

// line is a change, with its rows in one spelling.
type line struct {
	XID                      uint32
	Schema, Table, Operation string
	Old, New                 canonical
}

type canonical string

func (c *canonical) UnmarshalJSON(text []byte) error {
	var row map[string]any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&row); err != nil {
		return err
	}
	sorted, err := json.Marshal(row)
	*c = canonical(sorted)
	return err
}

func parseLines(t *testing.T, text []byte) (lines []line) {
	t.Helper()
	for one := range bytes.Lines(text) {
		lines = append(lines, line{})
		must(t, json.Unmarshal(one, &lines[len(lines)-1]))
	}
	return lines
}

// audited returns what the triggers recorded, in the order of the commits.
func (l *load) audited() []line {
	return parseLines(l.t, []byte(l.conns[0].Value(l.t, fmt.Sprintf(`
		SELECT string_agg(jsonb_build_object('xid', xid::text::bigint, 'schema', schema_name, 'table', table_name,
			'operation', operation, 'old', old, 'new', new)::text, E'\n' ORDER BY place, n)
		FROM audit JOIN unnest('{%s}'::xid8[]) WITH ORDINALITY c (xid, place) USING (xid)`, strings.Join(l.committed, ",")))))
}

// reading is one way to a cluster's changes.
type reading struct {
	dir     string
	options image.Options
	limit   int64
}

func (r reading) changes(t *testing.T, filter changes.Filter) ([]line, *changes.Report) {
	t.Helper()
	r.options.CacheDir = t.TempDir()
	place, err := image.OpenPlace(r.dir, r.options)
	must(t, err)
	defer func() { must(t, place.Close()) }()
	pool := memctx.NewPool(memctx.WithLimit(cmp.Or(r.limit, 1<<30)))
	log, err := changes.Open(place, filter, changes.Options{Pool: pool, Temp: spill.NewFolder(t.TempDir())})
	must(t, err)
	style := &types.Style{Pool: pool}
	must(t, style.Datetime.SetTimeZone("UTC"))
	printer := changeout.Printer{Format: changeout.JSON, Styles: func(*catalog.Database) (*types.Style, error) { return style, nil }}
	var out bytes.Buffer
	report, err := printer.Print(t.Context(), log, pool, &out)
	must(t, err)
	must(t, log.Close())
	if used := pool.Stats().Used(); used != 0 {
		t.Errorf("%d bytes of the pool are still in use", used)
	}
	return parseLines(t, out.Bytes()), report
}

// wantExactly fails on any loss too.
func (r reading) wantExactly(t *testing.T, filter changes.Filter, want []line) {
	t.Helper()
	got, report := r.changes(t, filter)
	for _, loss := range report.Losses {
		t.Errorf("%s: %s", loss.Warning.Message, loss.Warning.Detail)
	}
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("change %d is\n%.400v\nwant\n%.400v", i, got[i], want[i])
		}
	}
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("got %d changes, want %d", len(got), len(want))
	}
}

// wantAccounted allows losses, if each row is either right or counted. It returns how many are lost.
func (r reading) wantAccounted(t *testing.T, want []line) int {
	t.Helper()
	got, report := r.changes(t, changes.Filter{})
	rest := want
	for i, one := range got {
		at := slices.Index(rest, one)
		if at < 0 {
			t.Fatalf("change %d never happened, or not then:\n%.400v", i, one)
		}
		rest = rest[at+1:]
	}
	lost := len(want) - len(got)
	// The rows of a file whose table is not known may be chunks.
	isVague := slices.ContainsFunc(report.Losses, func(l changes.Loss) bool { return l.Relation == 0 })
	if int(report.LostRows) < lost || int(report.LostRows) > lost && !isVague {
		t.Errorf("%d of %d changes are missing, but %d are counted as lost", lost, len(want), report.LostRows)
	}
	for _, loss := range report.Losses {
		t.Logf("%s: %s", loss.Warning.Message, loss.Warning.Detail)
	}
	t.Logf("%d of %d changes are lost", lost, len(want))
	return lost
}

// scene is a cluster with rows from before any WAL that it keeps.
type scene struct {
	server *pgtest.Server
	backup string
	// first is the segment in which the load starts.
	first string
}

func newScene(t *testing.T, major int, settings ...string) *scene {
	s := &scene{server: pgtest.Start(t, pgtest.Major(major), pgtest.InitDB("--wal-segsize=1"), pgtest.Config(append(settings, "wal_keep_size=1GB")...))}
	schema, err := os.ReadFile("testdata/schema.sql")
	must(t, err)
	s.server.Script(t, "postgres", "CREATE DATABASE shop")
	s.server.Script(t, "shop", string(schema))
	return s
}

func (s *scene) backUp(t *testing.T) {
	s.backup = filepath.Join(pgtest.TempDir(t), "backup")
	if out, err := s.server.Command(t, "pg_basebackup", "-D", s.backup, "--checkpoint=fast", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

// cutWAL makes the present the start of the WAL that forgetEarlierWAL leaves.
func (s *scene) cutWAL(t *testing.T) {
	s.first = s.server.Connect(t, "shop").Value(t, "SELECT pg_switch_wal(); SELECT pg_walfile_name(pg_current_wal_insert_lsn())")
}

func (s *scene) forgetEarlierWAL(t *testing.T) {
	segments, err := filepath.Glob(filepath.Join(s.server.Dir(), "pg_wal", "0*"))
	must(t, err)
	for _, segment := range segments {
		if filepath.Base(segment) < s.first {
			must(t, os.Remove(segment))
		}
	}
}

// eachSeed runs a short load on each version, or in a soak many long ones.
func eachSeed(t *testing.T, test func(t *testing.T, major int, seed uint64, steps int)) {
	seeds, steps := uint64(1), 110
	if os.Getenv("PGSIFT_SOAK") != "" {
		seeds, steps = 3, 700
	}
	pgtest.EachMajor(t, func(t *testing.T, major int) {
		for n := range seeds {
			seed := 100*n + uint64(major)
			t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) { test(t, major, seed, steps) })
		}
	})
}

func only(lines []line, keep func(line) bool) []line {
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return !keep(l) })
}

func TestChangesEqualWhatTriggersRecorded(t *testing.T) {
	eachSeed(t, func(t *testing.T, major int, seed uint64, steps int) {
		s := newScene(t, major, "wal_compression="+[]string{"on", "off"}[seed%2])
		s.cutWAL(t)
		s.backUp(t)
		l := newLoad(t, s.server, seed)
		l.writeOneOf(0, []string{"DELETE FROM documents WHERE id <= 3"})
		l.commit(0)
		l.run(steps)
		l.exec(0, "VACUUM")
		want := l.audited()
		s.forgetEarlierWAL(t)
		live := reading{dir: s.server.Dir(), options: image.Options{Live: true}}
		t.Run("running server", func(t *testing.T) { live.wantExactly(t, changes.Filter{}, want) })

		s.server.Stop(t)
		later := reading{dir: s.server.Dir()}
		t.Run("later copy", func(t *testing.T) {
			later.wantExactly(t, changes.Filter{}, want)
			checkFilters(t, later, want)
			checkDeletedRows(t, later.dir, want)
		})

		s.server.Restart(t)
		l.reconnect(s.server)
		l.rewrites = true
		l.run(steps / 2)
		want = l.audited()
		s.server.Stop(t)
		earlier := reading{dir: s.backup, options: image.Options{Archives: []string{filepath.Join(s.server.Dir(), "pg_wal")}}}
		t.Run("earlier backup", func(t *testing.T) {
			earlier.wantExactly(t, changes.Filter{}, want)
			checkFilters(t, earlier, want)
		})
		t.Run("later copy of rewritten tables", func(t *testing.T) { later.wantAccounted(t, want) })
	})
}

func checkFilters(t *testing.T, r reading, all []line) {
	early, late := all[len(all)/3].XID, all[len(all)*2/3].XID
	r.wantExactly(t, changes.Filter{XIDs: []uint32{late, early}}, only(all, func(l line) bool { return l.XID == early || l.XID == late }))
	from := slices.IndexFunc(all, func(l line) bool { return l.XID == early })
	r.wantExactly(t, changes.Filter{Since: moment.Moment{BeforeXID: early}}, all[from:])
	r.wantExactly(t, changes.Filter{Tables: []changes.Name{{Table: "parts"}, {Schema: "public", Table: "documents"}}},
		only(all, func(l line) bool { return strings.HasPrefix(l.Table, "parts") || l.Table == "documents" }))
}

// checkDeletedRows is for tables that have been vacuumed since.
func checkDeletedRows(t *testing.T, dir string, all []line) {
	src, err := image.Open(dir, image.Options{CacheDir: t.TempDir()})
	must(t, err)
	engine, err := conn.NewEngine(src)
	must(t, err)
	defer func() { must(t, engine.Close()) }()
	c, err := engine.Connect("shop")
	must(t, err)
	defer c.Close()
	var text bytes.Buffer
	out := output.New(output.JSONL, &text, func(warning *sqlstate.Error) { t.Errorf("%s", warning.Message) })
	must(t, c.Exec(t.Context(), `SET pgsift.rows = deleted;
		SELECT pgsift_deleted_by::text::bigint AS xid, 'public' AS schema, 'documents' AS table, 'delete' AS operation, d AS old, NULL AS new
		FROM documents d ORDER BY id`, out))
	got, want := parseLines(t, text.Bytes()), only(all, func(l line) bool { return l.Table == "documents" && l.Operation == "delete" })
	if len(got) != len(want) || slices.ContainsFunc(want, func(l line) bool { return !slices.Contains(got, l) }) {
		t.Errorf("the %d deleted rows differ from the %d that were deleted", len(got), len(want))
	}
}

// Before the WAL's first checkpoint, or without full_page_writes, a changed page has no image.
func TestRowsOnPagesWithNoImage(t *testing.T) {
	eachSeed(t, func(t *testing.T, major int, seed uint64, steps int) {
		if major != pgtest.DefaultMajor && os.Getenv("PGSIFT_SOAK") == "" {
			return
		}
		s := newScene(t, major, "full_page_writes="+[]string{"on", "off"}[seed/100%2])
		s.server.Script(t, "shop", "SET session_replication_role = replica; UPDATE accounts SET kind = kind + 1; UPDATE parts SET label = 'a'")
		s.cutWAL(t)
		l := newLoad(t, s.server, seed)
		l.writeOneOf(0, []string{"DELETE FROM accounts WHERE id % 50 = 0"})
		l.commit(0)
		l.exec(0, "VACUUM accounts")
		l.run(steps)
		want := l.audited()
		s.server.Stop(t)
		s.forgetEarlierWAL(t)
		if lost := (reading{dir: s.server.Dir()}).wantAccounted(t, want); lost == 0 || lost == len(want) {
			t.Errorf("%d of %d changes are lost, want some but not all", lost, len(want))
		}
	})
}
