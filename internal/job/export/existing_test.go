package export_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/job/export"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

const surroundedScript = `
CREATE DATABASE shop;
\c shop
CREATE SCHEMA s;
CREATE EXTENSION citext WITH SCHEMA s;
CREATE COLLATION s.plain (locale = 'C');
CREATE TYPE s.state AS ENUM ('new', 'paid');
CREATE DOMAIN s.price AS numeric(9,2) DEFAULT 1 CHECK (VALUE > 0);
ALTER DOMAIN s.price ADD CHECK (VALUE < 100) NOT VALID;
CREATE TYPE s.pair AS (a int, b int);
CREATE TYPE s.span AS RANGE (subtype = float8);
CREATE SEQUENCE s.shared;
CREATE SEQUENCE s.down INCREMENT -1;
CREATE TABLE s.other (id serial PRIMARY KEY, k int GENERATED ALWAYS AS IDENTITY, n numeric(4,2) DEFAULT 1 CHECK (n > 0));
INSERT INTO s.other DEFAULT VALUES;
CREATE TABLE s.t (id serial PRIMARY KEY, up int DEFAULT nextval('s.shared'), down int DEFAULT nextval('s.down'),
  e s.state[], p s.price, c s.pair, r s.span, o s.other, x s.citext, w text COLLATE s.plain);
INSERT INTO s.t (e, p, c, r, o, x, w) VALUES ('{paid}', 1.49, '(1,2)', '[1.5,2.5]', '(1,1,1.25)', 'X', 'w');
CREATE TABLE s.child (t int REFERENCES s.t);
CREATE VIEW s.seen AS SELECT id FROM s.t;
CREATE MATERIALIZED VIEW s.seen_again AS TABLE s.seen;
CREATE FUNCTION s.takes(s.t) RETURNS int RETURN 1;
`

// TestScriptLoadsBesideWhatIsLeft loads a table into the database that it was dropped from, after other changes there.
func TestScriptLoadsBesideWhatIsLeft(t *testing.T) {
	t.Parallel()
	pgtest.EachMajor(t, func(t *testing.T, major int) {
		c := differential.Build(t, surroundedScript, pgtest.Major(major))
		o, admin := run(t, c, "shop", export.SQL, "s.t"), c.Oracle.Connect(t, "postgres")
		want := lines(t, o.load(t, c.Oracle, "empty", ""), "TABLE s.t")
		for _, dependent := range []string{"constraint child_t_fkey on table s.child", "view s.seen", "materialized view s.seen_again", "function s.takes(s.t)"} {
			if !slices.ContainsFunc(o.LeftOut, func(what string) bool { return strings.HasPrefix(what, dependent+", which depends on") }) {
				t.Errorf("%s is not among %q", dependent, o.LeftOut)
			}
		}
		copies := 0
		loadAfter := func(change string) (*pgtest.Conn, string, error) {
			copies++
			name := fmt.Sprint("copy", copies)
			lines(t, admin, "CREATE DATABASE "+name+" TEMPLATE shop")
			live := c.Oracle.Connect(t, name)
			lines(t, live, "DROP TABLE s.t CASCADE;"+change)
			out, err := o.runScript(t, c.Oracle, name)
			return live, out, err
		}

		live, out, err := loadAfter(`ALTER TYPE s.state ADD VALUE 'held' BEFORE 'paid'; ALTER DOMAIN s.price SET DEFAULT 7;
			SELECT setval('s.shared', 50), setval('s.down', -1, false), setval('s.other_id_seq', 60), setval('s.other_k_seq', 70)`)
		if err != nil {
			t.Fatalf("psql: %v\n%s", err, out)
		}
		if got := lines(t, live, "TABLE s.t"); !slices.Equal(got, want) || len(got) != 1 {
			t.Errorf("loaded %q, want %q", got, want)
		}
		if got := lines(t, live, "INSERT INTO s.t DEFAULT VALUES RETURNING id, up, down, p, nextval('s.other_id_seq'), nextval('s.other_k_seq')"); got[0] != "2\t51\t-2\t7.00\t61\t71" {
			t.Errorf("the next row is %q", got)
		}
		if major != pgtest.DefaultMajor {
			return
		}
		if _, out, err := loadAfter("DROP SCHEMA s CASCADE"); err != nil {
			t.Errorf("without the schema: %v\n%s", err, out)
		}
		for change, culprit := range map[string]string{
			"DROP DOMAIN s.price; CREATE DOMAIN s.price AS numeric(9,0)":       "type s.price",
			"DROP TYPE s.state; CREATE DOMAIN s.state AS char(1)":              "type s.state",
			"ALTER TYPE s.state RENAME VALUE 'new' TO 'old'":                   "type s.state",
			"DROP TYPE s.pair; CREATE TYPE s.pair AS (b int, a int)":           "type s.pair",
			"DROP TYPE s.span; CREATE TYPE s.span AS RANGE (subtype = float4)": "type s.span",
			"ALTER TABLE s.other ALTER n TYPE numeric(4,1)":                    "table s.other",
			"DROP COLLATION s.plain; CREATE COLLATION s.plain FROM pg_c_utf8":  "collation s.plain",
		} {
			live, out, err := loadAfter(change)
			if err == nil || !strings.Contains(out, culprit+" exists, and differs") || lines(t, live, "SELECT to_regclass('s.t') IS NULL")[0] != "t" {
				t.Errorf("after %s: %v\n%s", change, err, out)
			}
		}
	})
}

func TestScriptHasUsersRowsOfAnExtension(t *testing.T) {
	t.Parallel()
	c := differential.Build(t, "CREATE EXTENSION postgis; INSERT INTO spatial_ref_sys VALUES (990001, 'mine', 1, '', '')", pgtest.Extensions(t))
	const query = "SELECT count(*), max(srid) FROM public.spatial_ref_sys"
	target := pgtest.Start(t, pgtest.Extensions(t))
	got, want := lines(t, run(t, c, "postgres", export.SQL).load(t, target, "mapped", ""), query), c.Connect(t, "postgres").Run(t, query)
	if !slices.Equal(got, want) || !strings.HasSuffix(got[0], "990001") {
		t.Errorf("loaded %q, want %q", got, want)
	}
}
