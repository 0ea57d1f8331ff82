package parse

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// MaxDepth bounds the nesting of a statement. The parser is C code that recurses
// without a check, so a deeper tree could overflow its stack and kill the process.
const MaxDepth = 4000

var errTooDeep = sqlstate.Errorf(sqlstate.StatementTooComplex, "the statement is nested more than %d levels deep", MaxDepth).
	WithHint("Each operator in a chain counts as a level. Simplify it: AND, OR and IN lists may be of any length.")

// bracket is what is known of the text since an opening bracket or CASE. That
// text is a flat list of items, which commas, AND, OR, WHEN and set operators separate.
type bracket struct {
	// deepest is the depth of the deepest item that has ended.
	deepest int
	// operators and inner are the current item's own operators, and its deepest bracket.
	operators, inner int
	// spine counts joins and set operations, which nest across separators.
	spine     int
	inBetween bool
	// isCase is set if END closes it.
	isCase bool
}

func (b *bracket) endItem() {
	b.deepest, b.operators, b.inner = max(b.deepest, b.operators+b.inner), 0, 0
}

func (b *bracket) depth() int {
	b.endItem()
	return 1 + b.spine + b.deepest
}

// depthBound returns an upper bound of the depth of the tree that tokens make,
// or some number above MaxDepth. Any operator or keyword is taken to add a level.
func depthBound(tokens []*pg.ScanToken) int {
	open := []bracket{{}}
	closeBracket := func() {
		depth := open[len(open)-1].depth()
		open = open[:len(open)-1]
		open[len(open)-1].inner = max(open[len(open)-1].inner, depth)
	}
	previous := pg.Token_NUL
	for _, token := range tokens {
		if len(open) > MaxDepth {
			return len(open)
		}
		current, kind := &open[len(open)-1], token.GetToken()
		// After a dot or AS, a keyword is only a name.
		if token.GetKeywordKind() != pg.KeywordKind_NO_KEYWORD && (previous == pg.Token_ASCII_46 || previous == pg.Token_AS) {
			kind = pg.Token_IDENT
		}
		switch kind {
		case pg.Token_SQL_COMMENT, pg.Token_C_COMMENT:
			continue
		case pg.Token_IDENT, pg.Token_ICONST, pg.Token_FCONST, pg.Token_SCONST, pg.Token_ASCII_46:
		case pg.Token_ASCII_40, pg.Token_ASCII_91, pg.Token_CASE:
			open = append(open, bracket{isCase: kind == pg.Token_CASE})
		// END and CASE may also be a result column's name, and then pair with nothing.
		case pg.Token_END_P:
			if current.isCase {
				closeBracket()
			}
		case pg.Token_ASCII_41, pg.Token_ASCII_93:
			for open[len(open)-1].isCase {
				closeBracket()
			}
			if len(open) > 1 {
				closeBracket()
			}
		case pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT:
			current.endItem()
			current.spine++
		// JOIN may also be a function's name, within a chain of operators.
		case pg.Token_JOIN:
			current.spine++
		case pg.Token_BETWEEN:
			current.inBetween = true
			current.operators++
		case pg.Token_AND, pg.Token_OR, pg.Token_WHEN, pg.Token_ASCII_44, pg.Token_ASCII_59:
			if !current.inBetween {
				current.endItem()
			}
			current.inBetween = current.inBetween && kind != pg.Token_AND
		default:
			current.operators++
		}
		previous = kind
	}
	for len(open) > 1 {
		closeBracket()
	}
	return open[0].depth()
}
