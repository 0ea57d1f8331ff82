package history_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/job/history"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/writeload"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/memctx"
)

func TestMain(m *testing.M) { pgtest.MainWithOwnCache(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string, archives ...string) *history.History {
	t.Helper()
	place, err := image.OpenPlace(dir, image.Options{Archives: archives})
	must(t, err)
	t.Cleanup(func() { must(t, place.Close()) })
	w, err := place.WAL(moment.Moment{})
	must(t, err)
	h, err := history.Open(w.Past, memctx.NewPool())
	must(t, err)
	t.Cleanup(func() { must(t, h.Close()) })
	return h
}

func list(t *testing.T, h *history.History, filter history.Filter) []*history.Transaction {
	t.Helper()
	all, _ := listWithShortfalls(t, h, filter)
	return all
}

// listWithShortfalls leaves out the transactions that change only a schema.
func listWithShortfalls(t *testing.T, h *history.History, filter history.Filter) (all []*history.Transaction, shortfalls []*sqlstate.Error) {
	t.Helper()
	must(t, h.Check(filter))
	shortfalls, err := h.Each(filter, func(x *history.Transaction) error {
		if len(x.Changes) > 0 {
			all = append(all, x)
		}
		return nil
	})
	must(t, err)
	return all, shortfalls
}

// spell gives a paragraph to each transaction, in the form of testdata/steps.txt.
func spell(all []*history.Transaction) (text string) {
	for _, x := range all {
		for _, c := range x.Changes {
			line := fmt.Sprintf("%s.%s.%s%s +%d ~%d -%d %s", c.Database, c.Schema, c.Table, c.File, c.Inserted, c.Updated, c.Deleted, c.Event)
			text += strings.TrimSpace(line) + "\n"
		}
		text += "\n"
	}
	return text
}

func wantText(t *testing.T, what, got, want string) {
	t.Helper()
	if got == want {
		return
	}
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	from := strings.LastIndexByte(want[:same], '\n') + 1
	t.Errorf("%s, from byte %d: got\n%.200s\nwant\n%.200s", what, from, got[from:], want[from:])
}

// runSteps returns the history that the steps should leave.
func runSteps(t *testing.T, server *pgtest.Server, file string) (want string) {
	steps, err := os.ReadFile(file)
	must(t, err)
	var conn *pgtest.Conn
	var connected string
	for line := range strings.Lines(string(steps)) {
		if change, isChange := strings.CutPrefix(line, "\t"); isChange {
			want += change
		} else if database, sql, _ := strings.Cut(line, ": "); line[0] != '#' {
			if want != "" && !strings.HasSuffix(want, "\n\n") {
				want += "\n"
			}
			if database != connected {
				conn, connected = server.Connect(t, database), database
			}
			_, err := conn.Query(sql)
			must(t, err)
		}
	}
	return strings.TrimRight(want, "\n") + "\n\n"
}

// scene is a backup, and the cluster after the steps that followed it.
type scene struct {
	backup, stopped, want string
	since                 time.Time
}

func newScene(t *testing.T, steps string, options ...pgtest.Option) (s scene) {
	s.backup = filepath.Join(t.TempDir(), "backup")
	server := pgtest.Start(t, append(options, pgtest.Config("wal_keep_size=1GB"))...)
	before, err := os.ReadFile("testdata/before.sql")
	must(t, err)
	server.Script(t, "postgres", string(before))
	if out, err := server.Command(t, "pg_basebackup", "-D", s.backup, "--checkpoint=fast", "--no-sync", "--no-manifest").CombinedOutput(); err != nil {
		t.Fatalf("pg_basebackup: %v\n%s", err, out)
	}
	s.since = time.Now()
	s.want = runSteps(t, server, filepath.Join("testdata", steps))
	s.stopped = server.Stop(t)
	return s
}

func (s *scene) archive() string { return filepath.Join(s.stopped, "pg_wal") }

// check reads the same WAL from files that are older than it, and from files that are newer.
func (s *scene) check(t *testing.T) {
	for dir, reachable := range map[string]bool{s.backup: true, s.stopped: false} {
		all := list(t, open(t, dir, s.archive()), history.Filter{Since: s.since})
		wantText(t, dir, spell(all), s.want)
		for _, x := range all {
			if x.Reachable != reachable || x.Partial {
				t.Errorf("from %s: %+v", dir, x)
			}
		}
	}
}

func TestEveryKindOfTransaction(t *testing.T) {
	pgtest.EachMajor(t, func(t *testing.T, major int) {
		s := newScene(t, "steps.txt", pgtest.Major(major))
		s.check(t)
		if major == pgtest.DefaultMajor {
			t.Run("filters", s.checkFilters)
		}
	})
}

func TestSchemaChanges(t *testing.T) {
	pgtest.EachMajor(t, func(t *testing.T, major int) {
		s := newScene(t, "schema.txt", pgtest.Major(major))
		for _, dir := range []string{s.backup, s.stopped} {
			h := open(t, dir, s.archive())
			wantText(t, dir, spellSchema(t, h, history.Filter{Since: s.since}), s.want)
			const dropped = "index shop.public.orders.by_price dropped\ncolumn shop.public.orders.price dropped\n\ntrigger shop.public.orders.watch dropped\n\n"
			got := spellSchema(t, h, history.Filter{Since: s.since, Tables: []history.Name{{Table: "orders"}}, MinRows: 1})
			wantText(t, "of one table", got, "column shop.public.orders.price retyped\nindex shop.public.orders.by_price replaced\n\n"+dropped)
		}
	})
}

// spellSchema is spell for testdata/schema.txt.
func spellSchema(t *testing.T, h *history.History, filter history.Filter) (text string) {
	join := func(names ...string) string {
		return strings.Join(slices.DeleteFunc(names, func(name string) bool { return name == "" }), ".")
	}
	_, err := h.Each(filter, func(x *history.Transaction) error {
		for i, c := range x.SchemaChanges {
			text += strings.TrimSpace(fmt.Sprintf("%s %s %s %s", c.Kind, join(c.Database, c.Schema, c.Table, c.Name), c.Event, join(c.WasSchema, c.Was))) + "\n"
			if i == len(x.SchemaChanges)-1 {
				text += "\n"
			}
		}
		return nil
	})
	must(t, err)
	return text
}

func TestWithoutFullPageWrites(t *testing.T) {
	t.Parallel()
	s := newScene(t, "steps.txt", pgtest.InitDB("--no-data-checksums"), pgtest.Config("full_page_writes=off", "wal_level=logical"))
	all := list(t, open(t, s.backup, s.archive()), history.Filter{Since: s.since})
	wantText(t, "from the backup", spell(all), s.want)
}

func (s *scene) checkFilters(t *testing.T) {
	h := open(t, s.backup, s.archive())
	all := list(t, h, history.Filter{Since: s.since})
	const twin = "twin.. +0 ~0 -0 dropped\n\n"
	for want, filter := range map[string]history.Filter{
		"shop.public.first_name +1 ~0 -0\n\nshop.old.second_name +1 ~0 -0\n\nshop.old.second_name +0 ~0 -0 dropped\n\n" + twin: {
			Tables: []history.Name{{Schema: "old", Table: "second_name"}},
		},
		"shop.public.parts_0 +10 ~0 -0\n\nshop.public.parts_0 +0 ~0 -6\n\n": {
			Tables: []history.Name{{Table: "parts"}}, MinRows: 6, Database: "shop", Until: all[len(all)-6].Time,
		},
		"shop.public.orders +300 ~20 -7\n\nshop.public.orders +0 ~0 -0 rewritten\n\n" + twin + "shop.public.orders +0 ~0 -694\n\n": {Tables: []history.Name{{Table: "orders"}}, MinRows: 327},
		"latin.public.café +1 ~0 -0\n\n":                                                  {Tables: []history.Name{{Table: "café"}}},
		"twin.public.Brief +0 ~0 -0 truncated\ntwin.public.reshaped +0 ~0 -32\n\n" + twin: {Database: "twin"},
	} {
		filter.Since = s.since
		wantText(t, fmt.Sprintf("%+v", filter), spell(list(t, h, filter)), want)
	}
	wantText(t, "one moment", spell(list(t, h, history.Filter{Since: all[3].Time, Until: all[3].Time})), spell(all[3:4]))

	wantText(t, "one position", spell(list(t, h, history.Filter{From: all[3].LSN, To: all[4].LSN})), spell(all[3:4]))
	// The third has a savepoint, whose xid follows its own. The fifth was prepared long before its commit.
	wantText(t, "a savepoint", spell(list(t, h, history.Filter{XIDs: []uint32{all[2].XID + 1}})), spell(all[2:3]))
	wantText(t, "two xids", spell(list(t, h, history.Filter{XIDs: []uint32{all[7].XID, all[4].XID}})), spell(all[4:5])+spell(all[7:8]))

	for hint, filter := range map[string]history.Filter{
		`"orders"`:        {Tables: []history.Name{{Table: "order"}}},
		`"public.orders"`: {Tables: []history.Name{{Schema: "publik", Table: "orders"}}},
		`"shop"`:          {Database: "shoq"},
		"--xid":           {XIDs: []uint32{all[2].XID - 1}},
		"--wal-archive":   {XIDs: []uint32{1 << 30}},
		"Leave":           {Database: "latin", Tables: []history.Name{{Table: "orders"}}},
	} {
		if err := h.Check(filter); err == nil || !strings.Contains(sqlstate.From(err).Hint, hint) {
			t.Errorf("%+v: the error is %#v", filter, err)
		}
	}
}

// TestCountsAddUp holds the history of the write load against the rows that its tables end with.
func TestCountsAddUp(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB", "track_commit_timestamp=on"))
	load := writeload.Start(t, server, "postgres", 1)
	load.Do(t, load.Round()...)
	conn, want := server.Connect(t, "postgres"), map[string]string{}
	for _, table := range writeload.Tables {
		want[table] = conn.Value(t, "SELECT count(*) FROM "+table)
	}
	last := conn.Value(t, "SELECT xmin || ' ' || (extract(epoch FROM pg_xact_commit_timestamp(xmin)) * 1e6)::bigint FROM hashed")

	all, rows := list(t, open(t, server.Crash(t)), history.Filter{}), map[string]int64{}
	for _, x := range all {
		for _, c := range x.Changes {
			table, _, _ := strings.Cut(c.Table, "_")
			if c.Empties() {
				rows[table] = 0
			}
			rows[table] += c.Inserted - c.Deleted
			if c.Table == "" {
				t.Errorf("transaction %d has no name for %+v", x.XID, c)
			}
		}
	}
	for table, count := range want {
		wantText(t, table, strconv.FormatInt(rows[table], 10), count)
	}
	x := all[len(all)-1]
	wantText(t, "the last commit", fmt.Sprint(x.XID, " ", x.Time.UnixMicro()), last)
}

// TestLostWAL takes segments away from a cluster, with the images of its catalogs' pages.
func TestLostWAL(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB"))
	conn := server.Connect(t, "postgres")
	// segment runs statements, and returns the file that has their WAL.
	segment := func(statements ...string) string {
		for _, sql := range statements {
			_, err := conn.Query(sql)
			must(t, err)
		}
		return filepath.Join(server.Dir(), "pg_wal", conn.Value(t, "SELECT pg_walfile_name(pg_switch_wal() - 1)"))
	}
	first := segment("CREATE TABLE vanished (id int)", "CREATE TABLE kept (id int PRIMARY KEY)", "CREATE TABLE doomed (id int)")
	segment("INSERT INTO vanished VALUES (1)", "DROP TABLE vanished", "VACUUM pg_class")
	middle := segment("INSERT INTO kept VALUES (1)", "BEGIN", "INSERT INTO doomed VALUES (1)")
	segment("INSERT INTO doomed VALUES (2)", "COMMIT", "INSERT INTO kept VALUES (2)", "TRUNCATE kept", "DROP TABLE doomed")
	dir := server.Stop(t)
	names, err := filepath.Glob(filepath.Join(dir, "pg_wal", "0*"))
	must(t, err)
	for _, name := range names {
		if name <= first || name == middle {
			must(t, os.Remove(name))
		}
	}

	h := open(t, dir)
	if gaps := h.Range.Gaps; len(gaps) != 1 || !strings.Contains(gaps[0].Reason, filepath.Base(middle)) {
		t.Errorf("the gaps are %v", gaps)
	}
	all := list(t, h, history.Filter{})
	wantText(t, "the history", spell(all), `postgres..1663/5/16384 +1 ~0 -0

postgres..1663/5/16384 +0 ~0 -0 removed

postgres.public.doomed +1 ~0 -0

postgres.public.kept +1 ~0 -0

postgres.public.kept +0 ~0 -0 truncated

postgres.public.doomed +0 ~0 -0 dropped

`)
	var partial []bool
	// The first depends on whether the server happened to log its running transactions before it.
	for _, x := range all[1:] {
		partial = append(partial, x.Partial)
	}
	if want := []bool{false, true, false, false, false}; !slices.Equal(partial, want) {
		t.Errorf("partial: %v, want %v", partial, want)
	}
	for filter, want := range map[*history.Filter]int{{}: 1, {Since: all[2].Time}: 1, {Since: all[3].Time}: 0, {Until: all[0].Time}: 0} {
		if _, shortfalls := listWithShortfalls(t, h, *filter); len(shortfalls) != want {
			t.Errorf("%+v: the shortfalls are %v", filter, shortfalls)
		}
	}
}
