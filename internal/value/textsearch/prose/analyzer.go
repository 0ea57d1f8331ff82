// Package prose turns documents and questions into tsvectors, tsqueries and headlines, by a text search configuration.
package prose

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/textsearch"
	"github.com/pgsift/pgsift/internal/value/textsearch/dictionary"
	"github.com/pgsift/pgsift/internal/value/textsearch/letters"
	"github.com/pgsift/pgsift/internal/value/textsearch/token"
)

// Config is a configuration that has the default parser. It is immutable, and safe for many goroutines.
type Config struct {
	Locale *letters.Locale
	// Dictionaries has those that are asked in turn about each kind of token.
	Dictionaries [token.LastKind + 1][]*dictionary.Dictionary
}

// Analyzer applies a configuration. It keeps its memory between calls, and belongs to one goroutine.
type Analyzer struct {
	config *Config
	parser token.Parser

	// known remembers the dictionaries' answers, which cost far more than the parser does.
	known      [token.LastKind + 1]map[string]answer
	knownBytes int

	vector textsearch.VectorBuilder
	// place is that of the document's last word so far.
	place    int
	headline headline
}

// answer is what a kind's dictionaries make of a word. It is never Filtered.
type answer struct {
	lexeme  []byte
	outcome dictionary.Outcome
}

// mostKnownBytes bounds the answers that are remembered, each counted with answerOverhead.
const (
	mostKnownBytes = 4 << 20
	answerOverhead = 96
)

// NewAnalyzer returns an analyzer.
func NewAnalyzer(config *Config) *Analyzer {
	return &Analyzer{config: config, parser: token.Parser{Locale: config.Locale}}
}

func (a *Analyzer) lookUp(t token.Token) (answer, error) {
	chain := a.config.Dictionaries[t.Kind]
	if len(chain) == 0 {
		return answer{}, nil
	}
	if found, isKnown := a.known[t.Kind][string(t.Text)]; isKnown {
		return found, nil
	}
	found, err := ask(chain, t.Text)
	if err != nil {
		return found, err
	}
	a.knownBytes += answerOverhead + len(t.Text) + cap(found.lexeme)
	if a.knownBytes > mostKnownBytes {
		a.known, a.knownBytes = [len(a.known)]map[string]answer{}, 0
	}
	if a.known[t.Kind] == nil {
		a.known[t.Kind] = map[string]answer{}
	}
	a.known[t.Kind][string(t.Text)] = found
	return found, nil
}

func ask(chain []*dictionary.Dictionary, word []byte) (answer, error) {
	for _, d := range chain {
		text, outcome, err := d.Lookup(nil, word)
		switch {
		case err != nil:
			return answer{}, err
		case outcome == dictionary.Filtered:
			word = text
		case outcome != dictionary.Unknown:
			return answer{text, outcome}, nil
		}
	}
	return answer{}, nil
}

// each visits the tokens that are not too long, once a.place has counted those that a dictionary knows.
func (a *Analyzer) each(text []byte, visit func(token.Token, answer)) error {
	if err := a.parser.Start(text); err != nil {
		return err
	}
	for {
		t, more := a.parser.Next()
		if !more {
			return nil
		}
		if len(t.Text) > textsearch.MaxWord {
			continue
		}
		found, err := a.lookUp(t)
		if err != nil {
			return err
		}
		if found.outcome != dictionary.Unknown {
			a.place++
		}
		visit(t, found)
	}
}

func (found answer) isLexeme() bool { return found.outcome >= dictionary.Lexeme }

// StartVector begins a document.
func (a *Analyzer) StartVector() {
	a.vector.Reset()
	a.place = 0
}

// AddText adds a piece of the document. No phrase reaches from one piece into the next.
func (a *Analyzer) AddText(text []byte) error {
	added := false
	err := a.each(text, func(_ token.Token, found answer) {
		if found.isLexeme() {
			a.vector.Add(found.lexeme, a.place)
			added = true
		}
	})
	if added {
		a.place++
	}
	return err
}

