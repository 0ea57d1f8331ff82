//go:build cgo && linux

package collation

import (
	"fmt"
	"slices"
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

func TestAgainstServer(t *testing.T) {
	conn := pgtest.Start(t, pgtest.Locale("en_US.UTF-8")).Connect(t, "postgres")
	if path := pgtest.LocalePath(t); path != "" {
		t.Setenv("LOCPATH", path)
	}
	version := *query(t, conn, "select datcollversion from pg_database where datname = 'postgres'")[0][0]
	english := libc("en_US.UTF-8", version)

	t.Run("order", func(t *testing.T) {
		order, err := english.Order()
		if err != nil {
			t.Fatal(err)
		}
		rows := query(t, conn, `with c(c) as (select unnest(string_to_array('aAbB01 -_.éÉßøΩя中😀' || chr(8203) || chr(888) || chr(889), null)) union select '')
			select distinct repeat('x', n) || a.c || b.c || c.c from c a, c b, c, (values (0), (300)) n(n) order by 1`)
		for i := 1; i < len(rows); i++ {
			a, b := []byte(*rows[i-1][0]), []byte(*rows[i][0])
			if order(a, b) >= 0 || order(b, a) <= 0 || order(a, slices.Clone(a)) != 0 {
				t.Fatalf("%q does not come before %q", a, b)
			}
		}
	})

	// Those that do not have the host's locale may refuse, but not what is settled.
	for _, c := range []struct {
		name      string
		collation *Collation
		mayRefuse bool
	}{
		{"default", english, false},
		{"C", C, false},
		{"default", libc("en_US.UTF-8", "1.0"), true},
		{"pg_c_utf8", New(Spec{Provider: 'b', Locale: "C.UTF-8"}), true},
		{"pg_unicode_fast", New(Spec{Provider: 'b', Locale: "PG_UNICODE_FAST"}), true},
		{"unicode", New(Spec{Provider: 'i', Locale: "und"}), true},
	} {
		t.Run("case/"+c.name, func(t *testing.T) {
			for _, row := range query(t, conn, fmt.Sprintf(`select s, lower(s collate %[1]q), upper(s collate %[1]q)
					from generate_series(1, x'1FAFF'::int) n, concat('a', chr(n)) s where n not between x'D800'::int and x'DFFF'::int`, c.name)) {
				lower, lowerErr := c.collation.AppendLower(nil, []byte(*row[0]))
				upper, upperErr := c.collation.AppendUpper(nil, []byte(*row[0]))
				char := []rune(*row[0])[1]
				if lowerErr != nil && upperErr != nil && c.mayRefuse && char > unicode.MaxASCII && !unicode.Is(settled, char) {
					continue
				}
				if string(lower) != *row[1] || string(upper) != *row[2] {
					t.Fatalf("%U: got %q and %q (%v), want %q and %q", char, lower, upper, lowerErr, *row[1], *row[2])
				}
			}
		})
	}

	t.Run("refusals", func(t *testing.T) {
		for reason, c := range map[string]*Collation{
			"glibc 1.0":       libc("en_US.UTF-8", "1.0"),
			"does not record": libc("en_US.UTF-8", ""),
			"not installed":   libc("xx_XX.UTF-8", version),
			`"../x" is not`:   libc("../x", version),
		} {
			if _, err := c.Order(); !isRefusal(err) || !strings.Contains(err.Error(), reason) {
				t.Errorf("got %v, want a refusal that says %q", err, reason)
			}
		}
	})
}
