package exec_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// predicates makes seeded conditions on the table churned.
type predicates struct{ *rand.Rand }

func (p predicates) one(choices ...string) string { return choices[p.IntN(len(choices))] }

// compare makes a test of a column against values.
func (p predicates) compare(column string, value func() string) string {
	switch p.IntN(12) {
	case 0:
		return column + p.one(" IS NULL", " IS NOT NULL")
	case 1, 2:
		return fmt.Sprintf("%s IN (%s, %s, %s, %s)", column, value(), value(), value(), p.one("NULL", value()))
	case 3, 4:
		return fmt.Sprintf("%s BETWEEN %s AND %s", column, value(), value())
	case 5:
		return fmt.Sprintf("%s %s ANY (ARRAY[%s, %s])", column, p.one("<", ">=", "="), value(), value())
	case 6, 7:
		return fmt.Sprintf("%s %s %s", value(), p.one("<", "<=", ">", ">=", "<>"), column)
	}
	return fmt.Sprintf("%s %s %s", column, p.one("=", "=", "=", "<", ">="), value())
}

func (p predicates) integer(below int) func() string {
	return func() string {
		if p.IntN(20) == 0 {
			return p.one("5000000000", "-5000000000")
		}
		return fmt.Sprint(p.IntN(below), p.one("", "", "::int8"))
	}
}

func (p predicates) moment() string {
	return fmt.Sprintf("'2024-%d-%d %d:00'::%s", 1+p.IntN(12), 1+p.IntN(28), p.IntN(2)*p.IntN(24), p.one("date", "timestamp", "timestamptz"))
}

func (p predicates) hex(digits int) string { return fmt.Sprintf("%08x", p.Uint32())[:digits] }

func (p predicates) leaf() string {
	switch p.IntN(17) {
	case 0:
		return p.compare("id", p.integer(61000))
	case 1, 2:
		return p.compare("a", p.integer(21))
	case 3:
		return p.compare("b", p.integer(300))
	case 4:
		return p.compare("c", p.integer(5))
	case 5:
		return p.compare("g", p.integer(51))
	case 6:
		return p.compare("r", func() string {
			return p.one("'NaN'::real", "0::real", "0.1::float8", "0.1::real", "2.5::float8", "7.3::real")
		})
	case 7:
		return p.compare("n", func() string { return fmt.Sprintf("%d.%d00", p.IntN(50), p.IntN(10)) })
	case 8:
		return p.compare("word", func() string { return "'" + p.hex(2) + "'" })
	case 9:
		return "word LIKE '" + p.hex(1+p.IntN(2)) + p.one("%", "_%", "%a") + "'"
	case 10:
		return p.compare(p.one("day", "at", "local"), p.moment)
	case 11:
		return p.one("flag", "NOT flag", "flag IS NULL", "hot = 2")
	case 12, 13:
		array := p.one("'{}'", fmt.Sprintf("'{%d}'", p.IntN(40)), fmt.Sprintf("'{%d,%d}'", p.IntN(40), p.IntN(40)))
		operator := p.one(" @> ", " <@ ", " && ", " = ")
		return p.one("tags"+operator+array, array+operator+"tags")
	case 14:
		key := fmt.Sprint("k", p.IntN(30))
		return "doc " + p.one(fmt.Sprintf(`@> '{"%s": %d}'`, key, p.IntN(10)), "? '"+key+"'", "?| '{k1,"+key+"}'", "?& '{"+key+"}'")
	case 15:
		return "note " + p.one("LIKE '%"+p.hex(3)+"%'", "ILIKE '"+strings.ToUpper(p.hex(2))+"%'")
	}
	return p.compare("ctid", func() string { return fmt.Sprintf("'(%d,%d)'::tid", p.IntN(13000), p.IntN(8)) })
}

func (p predicates) tree(depth int) string {
	if depth == 0 || p.IntN(5) == 0 {
		return p.leaf()
	}
	parts := make([]string, 2+p.IntN(2))
	for i := range parts {
		parts[i] = p.tree(depth - 1)
	}
	return "(" + strings.Join(parts, p.one(" AND ", " OR ")) + ")"
}
