// Package regex matches PostgreSQL's advanced regular expressions.
//
// Go's regexp cannot stand in. PostgreSQL takes the longest or the shortest match as
// a whole, and only then divides it among the groups; it has back references and
// lookaround; and its classes and cases are those of a collation.
//
// A pattern becomes a tree of nodes. Any node can be run as a deterministic automaton,
// built as the text needs it, that reports where the node's matches end. Finding
// a match runs the root; finding the groups runs the nodes beneath it.
package regex

import (
	"bytes"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/memctx"
)

const (
	// maxPatternBytes and maxNesting bound the tree, and the recursion over it.
	maxPatternBytes = 100_000
	maxNesting      = 500
	// maxInstructions bounds all the programs of one pattern.
	maxInstructions = 500_000
	// maxStates of all its automata are kept, at about a kilobyte each.
	maxStates = 4096
	// maxOthers is how many steps on characters beyond ASCII one state keeps.
	maxOthers = 4096
	// One search may take baseSteps, and stepsPerByte for each byte of the text.
	baseSteps    = 1 << 28
	stepsPerByte = 64

	// These are about what each takes from the heap.
	nodeBytes, instructionBytes, stateBytes = 256, 24, 1200
)

var errTooComplex = sqlstate.Unsupported("a regular expression this complex").WithHint("Simplify it, or split it into several.")

// Options are the flags that a pattern starts with.
type Options struct {
	ignoreCase, expanded, literal bool
	// A newline may be closed to "." and "[^", and may count as an edge for "^" and "$".
	newlineStops, newlineAnchors bool
}

// Set applies one of PostgreSQL's option letters, and reports whether it is one.
func (o *Options) Set(letter rune) (known bool, err error) {
	switch letter {
	case 'c', 'i':
		o.ignoreCase = letter == 'i'
	case 'm', 'n', 'p', 's', 'w':
		o.newlineStops, o.newlineAnchors = letter != 's' && letter != 'w', letter != 's' && letter != 'p'
	case 't', 'x':
		o.expanded = letter == 'x'
	case 'q':
		o.literal = true
	case 'b', 'e':
		return true, sqlstate.Unsupported(`the regular expression option "%c"`, letter).WithHint("Write the pattern in the default syntax.")
	default:
		return false, nil
	}
	return true, nil
}

// Span is a part of the text, in bytes. Start is negative for a group that matched nothing.
type Span struct{ Start, End int }

var unset = Span{-1, -1}

// Regexp is a compiled pattern, and the text that it is searching. It belongs to one goroutine.
type Regexp struct {
	// pool has been charged held bytes for the tree and the automata.
	pool            *memctx.Pool
	held, treeBytes int
	charges         []memctx.Charge

	// search is root after any text.
	root, search *node
	// literal is in every match. It is empty if none is known, or if search never gets far.
	literal    []byte
	collation  *collation.Collation
	encoding   *encoding.Encoding
	ignoreCase bool
	usesWords  bool

	automata             []*automaton
	instructions, states int

	text  []byte
	spans []Span
	// behind has, for each lookbehind that has been tried on the text, where it matches.
	behind map[*node][]bool
	// Once err is set, nothing matches.
	steps int
	err   error
}

// Compile reads a pattern, of which it keeps no byte.
func Compile(pattern []byte, options Options, c *collation.Collation, e *encoding.Encoding) (*Regexp, error) {
	if len(pattern) > maxPatternBytes {
		return nil, errTooComplex
	}
	re := &Regexp{collation: c, encoding: e, text: pattern, treeBytes: nodeBytes * len(pattern), behind: map[*node][]bool{}}
	p := parser{Options: options, collation: c}
	for at := 0; at < len(pattern); {
		var char rune
		char, at = re.charAt(at)
		p.rest = append(p.rest, char)
	}
	re.root = p.pattern()
	if p.err != nil {
		return nil, p.err
	}
	re.search, re.text = afterAnything(re.root), nil
	if re.search != re.root {
		re.literal = requiredLiteral(re.root)
	}
	re.ignoreCase, re.usesWords, re.spans = p.ignoreCase, p.usesWords, make([]Span, len(p.closed)+1)
	re.automatonOf(re.search)
	return re, re.err
}

// ChargeTo has a pool count the compiled pattern, and whatever searching adds to it.
func (re *Regexp) ChargeTo(pool *memctx.Pool) error {
	re.pool, re.err = pool, nil
	re.account()
	return re.err
}

// account charges for the most that the pattern has taken so far, a little ahead.
func (re *Regexp) account() {
	const free = 2 << 10
	size := re.treeBytes + re.instructions*instructionBytes + re.states*stateBytes
	if size <= re.held+free || re.pool == nil {
		return
	}
	charge, err := re.pool.Hold(size + size/2 - re.held)
	if err != nil {
		re.fail(err)
		return
	}
	re.held, re.charges = size+size/2, append(re.charges, charge)
}

// Use sets the text that Matches and Find search.
func (re *Regexp) Use(text []byte) {
	re.text = text
	if len(re.behind) > 0 {
		clear(re.behind)
	}
}

// Matches reports whether the text has a match.
func (re *Regexp) Matches() (bool, error) {
	if re.root.refers {
		spans, err := re.Find(0, false)
		return spans != nil, err
	}
	return re.firstEnd(0) >= 0 && re.err == nil, re.err
}

// firstEnd begins a search, and returns where the match that ends first does so, or -1.
func (re *Regexp) firstEnd(from int) int {
	re.steps, re.err = baseSteps+stepsPerByte*len(re.text), nil
	if !bytes.Contains(re.text[min(from, len(re.text)):], re.literal) {
		return -1
	}
	return re.end(re.search, from, Span{from, len(re.text)}, true)
}

// Find returns the first match that starts at or after an offset, or nil. If groups is set,
// theirs follow the span of the whole. The result lives until the next call.
func (re *Regexp) Find(from int, groups bool) ([]Span, error) {
	last := re.firstEnd(from)
	if last >= 0 && re.root.refers {
		last = len(re.text) // What the automaton saw may be no match at all.
	}
	for start := from; start <= last && re.err == nil; {
		for end := range re.ends(re.root, Span{start, len(re.text)}, re.root.prefers == shorter) {
			for i := range re.spans {
				re.spans[i] = unset
			}
			re.spans[0] = Span{start, end}
			if !groups && !re.root.refers || re.divide(re.root, re.spans[0]) {
				return re.spans, re.err
			}
		}
		if start == len(re.text) {
			break
		}
		_, start = re.charAt(start)
	}
	return nil, re.err
}

// charAt returns a character as collation.Has takes it, and where it ends.
func (re *Regexp) charAt(at int) (char rune, end int) {
	if lead := re.text[at]; lead < utf8.RuneSelf {
		return rune(lead), at + 1
	}
	end = re.encoding.Next(re.text, at)
	if re.encoding.IsUTF8() {
		char, _ = utf8.DecodeRune(re.text[at:end])
		return char, end
	}
	for _, b := range re.text[at:end] {
		char = char<<8 | rune(b)
	}
	// EUC_TW's longest characters stay the highest without their top bit.
	return char & maxChar, end
}

func (re *Regexp) fail(err error) {
	if re.err == nil {
		re.err = err
	}
}

func (re *Regexp) spend(steps int) {
	re.steps -= steps
	if re.steps < 0 {
		re.fail(errTooComplex)
	}
}
