package dictionary

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/textsearch/letters"
)

func TestStockFilesAreTheServers(t *testing.T) {
	stops, err := fs.Glob(stock, "stock/*.stop")
	if err != nil || len(stops) == 0 {
		t.Fatalf("found no stop words (%v)", err)
	}
	sorted := func(text []byte) []string { return slices.Sorted(strings.Lines(string(text))) }
	pgtest.Majors(t, pgtest.OldestMajor, pgtest.DefaultMajor, func(t *testing.T, major int) {
		folder := ServerFolder(pgtest.Program(t, major, "postgres"))
		d := Definition{Locale: &letters.Locale{Release: &version.Release{Major: major}}}
		for _, file := range append(slices.Clip(stops), "unaccent.rules") {
			name, extension, _ := strings.Cut(filepath.Base(file), ".")
			want, err := os.ReadFile(filepath.Join(folder, filepath.Base(file)))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := d.read(name, extension); err != nil || !slices.Equal(sorted(got), sorted(want)) {
				t.Errorf("%s differs from the installation's (%v)", file, err)
			}
		}
	})
}

func TestFilesOfAnInstallation(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "english.stop"), []byte("Cat and more\r\n\n dog\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	locale := &letters.Locale{Ctype: collation.C, Default: collation.C}
	open := func(stopFile string) *Dictionary {
		return New(Definition{Template: Simple, Options: "stopwords = '" + stopFile + "'", Locale: locale, Folder: folder})
	}
	for word, want := range map[string]Outcome{"cat": Stop, "and": Lexeme, "the": Lexeme, "dog": Lexeme} {
		if _, got, err := open("english").Lookup(nil, []byte(word)); got != want || err != nil {
			t.Errorf("%s: got %v (%v), want %v", word, got, err, want)
		}
	}
	for file, want := range map[string]sqlstate.Code{"jargon": sqlstate.FeatureNotSupported, "../english": sqlstate.InvalidParameterValue} {
		if _, _, err := open(file).Lookup(nil, []byte("cat")); !sqlstate.Is(err, want) {
			t.Errorf("%s: got %v, want %s", file, err, want)
		}
	}
}
