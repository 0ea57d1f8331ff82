package parse

import (
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

var newerNumber = regexp.MustCompile(`\d_|0[xXoObB]`)

// RequireDecimal fails if a text that parses has a number such as 1_000 or 0x1F. Older servers
// reject those, or read them as a number and a name.
func RequireDecimal(sql string) error {
	if !newerNumber.MatchString(sql) {
		return nil
	}
	scanned, err := pg.Scan(sql)
	for _, token := range scanned.GetTokens() {
		if kind := token.GetToken(); kind != pg.Token_ICONST && kind != pg.Token_FCONST {
			continue
		}
		if text := sql[token.GetStart():token.GetEnd()]; strings.ContainsAny(text, "_xXoObB") {
			return sqlstate.Unsupported("the number %.40s, on a cluster older than PostgreSQL 16,", text).WithHint("Write it in plain decimal digits.")
		}
	}
	return err
}
