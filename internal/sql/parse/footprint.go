package parse

import (
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	// maxLength is the longest text, in bytes, that Parse takes.
	maxLength = 16 << 20
	// maxTokens is the most tokens that it takes: a list of a million values, and half as much again.
	maxTokens = 3_000_000

	// The grammar's tree is copied three times on its way to Go. These are measured, and rounded up.
	bytesPerToken = 150
	bytesPerNode  = 600
	bytesPerByte  = 10
)

var (
	errTooLong = sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "the statement is longer than %d MB", maxLength>>20).
			WithHint("Split it into several.")
	errTooManyTokens = sqlstate.Errorf(sqlstate.StatementTooComplex, "the statement has more than %d tokens", maxTokens).
				WithHint("Split it into several, or give a long list as one array.")
)

// Footprint returns about the most memory that parsing a text takes. It refuses one that is
// too large to parse at all, and takes no memory and little time for that.
func Footprint(sql string) (bytes int, err error) {
	if len(sql) > maxLength {
		return 0, errTooLong
	}
	tokens, separators := countTokens(sql)
	if tokens > maxTokens {
		return 0, errTooManyTokens
	}
	return tokens*bytesPerToken + (tokens-separators)*bytesPerNode + len(sql)*bytesPerByte, nil
}

// tokenCounter follows only as much of the lexical rules as tells what is quoted. It never counts too few.
type tokenCounter struct {
	sql    string
	tokens int
	// operatorsEnd is where the latest run of operator characters ends.
	operatorsEnd int
}

// countTokens also returns how many of the tokens make no node of the tree.
func countTokens(sql string) (tokens, separators int) {
	c := tokenCounter{sql: sql}
	for at := 0; at < len(sql) && c.tokens <= maxTokens; {
		if isSpace(sql[at]) {
			at++
			continue
		}
		if sql[at] == ',' || sql[at] == ')' || sql[at] == '.' {
			separators++
		}
		c.tokens++
		at = c.skipToken(at)
	}
	return c.tokens, separators
}

// skipToken returns the end of the token that starts at an offset, or of a first part of it.
func (c *tokenCounter) skipToken(at int) int {
	rest := c.sql[at:]
	switch first := rest[0]; {
	case strings.HasPrefix(rest, "--"):
		return at + prefixLength(rest, func(b byte) bool { return b != '\n' && b != '\r' })
	case strings.HasPrefix(rest, "/*"):
		return c.skipComment(at)
	case first == '\'' || first == '"':
		return at + 1 + lengthThrough(rest[1:], rest[:1])
	case strings.HasPrefix(rest, "e'") || strings.HasPrefix(rest, "E'"):
		return c.skipEscapeString(at + 2)
	case first == '$':
		tag := rest[:1+prefixLength(rest[1:], func(b byte) bool { return isLetter(b) || isDigit(b) })]
		if !strings.HasPrefix(rest[len(tag):], "$") || len(tag) > 1 && isDigit(tag[1]) {
			return at + 1
		}
		return at + len(tag) + 1 + lengthThrough(rest[len(tag)+1:], rest[:len(tag)+1])
	case isLetter(first):
		return at + prefixLength(rest, func(b byte) bool { return isLetter(b) || isDigit(b) || b == '$' })
	case isDigit(first):
		return at + prefixLength(rest, isDigit)
	}
	c.countRescan(at)
	return at + 1
}

// countRescan makes up for the scanner, which reads to the end of a run of operator characters from each token in it.
func (c *tokenCounter) countRescan(at int) {
	const bytesLikeAToken = 64
	if at >= c.operatorsEnd {
		c.operatorsEnd = at + prefixLength(c.sql[at:], func(b byte) bool { return strings.IndexByte("~!@#^&|`?+-*/%<>=", b) >= 0 })
	}
	c.tokens += (c.operatorsEnd - at) / bytesLikeAToken
}

func (c *tokenCounter) skipComment(at int) int {
	for depth := 0; at < len(c.sql) && c.tokens <= maxTokens; {
		switch rest := c.sql[at:]; {
		case strings.HasPrefix(rest, "/*"):
			c.countRescan(at)
			at, depth = at+2, depth+1
		case strings.HasPrefix(rest, "*/") && depth == 1:
			return at + 2
		case strings.HasPrefix(rest, "*/"):
			at, depth = at+2, depth-1
		default:
			at++
		}
	}
	return at
}

// skipEscapeString starts within the quotes. A doubled quote, or another on a later line, goes on with the string.
func (c *tokenCounter) skipEscapeString(at int) int {
	for ; at < len(c.sql); at++ {
		switch c.sql[at] {
		case '\\':
			at++
		case '\'':
			gap := continuationGap(c.sql[at+1:])
			if gap < 0 {
				return at + 1
			}
			at += 1 + gap
		}
	}
	return at
}

// continuationGap returns how much text lies before the quote that goes on with a string, or -1 if none does.
func continuationGap(text string) int {
	gap := 0
	for {
		gap += prefixLength(text[gap:], isSpace)
		if !strings.HasPrefix(text[gap:], "--") {
			break
		}
		gap += prefixLength(text[gap:], func(b byte) bool { return b != '\n' && b != '\r' })
	}
	if !strings.HasPrefix(text[gap:], "'") || gap > 0 && !strings.ContainsAny(text[:gap], "\r\n") {
		return -1
	}
	return gap
}

func prefixLength(text string, belongs func(byte) bool) (length int) {
	for length < len(text) && belongs(text[length]) {
		length++
	}
	return length
}

// lengthThrough returns where the first closer in a text ends, or else the text does.
func lengthThrough(text, closer string) int {
	_, after, _ := strings.Cut(text, closer)
	return len(text) - len(after)
}

func isSpace(b byte) bool { return b == ' ' || '\t' <= b && b <= '\r' }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' || b == '_' || b >= 0x80 }
