// Package dictionary has text search's dictionaries: simple, synonym, Snowball and unaccent.
// Their files are not in a cluster, so it has copies of those that come with PostgreSQL.
package dictionary

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/textsearch/letters"
	"github.com/pgsift/pgsift/internal/value/textsearch/stem"
)

// Template is the code of a dictionary.
type Template uint8

// The templates. Others, such as Ispell and the thesaurus, are refused.
const (
	Other Template = iota
	Simple
	Synonym
	Snowball
	Unaccent
)

// Definition is a row of pg_ts_dict, and its surroundings.
type Definition struct {
	Name, TemplateName string
	Template           Template
	Options            string
	Locale             *letters.Locale
	// Folder is the server's tsearch_data, or "" if this host lacks it.
	Folder string
}

// Outcome is what a dictionary makes of a word.
type Outcome uint8

// The outcomes. The last three come with a text.
const (
	Unknown  Outcome = iota // the next dictionary is asked
	Stop                    // it takes up a place, but is not indexed
	Filtered                // the next dictionary is asked about the text
	Lexeme
	Prefix // a lexeme, which in a query matches all that start with it
)

// Dictionary is immutable, and safe for many goroutines.
type Dictionary struct {
	// Lookup appends the outcome's text to dst.
	Lookup func(dst, word []byte) ([]byte, Outcome, error)
}

// New loads a dictionary. If it cannot, every Lookup says why.
func New(d Definition) *Dictionary {
	loaded, err := d.load()
	if err != nil {
		return &Dictionary{func(dst, _ []byte) ([]byte, Outcome, error) { return dst, Unknown, err }}
	}
	return loaded
}

func (d *Definition) load() (*Dictionary, error) {
	list, err := ParseOptions(d.Options)
	if err != nil {
		return nil, err
	}
	options := map[string]string{}
	for _, option := range list {
		options[option.Name] = option.Value
	}
	isOn := func(name string) bool {
		return slices.Contains([]string{"true", "on", "1"}, strings.ToLower(options[name]))
	}
	switch d.Template {
	case Simple:
		return d.simple(options["stopwords"], options["accept"] == "" || isOn("accept"))
	case Snowball:
		return d.snowball(strings.ToLower(options["language"]), options["stopwords"])
	case Synonym:
		return d.synonyms(options["synonyms"], isOn("casesensitive"))
	case Unaccent:
		return d.unaccent(options["rules"])
	}
	return nil, sqlstate.Unsupported("the text search dictionary %q, whose template is %s,", d.Name, d.TemplateName)
}

// lines returns the words of each line of a file, in the database's encoding and, if asked, in lower case.
func (d *Definition) lines(name, extension string, lower bool) (all [][]string, _ error) {
	text, err := d.read(name, extension)
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(text) {
		hasCapitals := bytes.ContainsFunc(line, unicode.IsUpper)
		if line, err = d.Locale.Encoding.FromUTF8(nil, line); err == nil && lower && hasCapitals {
			line, err = d.Locale.AppendLower(nil, line)
		}
		if err != nil {
			return nil, err
		}
		if extension != "stop" || !strings.Contains(spaces, string(line[:1])) {
			all = append(all, strings.FieldsFunc(string(line), func(r rune) bool { return strings.ContainsRune(spaces, r) }))
		}
	}
	return all, nil
}

func (d *Definition) simple(stopFile string, accepts bool) (*Dictionary, error) {
	stopWords := map[string]bool{"": true}
	if stopFile != "" {
		lines, err := d.lines(stopFile, "stop", true)
		if err != nil {
			return nil, err
		}
		for _, words := range lines {
			stopWords[words[0]] = true
		}
	}
	return &Dictionary{func(dst, word []byte) ([]byte, Outcome, error) {
		lowered, err := d.Locale.AppendLower(dst, word)
		switch {
		case err != nil:
			return dst, Unknown, err
		case stopWords[string(lowered[len(dst):])]:
			return dst, Stop, nil
		case !accepts:
			return dst, Unknown, nil
		}
		return lowered, Lexeme, nil
	}}, nil
}

func (d *Definition) snowball(language, stopFile string) (*Dictionary, error) {
	// A longer word is no word of any language, and is only lowered.
	const longestStemmed = 1000
	stemmer, codec := stem.For(language, d.Locale.Release), d.Locale.Encoding
	if stemmer == nil {
		return nil, sqlstate.Unsupported("the Snowball stemmer for %s, which the dictionary %q needs,", language, d.Name)
	}
	simple, err := d.simple(stopFile, true)
	if err != nil {
		return nil, err
	}
	return &Dictionary{func(dst, word []byte) ([]byte, Outcome, error) {
		lowered, outcome, err := simple.Lookup(dst, word)
		if outcome != Lexeme || len(word) > longestStemmed {
			return lowered, outcome, err
		}
		text, err := codec.ToUTF8(nil, lowered[len(dst):])
		if err != nil || !utf8.Valid(text) || codec == encoding.SQLASCII && encoding.ASCIIPrefix(text) < len(text) {
			return dst, Unknown, sqlstate.Unsupported("stemming a word in %s that has no equivalent in Unicode", codec.Name())
		}
		stemmed := stemmer(string(text))
		if stemmed == "" {
			return lowered, Lexeme, nil
		}
		dst, err = codec.FromUTF8(dst, []byte(stemmed))
		return dst, Lexeme, err
	}}, nil
}

func (d *Definition) synonyms(file string, caseSensitive bool) (*Dictionary, error) {
	lines, err := d.lines(file, "syn", !caseSensitive)
	if err != nil {
		return nil, err
	}
	synonyms, ambiguous := map[string]string{}, map[string]bool{}
	for _, words := range lines {
		if len(words) < 2 {
			continue
		}
		if earlier, found := synonyms[words[0]]; found && earlier != words[1] {
			ambiguous[words[0]] = true
		}
		synonyms[words[0]] = words[1]
	}
	return &Dictionary{func(dst, word []byte) (_ []byte, _ Outcome, err error) {
		if !caseSensitive {
			if word, err = d.Locale.AppendLower(nil, word); err != nil {
				return dst, Unknown, err
			}
		}
		synonym, found := synonyms[string(word)]
		synonym, isPrefix := strings.CutSuffix(synonym, "*")
		switch {
		case !found:
			return dst, Unknown, nil
		case ambiguous[string(word)]:
			return dst, Unknown, sqlstate.Unsupported("the word %q, for which %s.syn has several synonyms,", word, file)
		case isPrefix:
			return append(dst, synonym...), Prefix, nil
		}
		return append(dst, synonym...), Lexeme, nil
	}}, nil
}
