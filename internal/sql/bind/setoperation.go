package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// setOperation binds UNION, INTERSECT or EXCEPT. If it is the body of a WITH query, that is named.
func (b *binder) setOperation(f *logical.From, n *pg.SelectStmt, named *namedQuery) (*entry, error) {
	arm := queryRole{arm: true}
	in, err := b.combine(f, n.GetOp(), n.GetAll(), [2]queryBinder{b.queryOf(n.GetLarg(), arm), b.queryOf(n.GetRarg(), arm)}, named)
	if err == nil && f.Set.Recursion != nil && (n.GetSortClause() != nil || n.GetLimitCount() != nil || n.GetLimitOffset() != nil) {
		err = sqlstate.Errorf(sqlstate.FeatureNotSupported, "ORDER BY, LIMIT and OFFSET in a recursive query are not implemented")
	}
	return in, err
}

func (b *binder) combine(f *logical.From, kind pg.SetOperation, all bool, arms [2]queryBinder, named *namedQuery) (*entry, error) {
	construct := strings.TrimPrefix(kind.String(), "SETOP_")
	set := &logical.SetOperation{Kind: logical.SetKind(kind - pg.SetOperation_SETOP_UNION), All: all}
	if named != nil {
		named.WorkSlot = b.NewSlot(wordConstant(b.int8Type, 0)).Slot
	}
	if named != nil && set.Kind == logical.Union && named.traversal.added() != nil {
		arms = b.traverse(named, arms)
	}
	for side, bind := range arms {
		first := len(b.Slots)
		arm, err := b.namedItem(b.queryItem(bind))
		if err != nil {
			return nil, err
		}
		set.Arms[side] = arm.from
		if named != nil && set.Kind == logical.Union {
			named.seed = set.Arms[0].Query
		}
		if set.Kind == logical.Except && (set.All || side == 1) || set.Kind == logical.Intersect && set.All {
			if err := b.checkNoRecursion(first, len(b.Slots), construct); err != nil {
				return nil, err
			}
		}
	}
	names := set.Arms[0].Query.Names
	if len(names) != len(set.Arms[1].Query.Names) {
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, "each %s query must have the same number of columns", construct)
	}
	models := make([]*expr.Expr, len(names))
	for i := range models {
		var err error
		if models[i], err = b.setColumn(construct, set, i); err != nil {
			return nil, err
		}
	}
	if named != nil && named.work != nil {
		set.Recursion = &named.With
		if err := checkRecursion(named, models); err != nil {
			return nil, err
		}
	}
	f.Set = set
	return b.derived(f, "", names, models), nil
}

// setColumn converts one column of both arms, and returns a model of the result.
func (b *binder) setColumn(construct string, set *logical.SetOperation, i int) (*expr.Expr, error) {
	pair := make([]*expr.Expr, len(set.Arms))
	for side, arm := range set.Arms {
		pair[side] = arm.Query.Targets[i]
		if pair[side].Type != b.unknownType {
			pair[side] = b.Define(arm.Outputs+i, pair[side])
		}
	}
	converted, model, err := b.commonColumn(construct, pair)
	if err != nil {
		return nil, err
	}
	for side, arm := range set.Arms {
		if pair[side].Type == b.unknownType {
			arm.Query.Targets[i] = converted[side]
			converted[side] = b.Define(arm.Outputs+i, converted[side])
		}
		set.Columns[side] = append(set.Columns[side], converted[side])
	}
	if set.Kind == logical.Union && set.All {
		return model, nil
	}
	return model, b.checkKey(model, false)
}

func checkRecursion(q *namedQuery, models []*expr.Expr) error {
	for i, model := range models {
		switch seed := q.seed.Targets[i]; {
		case seed.Type != model.Type || seed.Modifier != model.Modifier:
			return sqlstate.Errorf(sqlstate.DatatypeMismatch, "recursive query %q column %d has type %s in non-recursive term but type %s overall",
				q.Name, i+1, seed.Type.SQLName(seed.Modifier), model.Type.SQLName(model.Modifier)).
				WithHint("Cast the output of the non-recursive term to the correct type.")
		case seed.Collation != model.Collation:
			return sqlstate.Errorf(sqlstate.CollationMismatch, "recursive query %q column %d has another collation in its non-recursive term than overall", q.Name, i+1).
				WithHint(collateHint)
		}
	}
	return nil
}
