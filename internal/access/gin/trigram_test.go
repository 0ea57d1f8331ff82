package gin_test

import (
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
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
