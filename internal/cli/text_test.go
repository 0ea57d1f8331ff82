package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

// textDatabase is a database, and letters of its encoding. In EUC, astride is made of the end of the first and the start of the second.
type textDatabase struct{ name, options, letters, astride string }

var textDatabases = []textDatabase{
	{"café", "encoding LATIN1 locale 'C'", "éÉÿµß", "é"},
	{"russian", "encoding WIN1251 locale 'C' locale_provider icu icu_locale 'ru'", "жЖёя№", "ж"},
	{"japanese", "encoding EUC_JP locale 'C'", "あいｱ丂亜", "△"},
	{"taiwanese", "encoding EUC_TW locale 'C'", "一丁乂亍中", "一"},
	{"icu", "locale_provider icu icu_locale 'de-u-kn-true'", "äÄßΣ😀", "ä"},
	{"english", "", "éÉßΩя", "é"},
}

// In these, ① to ⑤ stand for the letters, ⑥ for astride, and ⑦ for a long name.
const textTable = `create type pair as ("④" text, n int);
	create table "t①" (id int, "②" text, v varchar(3), c char(3), p pair, j jsonb, ⑦ int);
	insert into "t①" select row_number() over (), s, left(s, 3), left(s, 2), row(s, 1)::pair, jsonb_build_object(s, s)
	from unnest('{"",a,B,①,②,③,④,⑤,⑥,10,9}'::text[]) a, unnest('{"",①,②,③,④," ",","}'::text[]) b, unnest('{"",a,⑤①②}'::text[]) c, concat(a, b, c) s;
	create index on "t①" ("②");
	analyze;`

var textQueries = []string{
	`select * from "t①"`,
	`select ⑦ from "t①" where "②" = '①②' or "②" = U&'\0061' or "②" = E'\t①'`,
	`select id from "t①" where "②" = '③④' order by 1`,
	`select id from "t①" where "②" >= '①' and "②" < '④' order by 1`,
	`select id from "t①" order by "②" desc, id`,
	`select min("②"), max(c), count(distinct "②") from "t①"`,
	`select length(s), octet_length(s), length(c), md5(s), reverse(s), left(s, 2), right(s, 2), substr(s, 2, 2), lpad(s, 4, '③④'), s::varchar(2), s::char(4),
		repeat(s, 40)::name, upper(s), lower(s), initcap(s), translate(s, '①⑥', '⑤'), btrim(s, '①②'), btrim(s, '⑥'), overlay(s placing '③' from 2) from "t①" t(id, s)`,
	`select strpos(s, '⑥'), strpos(s, '②'), replace(s, '⑥', '-'), split_part(s, '⑥', -1), string_to_array(s, '⑥'), string_to_array(s, null),
		s like '%⑥%', s like '%⑥', s like '_①%', s like '%_②', s like '%⑥_', s ilike '①%', s similar to '(①|a)_%', format('%3s|%*s|%I', s, -4, s, s),
		convert_to(s, 'UTF8'), convert_from(convert_to(s, 'UTF8'), 'UTF8'), j ->> s, p::text from "t①" t(id, s)`,
	`select s ~ '^.①', s ~ '[②⑥]$', regexp_replace(s, '(.)(.)', '\2\1', 'g'), regexp_split_to_array(s, '①|,'), regexp_instr(s, '②') from "t①" t(id, s)`,
	`select getdatabaseencoding(), pg_client_encoding(), 'T①'::regclass, '①②③'::char(2), '{①,"② "}'::text[], '{"①": "②"}'::jsonb`,
}

var unicodeQueries = []string{
	`select s ~* '①', s ~ '^\w+$', regexp_replace(s, '\m[[:lower:]]', '_', 'g'), normalize(s, nfkd), s is nfd normalized from "t①" t(id, s)`,
	`select count(*), sum(id) from "t①" where "②" = '①' collate loose`,
	`select count(*), min(id) from "t①" group by "②" collate loose order by 2`,
}

func (d textDatabase) spell(sql string) string {
	letters := strings.Split(d.letters, "")
	return strings.NewReplacer("①", letters[0], "②", letters[1], "③", letters[2], "④", letters[3], "⑤", letters[4],
		"⑥", d.astride, "⑦", "x"+strings.Repeat(letters[0], 70)).Replace(sql)
}

