package sysfunc

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/format/version"
)

func (r *registry) addKeywords() { r.sets["pg_get_keywords()"] = keywords }

var keywordCategories = map[pg.KeywordKind]struct {
	code        byte
	description string
}{
	pg.KeywordKind_UNRESERVED_KEYWORD:     {'U', "unreserved"},
	pg.KeywordKind_COL_NAME_KEYWORD:       {'C', "unreserved (cannot be function or type name)"},
	pg.KeywordKind_TYPE_FUNC_NAME_KEYWORD: {'T', "reserved (can be function or type name)"},
	pg.KeywordKind_RESERVED_KEYWORD:       {'R', "reserved"},
}

// keywords asks the grammar's scanner which of its tokens' names are keywords, and corrects those for the cluster's release.
func keywords(c *call) (rows [][]value) {
	words := slices.Clone(version.NewestKeywords)
	for token, name := range pg.Token_name {
		if token >= int32(pg.Token_ABORT_P) && token <= int32(pg.Token_ZONE) {
			words = append(words, strings.ToLower(strings.TrimSuffix(name, "_P")))
		}
	}
	slices.Sort(words)
	scanned, err := pg.Scan(strings.Join(words, " "))
	if err != nil {
		c.Fail(err)
		return nil
	}
	for i, token := range scanned.GetTokens() {
		word, kind := words[i], token.GetKeywordKind()
		if c.Release().LacksKeyword(word) {
			continue
		}
		if kind == pg.KeywordKind_NO_KEYWORD || c.Release().IsPlainName(word) {
			kind = pg.KeywordKind_UNRESERVED_KEYWORD
		}
		bare, label := true, "can be bare label"
		if slices.Contains(version.LabelsNeedingAS, word) {
			bare, label = false, "requires AS"
		}
		category := keywordCategories[kind]
		row := []value{text(word), number(category.code), boolean(bare), text(category.description), text(label)}
		if !c.Release().Has(version.BareLabels) {
			row = []value{row[0], row[1], row[3]}
		}
		rows = append(rows, row)
	}
	return rows
}