// AppendVector appends the document's tsvector.
func (a *Analyzer) AppendVector(dst []byte) ([]byte, error) { return a.vector.AppendStored(dst) }

// Syntax is how a question is read.
type Syntax uint8

// The syntaxes of to_tsquery, plainto_tsquery, phraseto_tsquery and websearch_to_tsquery.
const (
	Operators Syntax = iota
	AllWords
	Phrase
	Web
)

// AppendQuery appends the tsquery for a question.
func (a *Analyzer) AppendQuery(dst, text []byte, syntax Syntax) (_ []byte, err error) {
	asPhrase := func(words []byte, marks textsearch.Marks) (*textsearch.Tree, error) {
		return a.joined(words, marks, textsearch.Next)
	}
	asOperand, asWebOperand := asPhrase, asPhrase
	if !a.config.Locale.Release.Has(version.PhrasesFromCompounds) {
		asOperand = func(words []byte, marks textsearch.Marks) (*textsearch.Tree, error) {
			return a.joined(words, marks, textsearch.And)
		}
		asWebOperand = a.singleWord
	}
	var tree *textsearch.Tree
	switch syntax {
	case Operators:
		tree, err = textsearch.ParseTree(string(text), asOperand)
	case AllWords:
		tree, err = a.joined(text, textsearch.Marks{}, textsearch.And)
	case Phrase:
		tree, err = asPhrase(text, textsearch.Marks{})
	case Web:
		tree, err = textsearch.WebSyntax{Normalize: asWebOperand, ContinuesWord: a.continuesWord, IsSpace: a.isQuerySpace}.Parse(string(text))
	}
	if err != nil {
		return dst, err
	}
	return tree.AppendStored(dst)
}

// singleWord is joined for the releases whose websearch_to_tsquery has rules of its own for more.
func (a *Analyzer) singleWord(text []byte, marks textsearch.Marks) (*textsearch.Tree, error) {
	tree, err := a.joined(text, marks, textsearch.Next)
	if err == nil && a.place > 1 {
		return nil, sqlstate.Unsupported("websearch_to_tsquery of a phrase or a compound word, as PostgreSQL %d does it,", a.config.Locale.Release.Major).
			WithHint("Write it with to_tsquery.")
	}
	return tree, err
}

func (a *Analyzer) continuesWord(text string) (bool, error) {
	const longestCharacter = 4
	char, _ := a.config.Locale.Char([]byte(text[:min(len(text), longestCharacter)]))
	return a.config.Locale.IsAlphanumeric(char)
}

func (a *Analyzer) isQuerySpace(r rune) (bool, error) {
	locale := a.config.Locale
	if locale.Release.Has(version.ASCIISearchSpaces) || !locale.Encoding.IsUTF8() {
		return false, nil
	}
	return locale.IsSpace(r)
}

// joined returns the lexemes of a text, with the stop words between them, or else one stop word.
func (a *Analyzer) joined(text []byte, marks textsearch.Marks, join func(left, right *textsearch.Tree) *textsearch.Tree) (*textsearch.Tree, error) {
	var tree *textsearch.Tree
	a.place = 0
	last := 0
	err := a.each(text, func(_ token.Token, found answer) {
		if !found.isLexeme() || a.place > textsearch.MaxPlace {
			return
		}
		for ; tree != nil && last+1 < a.place; last++ {
			tree = join(tree, textsearch.StopWord())
		}
		own := marks
		if found.outcome == dictionary.Prefix {
			own = marks.AsPrefix()
		}
		tree, last = join(tree, textsearch.Operand(found.lexeme, own)), a.place
	})
	switch {
	case err == nil && a.place > textsearch.MaxPlace:
		return nil, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "a phrase in a tsquery may have at most %d words", textsearch.MaxPlace)
	case tree == nil:
		return textsearch.StopWord(), err
	}
	return tree, err
}
