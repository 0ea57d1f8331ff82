package vacuum

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/memctx"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tryRun vacuums the named tables of a stopped cluster, and checks that no memory is left in use.
func tryRun(t *testing.T, dir, database string, options Options, names ...string) (*Report, error) {
	t.Helper()
	src, err := datadir.Open(dir, datadir.Options{})
	must(t, err)
	defer func() { must(t, src.Close()) }()
	pool := memctx.NewPool()
	var db *catalog.Database
	must(t, source.Guard(func() error {
		cluster, err := catalog.Open(src, pool)
		must(t, err)
		db, err = cluster.Database(database)
		must(t, err)
		path, err := db.SearchPath([]string{"public"})
		for _, name := range names {
			relation, err := db.FindRelation("", name, path)
			must(t, err)
			options.Tables = append(options.Tables, relation)
		}
		return err
	}))
	report, err := Run(t.Context(), pool.NewContext("test", memctx.Bump), db, options)
	if used := pool.Stats().Used(); used != 0 {
		t.Errorf("%d bytes are still in use", used)
	}
	return report, err
}

var ample = Options{WorkMem: 64 << 20, Workers: 3}

func mustRun(t *testing.T, dir, database string, options Options, names ...string) *Report {
	t.Helper()
	options.Progress = new(Progress)
	report, err := tryRun(t, dir, database, options, names...)
	must(t, err)
	if done, total := options.Progress.Pages(); done != total {
		t.Errorf("progress ended at %d of %d pages", done, total)
	}
	return report
}

// inspection defines measures that read pages without pruning them.
const inspection = `
CREATE EXTENSION pageinspect;
CREATE FUNCTION blocks(r regclass) RETURNS SETOF bigint LANGUAGE sql AS 'SELECT generate_series(0, pg_relation_size(r) / 8192 - 1)';
CREATE FUNCTION used_bytes(r regclass) RETURNS bigint LANGUAGE sql AS $$
  SELECT coalesce(sum(4 + (lp_len + 7) / 8 * 8), 0) FROM blocks(r) b, heap_page_items(get_raw_page(r::text, b)) WHERE lp_flags <> 0 $$;
CREATE FUNCTION unfrozen_age(r regclass, next xid) RETURNS int LANGUAGE sql AS $$
  SELECT coalesce(max(greatest(CASE WHEN t_infomask & 512 = 0 AND t_xmin::text::int > 2 THEN age(t_xmin) END,
                               CASE WHEN t_infomask & 6144 = 0 AND t_xmax::text::int > 2 THEN age(t_xmax) END)) - age(next), 0)
  FROM blocks(r) b, heap_page_items(get_raw_page(r::text, b)) $$;
CREATE FUNCTION entries(r regclass) RETURNS bigint LANGUAGE sql AS $$
  SELECT coalesce(sum(coalesce(cardinality(tids), 1)), 0)
  FROM (SELECT (bt_page_stats(r::text, b)).* FROM blocks(r) b WHERE b > 0) s, bt_page_items(r::text, blkno)
  WHERE type IN ('l', 'r') AND btpo_level = 0 AND (btpo_next = 0 OR itemoffset > 1) $$;
`

// oracle is a server on a copy that nothing has read.
type oracle struct {
	*testing.T
	server   *pgtest.Server
	conn     *pgtest.Conn
	database string
}

func newOracle(t *testing.T, server *pgtest.Server, database string) oracle {
	return oracle{t, server, server.Connect(t, database), database}
}

func (o oracle) number(format string, args ...any) int64 {
	o.Helper()
	result, err := o.conn.Query("SELECT " + fmt.Sprintf(format, args...))
	must(o, err)
	n, err := strconv.ParseInt(*result.Rows[0][0], 10, 64)
	must(o, err)
	return n
}

func (o oracle) checkReport(report *Report) {
	o.Helper()
	for _, table := range report.Tables {
		o.checkHeap(table.Schema, &table.Heap, report.NextXID)
		if table.Toast != nil {
			o.checkHeap("pg_toast", table.Toast, report.NextXID)
		}
	}
}

// orNone is a last pattern that stands for 0.
const orNone = "^$#"

// checkHeap runs a real VACUUM, and compares what it says and does.
func (o oracle) checkHeap(schema string, h *Heap, nextXID uint32) {
	o.Helper()
	name := schema + "." + h.Name
	expect := func(what string, got, want int64) {
		o.Helper()
		if got != want {
			o.Errorf("%s: %s is %d, want %d", name, what, got, want)
		}
	}
	var age int64
	if h.UnfrozenAge != nil {
		age = int64(*h.UnfrozenAge)
	}
	expect("the unfrozen age", age, o.number("unfrozen_age('%s', '%d')", name, nextXID))
	for _, index := range h.Indexes {
		if index.Method == "btree" {
			expect(index.Name+"'s count of entries", *index.Entries, o.number("entries('%s.%s')", schema, index.Name))
		}
	}
	before := o.number("used_bytes('%s')", name)
	output, err := o.server.Command(o, "psql", "-X", "-d", o.database, "-c", "SET client_min_messages = debug2",
		"-c", "VACUUM (VERBOSE, INDEX_CLEANUP ON, DISABLE_PAGE_SKIPPING, PROCESS_TOAST OFF, PARALLEL 0) "+name).CombinedOutput()
	must(o, err)
	find := func(pattern string) (n int64, found bool) {
		match := regexp.MustCompile(strings.Replace(pattern, "#", `(\d+)`, 1)).FindSubmatch(output)
		if match != nil {
			n, _ = strconv.ParseInt(string(match[1]), 10, 64)
		}
		return n, match != nil
	}
	// said takes the words of each version in turn. The oldest leaves out lines whose counts are 0.
	said := func(patterns ...string) int64 {
		for _, pattern := range patterns {
			if n, found := find(pattern); found || pattern == orNone {
				return n
			}
		}
		o.Fatalf("no %q in:\n%s", patterns, output)
		return 0
	}
	expect("removable", h.Removable, said("tuples: # removed", "found # removable"))
	expect("not removable", h.NotRemovable, said(" # are dead but not yet removable", " # dead row versions cannot be removed"))
	expect("dead items", h.DeadItems, said("had # dead item identifiers", "removed # dead item identifiers", orNone))
	expect("pages with dead items", h.DeadItemPages, said("needed: # pages from table", "dead item identifiers in # pages", orNone))
	expect("truncated pages", h.TruncatedPages, h.Pages-o.number("pg_relation_size('%s') / 8192", name))
	if stored, found := find(" # nonremovable"); found {
		expect("what is not removed", h.Live+h.NotRemovable+h.InDoubt, stored)
	} else {
		expect("remaining", h.Live+h.NotRemovable, said(`tuples: \d+ removed, # remain`))
		expect("index passes", int64(h.IndexPasses), said("index scans: #"))
	}
	if len(h.HeldBy) > 0 { // Otherwise it moves, since truncating takes a transaction.
		expect("the horizon", int64(h.OldestXmin), said("removable cutoff: #", "oldest xmin: #"))
	}
	expect("freed bytes", h.FreedBytes, before-o.number("used_bytes('%s')", name))
	for _, index := range h.Indexes {
		if index.DeadEntries != nil && h.DeadItems > 0 {
			expect(index.Name+"'s count of dead entries", *index.DeadEntries, said(`index "`+index.Name+`" now contains.*\nDETAIL: +# index row`))
		}
	}
}
