//go:build cgo && linux

package collation

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/pgsift/pgsift/internal/pgtest"
)

func query(t *testing.T, conn *pgtest.Conn, sql string) [][]*string {
	t.Helper()
	result, err := conn.Query(sql)
	if err != nil || len(result.Rows) == 0 {
		t.Fatalf("%s: %d rows, %v", sql, len(result.Rows), err)
	}
	return result.Rows
}

const createCollations = `
	create collation numbers (provider = icu, locale = 'de-u-kn-true-co-phonebk');
	create collation tailored (provider = icu, locale = 'sv', rules = '&a < я <<< B');
	create collation loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
	create collation loose_tailored (provider = icu, locale = 'und-u-ks-level1', rules = '&a < я', deterministic = false);
	create collation english (provider = libc, locale = 'en_US.UTF-8')`

func serverCollation(t *testing.T, conn *pgtest.Conn, name string) *Collation {
	t.Helper()
	var row []string
	for _, value := range query(t, conn, `select collprovider, concat(collcollate), concat(colllocale), concat(collicurules),
			concat(collversion), collisdeterministic from pg_collation where collname = '`+name+`'`)[0] {
		row = append(row, *value)
	}
	return New(Spec{
		Name: name, Provider: row[0][0], Collate: row[1], Ctype: row[1], Locale: row[2], Rules: row[3], Version: row[4],
		Deterministic: row[5] == "t",
	})
}

// underAnotherVersion returns the collation as a cluster from another system would have it.
func underAnotherVersion(c *Collation, version string) *Collation {
	spec := c.spec
	spec.Version = version
	return New(spec)
}

func TestAgainstServer(t *testing.T) {
	conn := pgtest.Start(t, pgtest.Locale("en_US.UTF-8")).Connect(t, "postgres")
	if path := pgtest.LocalePath(t); path != "" {
		t.Setenv("LOCPATH", path)
	}
	if _, err := conn.Query(createCollations); err != nil {
		t.Fatal(err)
	}
	// If the server brought its own ICU, it is found by its name once it is loaded.
	loadLibrary(filepath.Join(filepath.Dir(pgtest.Program(t, pgtest.DefaultMajor, "postgres")), "../lib/libicui18n.so"))

	for _, name := range []string{"english", "en-US-x-icu", "numbers", "tailored", "loose", "loose_tailored"} {
		t.Run("order/"+name, func(t *testing.T) { checkOrder(t, conn, serverCollation(t, conn, name)) })
	}
	for _, name := range []string{"english", "C", "pg_c_utf8", "pg_unicode_fast", "unicode", "tr-x-icu"} {
		c := serverCollation(t, conn, name)
		t.Run("characters/"+name, func(t *testing.T) { checkCharacters(t, conn, c) })
	}
	t.Run("alphabet", func(t *testing.T) {
		checkAlphabet(t, serverCollation(t, conn, "english"))
		for _, name := range strings.Fields("und en-US de-AT es fr-CA it nl pt-BR ru") {
			checkAlphabet(t, serverCollation(t, conn, name+"-x-icu"))
		}
		for _, name := range strings.Fields("cs da en-US-u-va-posix de-u-kn-true es@collation=traditional") {
			if New(Spec{Provider: providerICU, Locale: name}).isPlain() {
				t.Errorf("%s is taken for plain", name)
			}
		}
	})
	t.Run("mismatch", func(t *testing.T) {
		for _, name := range []string{"english", "unicode"} {
			for version, detail := range map[string]string{"1.0": "version 1.0", "": "no version"} {
				c := underAnotherVersion(serverCollation(t, conn, name), version)
				order, err := c.Order()
				if err != nil || order([]byte("a"), []byte("B")) >= 0 {
					t.Errorf("%s does not order: %v", name, err)
				}
				if warning := c.Mismatch(); c.Descendable() || warning == nil || !strings.Contains(warning.Detail, detail) {
					t.Errorf("%s of version %q: got %+v", name, version, warning)
				}
				if _, err := c.AppendUpper(nil, []byte("ა")); !isRefusal(err) {
					t.Errorf("%s gives a Georgian letter a case that older systems lack: %v", name, err)
				}
			}
		}
	})
}

