package export

import (
	"fmt"
	"math"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/sql/parse"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

// nowhere is the position of a node that comes from no text.
const nowhere = -1

// selected is a column of a scan.
type selected struct {
	name string
	// isBlank puts NULL in the place of its values.
	isBlank bool
}

func columnNode(name string) *pg.Node {
	return pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(name)}, nowhere)
}

func compareTID(operator string, block uint64, offset uint16) *pg.Node {
	place := pg.MakeAConstStrNode(fmt.Sprintf("(%d,%d)", block, offset), nowhere)
	return pg.MakeAExprNode(pg.A_Expr_Kind_AEXPR_OP, []*pg.Node{pg.MakeStrNode("pg_catalog"), pg.MakeStrNode(operator)}, columnNode("ctid"), place, nowhere)
}

// parseWhere returns the condition of a WHERE clause.
func parseWhere(clause string, codec *encoding.Encoding) (*pg.Node, error) {
	statements, err := parse.ParseIn("SELECT "+codec.Display(clause), codec)
	if err != nil {
		return nil, err
	}
	return statements[0].GetSelectStmt().GetWhereClause(), nil
}

// query returns the SELECT for one of count ranges of blocks. The last has no end, so that it meets a torn block.
func (s *scan) query(i, count int64) *pg.Node {
	only := &pg.RangeVar{Schemaname: s.relation.Schema(), Relname: s.relation.Name, Relpersistence: "p", Location: nowhere}
	query := &pg.SelectStmt{
		FromClause: []*pg.Node{{Node: &pg.Node_RangeVar{RangeVar: only}}},
		Op:         pg.SetOperation_SETOP_NONE, LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT,
	}
	for _, c := range s.columns {
		value := columnNode(c.name)
		if c.isBlank {
			value = &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Isnull: true, Location: nowhere}}}
		}
		query.TargetList = append(query.TargetList, pg.MakeResTargetNodeWithNameAndVal(c.name, value, nowhere))
	}
	start := func(i int64) uint64 { return uint64(s.blocks) * uint64(i) / uint64(count) }
	var conditions []*pg.Node
	if count > 1 {
		conditions = append(conditions, compareTID(">=", start(i), 0))
	}
	if i+1 < count {
		conditions = append(conditions, compareTID("<=", start(i+1)-1, math.MaxUint16))
	}
	if s.filter != nil {
		conditions = append(conditions, s.filter)
	}
	if len(conditions) == 1 {
		query.WhereClause = conditions[0]
	} else if len(conditions) > 1 {
		query.WhereClause = pg.MakeBoolExprNode(pg.BoolExprType_AND_EXPR, conditions, nowhere)
	}
	return &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: query}}
}
