// Package stem has the Snowball stemmers as PostgreSQL's releases have them.
//
// Most come from the Snowball project's generated Go code, which is older than any of those releases.
// Where an algorithm has changed a little since, a wrapper makes up for it. Those that changed more are
// written here from their descriptions at snowballstem.org.
package stem

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/porter"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"

	"github.com/pgsift/pgsift/internal/format/version"
)

// Stemmer takes a word in UTF-8 and in lower case. It is safe for many goroutines.
type Stemmer func(word string) string

var unchanged = map[string]func(*snowballstem.Env) bool{
	"arabic": arabic.Stem, "dutch": dutch.Stem, "english": english.Stem, "hungarian": hungarian.Stem, "irish": irish.Stem,
	"italian": italian.Stem, "norwegian": norwegian.Stem, "porter": porter.Stem, "portuguese": portuguese.Stem,
	"romanian": romanian.Stem, "spanish": spanish.Stem, "tamil": tamil.Stem, "turkish": turkish.Stem,
}

// For returns a language's stemmer, or nil.
func For(language string, release *version.Release) Stemmer {
	revised := release.Has(version.RevisedStemmers)
	switch {
	case !release.Has(version.Snowball2Stemmers) && slices.Contains([]string{"danish", "finnish", "french", "hungarian"}, language):
		return nil
	case !release.Has(version.Snowball2Stemmers) && language == "russian":
		return func(word string) string { return run(russian.Stem, word) }
	case language == "danish":
		return stemDanish
	case language == "finnish":
		return stemFinnish
	case language == "french" && revised:
		return func(word string) string { return stemFrench(withoutElision(word)) }
	case language == "french":
		return stemFrench
	case language == "german":
		return func(word string) string { return stemGerman(word, revised) }
	case language == "russian":
		return func(word string) string { return run(russian.Stem, strings.ReplaceAll(word, "ё", "е")) }
	case language == "swedish":
		return func(word string) string { return stemSwedish(word, revised) }
	case language == "english" && revised:
		return stemRevisedEnglish
	case language == "italian" && revised:
		return stemRevisedItalian
	case language == "romanian" && revised:
		return stemRevisedRomanian
	case language == "turkish" && revised:
		return stemRevisedTurkish
	case unchanged[language] != nil:
		algorithm := unchanged[language]
		return func(word string) string { return run(algorithm, word) }
	}
	return nil
}

func run(algorithm func(*snowballstem.Env) bool, word string) string {
	env := snowballstem.NewEnv(word)
	algorithm(env)
	return env.Current()
}

// stemDanish undoubles only consonants, where the generated code undoubles all but vowels.
func stemDanish(word string) string {
	stem := run(danish.Stem, word)
	last, size := utf8.DecodeLastRuneInString(stem)
	if !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzæåø", last) && strings.HasPrefix(word, stem+stem[len(stem)-size:]) {
		return word[:len(stem)+size]
	}
	return stem
}

// stemRevisedEnglish keeps the double letter of add, ebb, err and off before -ed and -ing.
func stemRevisedEnglish(word string) string {
	stem := run(english.Stem, word)
	if len(stem) != 2 || !strings.ContainsAny(stem[:1], "aeo") || !strings.ContainsAny(stem[1:], "bdfgmnprt") {
		return stem
	}
	doubled := stem + stem[1:]
	rest, found := strings.CutPrefix(strings.TrimPrefix(word, "'"), doubled)
	if found && (strings.HasPrefix(rest, "ed") || strings.HasPrefix(rest, "ing")) {
		return doubled
	}
	return stem
}

// stemRevisedItalian keeps the sofa apart from the diva.
func stemRevisedItalian(word string) string {
	if word == "divano" {
		return "divan"
	}
	return run(italian.Stem, word)
}

var (
	toCedillas = strings.NewReplacer("ș", "ş", "ț", "ţ")
	toCommas   = strings.NewReplacer("ş", "ș", "ţ", "ț")
)

// stemRevisedRomanian takes s and t with a comma or a cedilla below, and gives them with a comma.
func stemRevisedRomanian(word string) string {
	return toCommas.Replace(run(romanian.Stem, toCedillas.Replace(word)))
}

// stemRevisedTurkish drops what an apostrophe joins to a name.
func stemRevisedTurkish(word string) string {
	name, _, _ := strings.Cut(word, "'")
	return run(turkish.Stem, name)
}