// checkAlphabet compares the short cut with the library.
func checkAlphabet(t *testing.T, c *Collation) {
	locale, err := c.collate()
	if err != nil || !c.isPlain() {
		t.Fatalf("%s is not plain: %v", c.Name(), err)
	}
	random, characters := rand.New(rand.NewPCG(1, 1)), []rune("0129aAcChHiIjJlLnNoOsSvVwWyYzZ -.'·ßñ\u0301\u0303\u0308\u0e40я\x01")
	text := func() (text string) {
		for range random.IntN(4) {
			text += string(characters[random.IntN(len(characters))])
		}
		return text
	}
	for range 30000 {
		start := text()
		a, b := []byte(start+text()), []byte(start+text())
		if order := compareAlphabetically(a, b); order != 0 && order*locale.compare(a, b) <= 0 {
			t.Fatalf("%s: %q against %q is not %d", c.Name(), a, b, order)
		}
	}
}

func checkOrder(t *testing.T, conn *pgtest.Conn, c *Collation) {
	order, err := c.Order()
	if err != nil || !c.Descendable() || c.Mismatch() != nil {
		t.Fatal(err, c.Mismatch())
	}
	key, err := c.Keyer()
	if err != nil {
		t.Fatal(err)
	}
	rows := query(t, conn, fmt.Sprintf(`with c(c) as (select unnest(string_to_array('aAB19 -äÉßя中😀' || chr(8203) || chr(888), null)) union select '')
		select s, dense_rank() over (order by s collate %q)
		from c a, c b, c, (values (0), (300)) n(n), concat(repeat('x', n), a.c, b.c, c.c) s where n = 0 or a.c = '' order by 2`, c.Name()))
	for i := 1; i < len(rows); i++ {
		a, b, want := []byte(*rows[i-1][0]), []byte(*rows[i][0]), -1
		if *rows[i-1][1] == *rows[i][1] {
			want = 0
		}
		if cmp.Compare(order(a, b), 0) != want || cmp.Compare(0, order(b, a)) != want || bytes.Equal(key(nil, a), key(nil, b)) != (want == 0) {
			t.Fatalf("%q against %q is not %d", a, b, want)
		}
	}
}

// checkCharacters tries every character that has a case, and a sample of the others.
func checkCharacters(t *testing.T, conn *pgtest.Conn, c *Collation) {
	classes := ""
	for _, name := range classNames {
		classes += fmt.Sprintf(", c ~ '[[:%s:]]'", name)
	}
	rows := query(t, conn, fmt.Sprintf(`select c, s, lower(s), upper(s), initcap(s) %s
		from generate_series(1, x'1FAFF'::int) n, lateral (select chr(n) collate %q) c(c), lateral (select concat(c, 'a', c, ' a', c, 'a')) s(s)
		where case when n between x'D800'::int and x'DFFF'::int then false
			else n < 1500 or n %% 53 = 0 or upper(c collate pg_unicode_fast) <> lower(c collate pg_unicode_fast) end`, classes, c.Name()))
	for _, row := range rows {
		char := []rune(*row[0])[0]
		mayRefuse := c.spec.Provider == providerBuiltin && (!IsAssigned(char) || unicode.Is(newest, char))
		for i, change := range [...]func(dst, text []byte) ([]byte, error){c.AppendLower, c.AppendUpper, c.AppendCapitalized} {
			if got, err := change(nil, []byte(*row[1])); string(got) != *row[2+i] && (err == nil || !mayRefuse) {
				t.Errorf("%U: got %q, %v; want %q", char, got, err, *row[2+i])
			}
		}
		for class, name := range classNames {
			if got, err := c.Has(Class(class), char); got != (*row[5+class] == "t") && (err == nil || !mayRefuse) {
				t.Errorf("%U is %s: got %v, %v", char, name, got, err)
			}
		}
	}
}