func TestEncodingsAndCollations(t *testing.T) {
	server := pgtest.Start(t, pgtest.Locale("en_US.UTF-8"))
	for _, d := range textDatabases {
		server.Script(t, "postgres", fmt.Sprintf("create database %q template template0 %s", d.name, d.options))
		server.Script(t, d.name, "set client_encoding = utf8;\n"+d.spell(textTable)+
			"create collation loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)")
	}
	server.Script(t, "english", `create collation stale (provider = libc, locale = 'en_US.UTF-8', version = '1.0');
		create table words as select md5(n::text) collate stale as word from generate_series(1, 5000) n;
		create index on words (word);
		create collation absent from stale;
		update pg_collation set collcollate = 'xx_XX.UTF-8' where collname = 'absent'`)
	dir := server.Stop(t)
	oracle := pgtest.StartCopy(t, dir)
	query := func(t *testing.T, database, format string, statements ...string) outcome {
		t.Helper()
		cmd := command(t, "query", "-D", dir, "-d", database, "--format", format, "-c", strings.Join(statements, ";"))
		// The server may have brought its own ICU.
		libraries := filepath.Join(filepath.Dir(pgtest.Program(t, pgtest.DefaultMajor, "postgres")), "../lib")
		cmd.Env = append(cmd.Env, "LOCPATH="+pgtest.LocalePath(t), "LD_LIBRARY_PATH="+libraries+string(os.PathListSeparator)+os.Getenv("LD_LIBRARY_PATH"))
		return finish(t, cmd)
	}

	for _, d := range textDatabases {
		t.Run(d.name, func(t *testing.T) {
			pg := oracle.Connect(t, d.name)
			_, err := pg.Query("set client_encoding = utf8")
			must(t, err)
			queries := textQueries
			if !strings.Contains(d.options, "encoding") {
				queries = append(unicodeQueries, queries...)
			}
			for _, sql := range queries {
				want, err := pg.CopyOut("copy (" + d.spell(sql) + ") to stdout (format csv, header)")
				must(t, err)
				query(t, d.name, "csv", d.spell(sql)).wantOutput(t, string(want))
			}
			one := d.spell(`select "②", p from "t①" where "②" = '①' limit 1`)
			query(t, d.name, "jsonl", one).wantOutput(t, d.spell(`{"②":"①","p":{"④":"①","n":1}}`+"\n"))
			wantParts(t, query(t, d.name, "table", one).stdout, d.spell(" ② "), d.spell(" (①,1)"))
			query(t, d.name, "csv", d.spell(`select "①③" from "t①"`)).wantError(t, d.spell(`"①③"`))
			wantParts(t, run(t, "ls", "-D", dir, "-d", d.name).stdout, d.name, d.spell("t①"))
		})
	}
	t.Run("what LATIN1 lacks", func(t *testing.T) {
		query(t, "café", "csv", "select '€'").wantError(t, `0xe2 0x82 0xac in encoding "UTF8" has no equivalent in encoding "LATIN1"`)
		query(t, "café", "csv", `select E'\xe9'`).wantError(t, "not supported")
	})
	t.Run("another version", func(t *testing.T) {
		const find = "select count(*) from words where word = md5('7')"
		query(t, "english", "copy", find).wantOutput(t, "1\n")
		got := query(t, "english", "copy", "select min(word) < 'B' from words", "select count(*) from words where word < 'G'")
		if got.stdout != "t\n5000\n" || strings.Count(got.stderr, "version mismatch") != 1 {
			t.Errorf("got %+v", got)
		}
		wantParts(t, got.stderr, "1.0", "own system")
		wantParts(t, query(t, "english", "copy", "select w from words w order by w limit 1").stderr, "version mismatch")
	})
	t.Run("no such locale", func(t *testing.T) {
		query(t, "english", "copy", "select count(distinct word collate absent) from words where word <> 'a' collate absent").wantOutput(t, "5000\n")
		query(t, "english", "copy", "select word from words order by word collate absent").wantError(t, "xx_XX.UTF-8", `COLLATE "C"`)
	})
}
