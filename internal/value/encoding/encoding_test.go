package encoding

import (
	"bytes"
	"encoding/hex"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
)

var update = flag.Bool("update", false, "correct the files in tables from the server's conversions")

// converted gives a conversion's result in hex, or its SQLSTATE and message.
const converted = `create function converted(source bytea, a name, b name) returns text language plpgsql as $$
	begin return encode(convert(source, a, b), 'hex');
	exception when others then return sqlstate || ' ' || sqlerrm; end $$`

func outcome(result []byte, err error) string {
	if err != nil {
		return string(sqlstate.From(err).Code) + " " + err.Error()
	}
	return hex.EncodeToString(result)
}

func serverOutcomes(t *testing.T, conn *pgtest.Conn, sources []string, from, to string) []string {
	t.Helper()
	var list []byte
	for _, source := range sources {
		list = append(hex.AppendEncode(list, []byte(source)), ' ')
	}
	result, err := conn.Query(fmt.Sprintf("select converted(decode(h, 'hex'), '%s', '%s') from string_to_table('%s', ' ') h",
		from, to, bytes.TrimSpace(list)))
	if err != nil || len(result.Rows) != len(sources) {
		t.Fatalf("%d rows, %v", len(result.Rows), err)
	}
	outcomes := make([]string, len(sources))
	for i, row := range result.Rows {
		outcomes[i] = *row[0]
	}
	return outcomes
}

// codesOf returns, in order, every character beyond ASCII, and ill-formed ones around them.
func codesOf(e *Encoding) (codes []string) {
	prefixes := []string{""}
	switch {
	case e.shape == planeShape:
		for plane := byte(0xA1); plane <= 0xA7; plane++ {
			prefixes = append(prefixes, string([]byte{singleShift2, plane}))
		}
		codes = []string{"\x8e\xa8\xa1\xa1", "\x8e\xaf\xa1\xa1", "\x8f\xa1\xa1"}
	case strings.HasPrefix(e.name, "EUC_J"):
		prefixes = append(prefixes, "\x8f")
	}
	for b := utf8.RuneSelf; b <= 0xFF; b++ {
		codes = append(codes, string([]byte{byte(b)}))
		for _, prefix := range prefixes {
			for last := 0xA0; e.maxLength > 1 && (b > 0xA0 || b == singleShift2) && last <= 0xFF; last++ {
				codes = append(codes, prefix+string([]byte{byte(b), byte(last)}))
			}
		}
	}
	slices.Sort(codes)
	return codes
}

// textsOf returns what the table has, and a sample of the rest or all of it.
func textsOf(t *table) []string {
	texts, step := slices.Collect(maps.Keys(t.toCode)), rune(251)
	if *update {
		step = 1
	}
	for r := rune(utf8.RuneSelf); r < 0x30000 && (r < 0x2600 || len(t.fromCode) > 0); r += step {
		texts = append(texts, string(r))
	}
	slices.Sort(texts)
	return slices.Compact(append(texts, "\xc3", "\xe2\x82a", "\xff", "a\xf0\x9f\x98"))
}

func TestEveryCharacterAgainstServer(t *testing.T) {
	conn := pgtest.Start(t).Connect(t, "postgres")
	if _, err := conn.Query(converted); err != nil {
		t.Fatal(err)
	}
	for _, e := range servers {
		if e.IsIdentity() {
			continue
		}
		t.Run(e.name, func(t *testing.T) {
			corrections := ""
			codes, next := codesOf(e), ""
			for i, want := range serverOutcomes(t, conn, codes, e.name, "UTF8") {
				if got := outcome(e.ToUTF8(nil, []byte(codes[i]))); got != want {
					corrections, next = correctDecoding(t, corrections, next, codes[i], got, want)
				}
			}
			if corrections == "" {
				texts := textsOf(e.table())
				for i, want := range serverOutcomes(t, conn, texts, "UTF8", e.name) {
					if got := outcome(e.FromUTF8(nil, []byte(texts[i]))); got != want {
						if strings.Contains(want, " ") {
							want = "-"
						}
						corrections += fmt.Sprintf("encode %s %q\n", want, texts[i])
					}
				}
			}
			applyCorrections(t, "tables/"+e.name+".txt", corrections)
		})
	}
}

// correctDecoding adds a line, or lengthens the last if code is the one that continues it.
func correctDecoding(t *testing.T, lines, continuing, code, got, want string) (_, next string) {
	t.Helper()
	text, err := hex.DecodeString(want)
	if err != nil {
		text = []byte("\uFFFD")
		if strings.Contains(got, " ") {
			t.Fatalf("%x: got %s, want %s", code, got, want)
		}
	}
	following, last := []byte(code), len(code)-1
	following[last]++
	switch {
	case utf8.RuneCount(text) > 1:
		return lines + fmt.Sprintf("pair %x %q\n", code, text), ""
	case len(code) == len(continuing) && code[:last] == continuing[:last] && (last > 0 || code == continuing):
		text = append(bytes.Repeat([]byte("\uFFFD"), int(code[last]-continuing[last])), text...)
		return strings.TrimSuffix(lines, "\"\n") + fmt.Sprintf("%q\n", text)[1:], string(following)
	}
	return lines + fmt.Sprintf("run %x %q\n", code, text), string(following)
}

func applyCorrections(t *testing.T, path, lines string) {
	t.Helper()
	if lines == "" {
		return
	}
	t.Errorf("%s needs these lines; run with -update until none is missing:\n%.200s", path, lines)
	if *update {
		old, _ := os.ReadFile(path) // There may be none yet.
		if err := os.WriteFile(path, append(old, lines...), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestErrorsBecomeUTF8(t *testing.T) {
	latin1, _ := ByNumber(NumberOf("ISO-8859-1"))
	err := latin1.Error(sqlstate.Errorf(sqlstate.UndefinedTable, "no %q, no %s", "caf\xe9", "th\xe9").WithHint("See /données."))
	if got := sqlstate.From(err); got.Message != `no "café", no thé` || got.Hint != "See /données." {
		t.Errorf("got %+v", got)
	}
}

func FuzzConversion(f *testing.F) {
	f.Add(uint8(1), []byte("a\xa4\xa2\x8f\xb0\xa1\x8e"))
	f.Add(uint8(4), []byte("\x8e\xa2\xa1\xa1"))
	f.Add(uint8(24), []byte("\x81\xe9"))
	f.Fuzz(func(t *testing.T, number uint8, text []byte) {
		e, _ := ByNumber(int(number))
		if result, err := e.ToUTF8(nil, text); err == nil && !e.IsIdentity() && !utf8.Valid(result) {
			t.Errorf("%x became %x", text, result)
		}
		if result, err := e.FromUTF8(nil, text); err == nil && !e.IsIdentity() && e.Length(result) > utf8.RuneCount(text) {
			t.Errorf("%x became %x", text, result)
		}
		if clipped := e.Clip(text, 3); len(clipped) > 3 {
			t.Errorf("%x was clipped to %x", text, clipped)
		}
	})
}
