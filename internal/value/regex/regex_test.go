package regex

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/value/collation"
)

// serverSpans gives the match and its groups as spansOf does.
const serverSpans = `create function spans(t text, p text) returns text language plpgsql as $$
	begin return coalesce((select string_agg(regexp_instr(t, p, 1, 1, 0, '', g) || '-' || regexp_instr(t, p, 1, 1, 1, '', g), ' ')
		from generate_series(0, coalesce(cardinality(regexp_match(t, p)), -1)) g), 'none');
	exception when others then return sqlstate; end $$`

func spansOf(text, pattern string) string {
	re, err := Compile([]byte(pattern), Options{}, collation.C, nil)
	var spans []Span
	if err == nil {
		re.Use([]byte(text))
		spans, err = re.Find(0, true)
	}
	if err != nil {
		return string(sqlstate.From(err).Code)
	}
	if matches, _ := re.Matches(); matches != (spans != nil) {
		return "Matches disagrees with Find"
	} else if !matches {
		return "none"
	}
	if len(spans) == 1 {
		spans = append(spans, spans[0])
	}
	position := func(offset int) int {
		if offset < 0 {
			return 0
		}
		return len([]rune(text[:offset])) + 1
	}
	var words []string
	for _, span := range spans {
		words = append(words, fmt.Sprintf("%d-%d", position(span.Start), position(span.End)))
	}
	return strings.Join(words, " ")
}

type generator struct{ *rand.Rand }

func (g generator) pick(words string) string {
	choices := strings.Split(words, " ")
	return choices[g.IntN(len(choices))]
}

func (g generator) text(words string, most int) (text string) {
	for range g.IntN(most + 1) {
		text += g.pick(words)
	}
	return text
}

func (g generator) pattern(depth int) (pattern string) {
	for range 1 + g.IntN(3) {
		switch choice := g.IntN(16); {
		case choice < 6 && depth > 0:
			pattern += g.pick("( ( (?:") + g.pattern(depth-1) + ")"
		case choice == 6 && depth > 0:
			pattern += g.pick("(?= (?! (?<= (?<!") + g.pattern(0) + ")"
			continue
		case choice == 7:
			pattern += g.pick(`| | | ^ $ \y \m \M \Y`)
			continue
		case choice == 8 && strings.Contains(pattern, ")"):
			pattern += g.pick(`\1 \1 \2`)
		default:
			pattern += g.pick(`a a a b b . [ab] [^a] \w é ,`)
		}
		pattern += g.pick("      * * + + ? *? +? ?? {2} {0,2} {1,2}? {1,1}? {1,1} {0} {2,}")
	}
	return pattern
}

// syntaxWords make patterns of which most are invalid, in every way.
const syntaxWords = `a b A 1 2 0 , - - [ [ ] ] [^ ( ) (? (?: (?# (?i) (?x) (?n) (?p) (?w) (?q) { } {1 * + ? | ^ $ . \ \ \ \d \W \x61 \u0062 \141 ` +
	`\c \B \Z \A [: :] [:alpha:] [:upper:] [:punct:] [. .] [= =] [[:<:]] ***= ***: # é ` + "\n \t"

func TestAgainstServer(t *testing.T) {
	const cases = 12000
	conn := pgtest.Start(t).Connect(t, "postgres")
	g := generator{rand.New(rand.NewPCG(1, 1))}
	var texts, patterns, list []string
	for i := range cases {
		text, pattern := g.text("a a a b b é ,", 7), g.pattern(2)
		if i%2 == 0 {
			text, pattern = g.text("a b A 1 - ] { \\ \n é", 6), g.text(syntaxWords, 6)
		}
		texts, patterns = append(texts, text), append(patterns, pattern)
		list = append(list, hex.EncodeToString([]byte(text+"~"+pattern)))
	}
	result, err := conn.Query(serverSpans + `; select spans(split_part(c, '~', 1), split_part(c, '~', 2))
		from string_to_table('` + strings.Join(list, " ") + `', ' ') h, convert_from(decode(h, 'hex'), 'UTF8') c`)
	if err != nil || len(result.Rows) != cases {
		t.Fatalf("%d rows, %v", len(result.Rows), err)
	}
	refused := 0
	for i, row := range result.Rows {
		if got := spansOf(texts[i], patterns[i]); got == string(sqlstate.FeatureNotSupported) {
			refused++
		} else if got != *row[0] {
			t.Errorf("%q ~ %q: got %s, want %s", texts[i], patterns[i], got, *row[0])
		}
	}
	if refused > cases/100 {
		t.Errorf("%d of %d patterns were refused", refused, cases)
	}
}

func TestLimits(t *testing.T) {
	for _, pattern := range []string{strings.Repeat("(", 50_000), "((a{255}){255}){255}", strings.Repeat("a", maxPatternBytes+1)} {
		if got := spansOf("a", pattern); got != string(sqlstate.FeatureNotSupported) {
			t.Errorf("%.30s: got %s", pattern, got)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add("ab,ab", `^(\w+?),\1(?<=b)$`)
	f.Add("\xff\x80é", `[^[:alpha:]]{2,}|(.)*`)
	f.Fuzz(func(t *testing.T, text, pattern string) {
		if got := spansOf(text, pattern); strings.Contains(got, "disagrees") {
			t.Error(got)
		}
	})
}
