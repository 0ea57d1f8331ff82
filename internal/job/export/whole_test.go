package export_test

import (
	"compress/gzip"
	"context"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/job/export"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

var restrictLine = regexp.MustCompile(`(?m)^\\(un)?restrict .*$`)

func dump(t *testing.T, server *pgtest.Server, args ...string) string {
	t.Helper()
	out, err := server.Command(t, "pg_dump", args...).Output()
	must(t, err)
	return restrictLine.ReplaceAllString(string(out), "")
}

// wantSameDump lets a line be as in the original's dump, or as in that of what pg_dump itself restores: a server
// respells some definitions when it reads its own text, and pg_dump renames some constraints.
func wantSameDump(t *testing.T, server *pgtest.Server, loaded string) {
	t.Helper()
	got, want := dump(t, server, "-s", loaded), dump(t, server, "-s", "postgres")
	if got == want {
		return
	}
	lines(t, server.Connect(t, "postgres"), "CREATE DATABASE restored_"+loaded+" TEMPLATE template0")
	server.Script(t, "restored_"+loaded, want)
	own, original, restored := strings.Split(got, "\n"), strings.Split(want, "\n"), strings.Split(dump(t, server, "-s", "restored_"+loaded), "\n")
	for i, line := range own {
		if i >= len(original) || line != original[i] && (i >= len(restored) || line != restored[i]) {
			t.Fatalf("the copy's dump has:\n%s\nand the original's:\n%s", strings.Join(own[i:min(i+8, len(own))], "\n"), strings.Join(original[min(i, len(original)):min(i+8, len(original))], "\n"))
		}
	}
	if len(own) != len(original) {
		t.Errorf("the copy's dump has %d lines, and the original's %d", len(own), len(original))
	}
}

func script(t *testing.T, c *differential.Cluster, options export.Options, tables ...string) *outcome {
	t.Helper()
	options.Format = export.SQL
	o := attempt(context.Background(), t, c, "postgres", options, tables...)
	must(t, o.err)
	return o
}

func TestScriptHasEveryKindOfObject(t *testing.T) {
	t.Parallel()
	pgtest.Majors(t, pgtest.OldestMajor, pgtest.DefaultMajor, func(t *testing.T, major int) {
		c := differential.Build(t, differential.ReadFile(t, "testdata/objects.sql"), pgtest.Major(major))
		o := script(t, c, export.Options{})
		loaded, original := o.load(t, c.Oracle, "whole", ""), c.Oracle.Connect(t, "postgres")
		wantSameDump(t, c.Oracle, "whole")
		wantSameRows(t, original, loaded)
		const rest = `SELECT k::text FROM kinds.kept_again k UNION ALL
			SELECT format('%s %s %s %s', lomowner::regrole, lomacl, lo_get(oid), obj_description(oid, 'pg_largeobject')) FROM pg_largeobject_metadata ORDER BY 1`
		if got, want := lines(t, loaded, rest), lines(t, original, rest); !slices.Equal(got, want) || len(o.LeftOut) != 1 {
			t.Errorf("loaded %q, want %q; left out %q", got, want, o.LeftOut)
		}
	})
}

func TestPartsOfAScript(t *testing.T) {
	t.Parallel()
	c := differential.Build(t, differential.ReadFile(t, "testdata/objects.sql")+`
		DROP EVENT TRIGGER last;
		CREATE TABLE public.a_child (parent int); CREATE TABLE public.z_parent (id int PRIMARY KEY);
		ALTER TABLE public.a_child ADD FOREIGN KEY (parent) REFERENCES public.z_parent;
		INSERT INTO public.z_parent VALUES (1); INSERT INTO public.a_child VALUES (1);`)
	t.Run("schema, then data", func(t *testing.T) {
		loaded := script(t, c, export.Options{SchemaOnly: true}).load(t, c.Oracle, "halves", "")
		const contents = "SELECT (SELECT count(*) FROM kinds.stock), (SELECT count(*) FROM pg_largeobject_metadata), last_value FROM kinds.stock_k_seq"
		if got := lines(t, loaded, contents); got[0] != "0\t0\t1" {
			t.Errorf("the schema alone has %q", got)
		}
		if out, err := script(t, c, export.Options{DataOnly: true}).runScript(t, c.Oracle, "halves"); err != nil {
			t.Fatalf("psql: %v\n%s", err, out)
		}
		wantSameDump(t, c.Oracle, "halves")
		wantSameRows(t, c.Oracle.Connect(t, "postgres"), loaded)
		if lines(t, loaded, contents)[0] != "2\t2\t2" {
			t.Errorf("with the data there is %q", lines(t, loaded, contents))
		}
	})
	t.Run("no owner", func(t *testing.T) {
		loaded := script(t, c, export.Options{NoOwner: true}).load(t, c.Oracle, "unowned", "")
		if got := lines(t, loaded, "SELECT relowner::regrole, has_table_privilege('deputy', oid, 'SELECT') FROM pg_class WHERE relname = 'stock'"); got[0] != "postgres\tt" {
			t.Errorf("got %q", got)
		}
	})
	t.Run("one table with what it needs, where its roles are missing", func(t *testing.T) {
		other := pgtest.Start(t)
		other.Script(t, "postgres", "CREATE ROLE deputy; CREATE ROLE \"Read er\"")
		out, err := script(t, c, export.Options{}, "kinds.stock").runScript(t, other, "postgres")
		if err != nil || !strings.Contains(out, "role keeper does not exist") {
			t.Fatalf("psql: %v\n%s", err, out)
		}
		const facts = "SELECT count(*), has_function_privilege('deputy', 'kinds.guarded()', 'EXECUTE'), (SELECT count(*) FROM pg_policy) FROM kinds.stock"
		if got := lines(t, other.Connect(t, "postgres"), facts); got[0] != "2\tf\t1" {
			t.Errorf("got %q", got)
		}
	})
	t.Run("compressed", func(t *testing.T) {
		packed, err := gzip.NewReader(strings.NewReader(script(t, c, export.Options{Compression: export.Gzip}).read(t, "postgres.sql.gz")))
		must(t, err)
		got, err := io.ReadAll(packed)
		must(t, err)
		if want := script(t, c, export.Options{}).read(t, "postgres.sql"); string(got) != want {
			t.Errorf("it unpacks to %d bytes, want %d", len(got), len(want))
		}
	})
}

// PGSIFT_TEST_DUMP names a gzipped script to take in place of the tests' own, such as that of Pagila.
func TestScriptOfStoredViewsAndFunctions(t *testing.T) {
	t.Parallel()
	text := differential.ReadFile(t, "../../sql/bind/testdata/stored/schema.sql") +
		"DROP VIEW rows_spread, rows_made CASCADE; -- PostgreSQL cannot read back what it prints for them."
	if path := os.Getenv("PGSIFT_TEST_DUMP"); path != "" {
		packed, err := gzip.NewReader(strings.NewReader(differential.ReadFile(t, path)))
		must(t, err)
		unpacked, err := io.ReadAll(packed)
		must(t, err)
		text = string(unpacked)
	}
	c := differential.Build(t, text)
	script(t, c, export.Options{}).load(t, c.Oracle, "whole", "")
	for _, database := range []string{"postgres", "whole"} {
		c.Oracle.Script(t, database, "DROP VIEW IF EXISTS walked -- pg_dump cannot restore it.")
	}
	wantSameDump(t, c.Oracle, "whole")
}
