package parse

import (
	"regexp"
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
)

// mayBeNewer finds what could be a number or a keyword that older releases lack.
var mayBeNewer = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\d_|0[xob]|json_|system_user|merge_action`) })

// ForRelease returns a text that the grammar reads as a release reads sql: with quotes around the keywords
// that are names there. The text must have passed Footprint. It refuses a number such as 1_000 where that would be an error, or a number and a name.
func ForRelease(sql string, release *version.Release) (string, error) {
	const newestKeyword = "merge_action"
	if !release.IsPlainName(newestKeyword) || !mayBeNewer().MatchString(sql) {
		return sql, nil
	}
	scanned, _ := pg.Scan(sql) // Parse reports a failure.
	var changed strings.Builder
	copied := int32(0)
	for _, token := range scanned.GetTokens() {
		text, kind := sql[token.GetStart():max(token.GetStart(), token.GetEnd())], token.GetToken()
		switch {
		case (kind == pg.Token_ICONST || kind == pg.Token_FCONST) && !release.Has(version.NonDecimalInput) && strings.ContainsAny(text, "_xXoObB"):
			return "", sqlstate.Unsupported("the number %.40s, on a cluster older than PostgreSQL 16,", text).WithHint("Write it in plain decimal digits.")
		case token.GetKeywordKind() != pg.KeywordKind_NO_KEYWORD && kind != pg.Token_JSON && release.IsPlainName(strings.ToLower(text)):
			changed.WriteString(sql[copied:token.GetStart()] + `"` + strings.ToLower(text) + `"`)
			copied = token.GetEnd()
		}
	}
	return changed.String() + sql[copied:], nil
}
