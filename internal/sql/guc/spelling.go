package guc

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// spellingDoubts has the errors for the cluster's settings that would have a statement read otherwise than pgsift's grammar does.
type spellingDoubts struct{ conformingStrings, nullEquals error }

// CheckSpelling refuses a text whose meaning depends on a setting that is not followed.
func (s *Settings) CheckSpelling(sql string) error {
	if s.spelling == (spellingDoubts{}) {
		return nil
	}
	scanned, _ := pg.Scan(sql) // The parser reports a failure.
	// Neither comments nor parentheses keep a NULL from an equals sign.
	tokens := slices.DeleteFunc(scanned.GetTokens(), func(t *pg.ScanToken) bool {
		return slices.Contains([]pg.Token{pg.Token_SQL_COMMENT, pg.Token_C_COMMENT, pg.Token_ASCII_40, pg.Token_ASCII_41}, t.GetToken())
	})
	is := func(i int, kind pg.Token) bool { return i >= 0 && i < len(tokens) && tokens[i].GetToken() == kind }
	for i, token := range tokens {
		text := sql[token.GetStart():max(token.GetStart(), token.GetEnd())]
		var doubt error
		switch {
		case is(i, pg.Token_SCONST) && strings.HasPrefix(text, "'") && strings.Contains(text, `\`), is(i, pg.Token_USCONST):
			doubt = s.spelling.conformingStrings
		case is(i, pg.Token_NULL_P) && !is(i+1, pg.Token_TYPECAST) && (is(i-1, pg.Token_ASCII_61) || is(i+1, pg.Token_ASCII_61)):
			doubt = s.spelling.nullEquals
		}
		if doubt != nil {
			return doubt
		}
	}
	return nil
}
