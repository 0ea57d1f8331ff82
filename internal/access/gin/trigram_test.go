package gin_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/value/types"
)

// A row matches its own text as a pattern, so one wrong trigram for any character loses it.
func TestEveryCharacterFindsItsRow(t *testing.T) {
	databases := map[string]string{
		"c":       "locale 'C'",
		"ascii":   "locale 'C' encoding 'SQL_ASCII'",
		"english": "locale 'en_US.UTF-8'",
		"unicode": "locale 'en_US.UTF-8' locale_provider builtin builtin_locale 'PG_UNICODE_FAST'",
	}
	server := pgtest.Start(t)
	texts := column(t, server.Connect(t, "postgres"), `select n || chr(n) || 'y' from generate_series(1, 55295) n
		where n not in (92, ascii('%'), ascii('_')) and (n < 1280 or n between 12288 and 12544 or n % 211 = 0)`)
	rows := map[string]tidSet{}
	for name, options := range databases {
		server.Script(t, "postgres", "create database "+name+" template template0 "+options)
		server.Script(t, name, `create extension pg_trgm;
			create table f as select unnest(array[$$`+strings.Join(texts, "$$, $$")+`$$]) as t;
			create index on f using gin (t gin_trgm_ops)`)
		rows[name] = rowsWhere(t, server.Connect(t, name), "f", "true")
	}
	cluster := openCluster(t, server.Stop(t))
	for name := range databases {
		_, index := onlyIndex(t, cluster, name, "f")
		for i, row := range sorted(rows[name]) {
			for _, operator := range []string{"~~", "~~*"} {
				if q, _, ok := index.ForOperator(0, operator, types.Datum{Bytes: []byte(texts[i])}); !ok || !run(t, index, q, 1)[row] {
					t.Errorf("in %s, %s %q does not find its row; ok is %v", name, operator, texts[i], ok)
				}
			}
		}
		for _, pattern := range []string{"", "%", "%ab%", "%a_b%", "% %", `abc\`} {
			if _, _, ok := index.ForOperator(0, "~~", types.Datum{Bytes: []byte(pattern)}); ok {
				t.Errorf("in %s, the index claims to help with %q", name, pattern)
			}
		}
	}
}

// Releases differ in what pg_trgm makes of a Turkish I, and none must lose a row that a sequential scan finds.
func TestTurkishI(t *testing.T) {
	locales := pgtest.TempDir(t)
	databases := map[string]string{"ISO-8859-9": "LATIN5", "UTF-8": "UTF8"}
	for charmap := range databases {
		if out, err := exec.CommandContext(t.Context(), "localedef", "-i", "tr_TR", "-f", charmap, filepath.Join(locales, "tr_TR."+charmap)).CombinedOutput(); err != nil {
			t.Fatalf("localedef: %v\n%s", err, out)
		}
	}
	t.Setenv("LOCPATH", locales)
	pgtest.EachMajor(t, func(t *testing.T, major int) {
		server := pgtest.Start(t, pgtest.Major(major), pgtest.Env("LOCPATH="+locales))
		for charmap, encoding := range databases {
			server.Script(t, "postgres", `create database "`+encoding+`" template template0 encoding `+encoding+` locale 'tr_TR.`+charmap+`'`)
			server.Script(t, encoding, `set client_encoding = 'UTF8'; create extension pg_trgm;
				create table f as select md5(g::text) as t from generate_series(1, 5000) g
					union all select unnest('{KIRMIZI ELMA,kırmızı elma,kirmizi elma,KİRMİZİ ELMA}'::text[]);
				create index on f using gin (t gin_trgm_ops); analyze f`)
		}
		cluster := differential.Open(t, server.Stop(t), pgtest.Env("LOCPATH="+locales))
		for _, encoding := range databases {
			pair := cluster.Connect(t, encoding)
			pair.Check(t, "set client_encoding = 'UTF8'")
			pair.Run(t, "set enable_seqscan = off")
			for _, pattern := range []string{"%KIRMIZI%", "KIRMIZI ELMA", "%kirmizi elma", "%kırmızı elma", "KİRMİZİ ELMA"} {
				pair.Check(t, "select ctid from f where t like '"+pattern+"'")
				pair.Check(t, "select ctid from f where t ilike '"+pattern+"'")
			}
		}
	})
}
