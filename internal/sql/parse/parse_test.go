package parse

import (
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

func TestDeepTextIsRefused(t *testing.T) {
	const levels = 50_000
	chain := strings.Repeat("+1", 1000)
	for name, sql := range map[string]string{
		"sum":      "SELECT 1" + strings.Repeat("+1", levels),
		"casts":    "SELECT 1" + strings.Repeat("::int", levels),
		"NOT":      "SELECT " + strings.Repeat("NOT ", levels) + "true",
		"IS NULL":  "SELECT 1" + strings.Repeat(" ISNULL", levels),
		"COLLATE":  "SELECT a" + strings.Repeat(" COLLATE c", levels),
		"brackets": "SELECT " + strings.Repeat("(", levels),
		"UNION":    "SELECT 1, 2" + strings.Repeat(" UNION SELECT 1, 2", levels),
		"JOIN":     "SELECT FROM a" + strings.Repeat(" JOIN a ON b AND c", levels),
		"BETWEEN":  "SELECT a" + strings.Repeat(" BETWEEN b AND c ISNULL", levels),
		"calls":    "SELECT " + strings.Repeat("f(", 100) + "1" + strings.Repeat(chain+", 0)", 100),
		"labels":   "SELECT " + strings.Repeat("f(", 100) + "(SELECT 1" + strings.Repeat(" end, 1", 200) + ")" + strings.Repeat(chain+", 0)", 100),
	} {
		if _, err := Parse(sql); !sqlstate.Is(err, sqlstate.StatementTooComplex) {
			t.Errorf("%s: got %v, want a refusal", name, err)
		}
	}
}

func TestWideTextIsParsed(t *testing.T) {
	const items = 2 * MaxDepth
	for name, sql := range map[string]string{
		"IN":    "SELECT a IN (0" + strings.Repeat(", -1::int", items) + ")",
		"OR":    "SELECT a" + strings.Repeat(" OR a BETWEEN 1 AND 2 AND NOT b", items),
		"UNION": "SELECT 0" + strings.Repeat(" UNION ALL SELECT a + 1 FROM t WHERE b = 1", MaxDepth-100),
		"CASE":  "SELECT CASE" + strings.Repeat(" WHEN a = 1 THEN CASE WHEN b THEN 1 END", items) + " END",
	} {
		if statements, err := Parse(sql); err != nil || len(statements) != 1 {
			t.Errorf("%s: %d statements, and %v", name, len(statements), err)
		}
	}
}

// FuzzTokensAreNotUndercounted holds the count to the scanner's, since a quote that it misread could hide any number.
func FuzzTokensAreNotUndercounted(f *testing.F) {
	for _, sql := range []string{
		`a 'b''c' "d""e" 1.5e3 <= $1`, `E'\'' a b`, "e'a'\n-- c\n'\\'' a b c", `e'a' '\' a b c`, `e'a''\'' a b c`, `ae'\' a b c`,
		`$a$ ' $$ $a$ a b`, `a$b$ c d e`, `1$$'$$ a b`, `$1$ a b`, `/* ' /* */ " */ a b`, "-- '\ra b c", `+/*'*/ a b`, `U&'\' a b`,
	} {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		scanned, _ := pg.Scan(sql) // A text that fails has no tokens.
		if got, _ := countTokens(sql); got < len(scanned.GetTokens()) {
			t.Errorf("%q has %d tokens, not %d", sql, len(scanned.GetTokens()), got)
		}
	})
}

func TestLargeTextIsRefusedUnread(t *testing.T) {
	for name, sql := range map[string]string{
		"sum":      "SELECT 1" + strings.Repeat("+1", 4<<20),
		"comments": "SELECT " + strings.Repeat("/**/", 100_000),
		"nesting":  "SELECT " + strings.Repeat("/*", 100_000),
	} {
		var err error
		allocations := testing.AllocsPerRun(1, func() { _, err = Parse(sql) })
		if !sqlstate.Is(err, sqlstate.StatementTooComplex) || allocations > 0 {
			t.Errorf("%s: got %v after %v allocations", name, err, allocations)
		}
	}
}

// FuzzParse repeats a part of its text, since depth is what could kill the process.
func FuzzParse(f *testing.F) {
	f.Add("SELECT 1", "+1", "", uint16(20_000))
	f.Add("SELECT ", "(", "é", uint16(3))
	f.Add("SELECT ", "CASE WHEN a THEN ", "'open", uint16(2000))
	f.Add("SELECT E'", `\xff`, "'", uint16(1))
	f.Add("", ")]", "\x00", uint16(5000))
	f.Fuzz(func(t *testing.T, head, middle, tail string, count uint16) {
		sql := head + strings.Repeat(middle[:min(len(middle), 32)], int(count)) + tail
		_, err := Parse(sql)
		if err == nil {
			return
		}
		if failure := sqlstate.From(err); failure.Code == sqlstate.InternalError || failure.Position > len(sql)+1 {
			t.Errorf("%s at byte %d of %d: %v", failure.Code, failure.Position, len(sql), err)
		}
	})
}
