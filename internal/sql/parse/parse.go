// Package parse turns SQL text into syntax trees, with PostgreSQL's own grammar.
package parse

import (
	"errors"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/pganalyze/pg_query_go/v6/parser"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

var errNotText = sqlstate.Errorf(sqlstate.CharacterNotInRepertoire, "the statement is not UTF-8 text, or has a zero byte").WithHint("Save it as UTF-8.")

// Parse returns the statements of a text. Their locations are byte offsets in it.
func Parse(sql string) ([]*pg.Node, error) {
	if !utf8.ValidString(sql) || strings.ContainsRune(sql, 0) {
		return nil, errNotText
	}
	// A level takes at least a byte, so short texts need no look at their tokens.
	if len(sql) > MaxDepth {
		tokens, err := Scan(sql)
		if err != nil {
			return nil, err
		}
		if depthBound(tokens) > MaxDepth {
			return nil, errTooDeep
		}
	}
	tree, err := pg.Parse(sql)
	if err != nil {
		return nil, syntaxError(sql, err)
	}
	statements := make([]*pg.Node, len(tree.GetStmts()))
	for i, raw := range tree.GetStmts() {
		statements[i] = raw.GetStmt()
	}
	return statements, nil
}

func syntaxError(sql string, err error) error {
	failure, fromGrammar := errors.AsType[*parser.Error](err)
	if !fromGrammar {
		// The tree was made, but could not be passed on to Go.
		if strings.Contains(err.Error(), "recursion") {
			return errTooDeep
		}
		return sqlstate.Errorf(sqlstate.CharacterNotInRepertoire, "the statement cannot be read: %v", err)
	}
	result := sqlstate.Errorf(sqlstate.SyntaxError, "%s", failure.Message)
	// The grammar's errors come without their codes.
	if strings.HasPrefix(failure.Message, "invalid byte sequence") {
		result.Code = sqlstate.CharacterNotInRepertoire
	}
	// The grammar counts characters, and the position is in bytes.
	if failure.Cursorpos > 0 {
		rest := sql
		for range failure.Cursorpos - 1 {
			_, size := utf8.DecodeRuneInString(rest)
			rest = rest[size:]
		}
		result.Position = len(sql) - len(rest) + 1
	}
	return result
}

// Scan returns the tokens of a text, comments included.
func Scan(sql string) ([]*pg.ScanToken, error) {
	if !utf8.ValidString(sql) || strings.ContainsRune(sql, 0) {
		return nil, errNotText
	}
	if _, err := Footprint(sql); err != nil {
		return nil, err
	}
	scanned, err := pg.Scan(sql)
	if err != nil {
		return nil, syntaxError(sql, err)
	}
	return scanned.GetTokens(), nil
}
