package plan

import (
	"github.com/pgsift/pgsift/internal/access/gin"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
)

// ginPaths returns a path for each condition that the index serves. They are
// combined like the paths of different indexes.
func (t *table) ginPaths(index *catalog.Index, conditions []*expr.Expr) (paths []*path, err error) {
	inverted, err := index.GIN()
	if err != nil {
		return nil, err
	}
	add := func(query gin.Query, used, proven []int) error {
		step := &Step{}
		bitmap, share, err := t.ginBitmap(index, inverted, query, step)
		if err == nil {
			bitmap.Conditions, step.Rows = pick(conditions, used), share*t.rows
			paths = append(paths, &path{bitmap, share, t.pageShare(share, 0), used, proven})
		}
		return err
	}
	for column := range index.Keys {
		if compare := inverted.Comparer(column); compare != nil || inverted.Columns[column].Class == gin.UnknownClass {
			key := t.indexKey(index, column, inverted.Columns[column].Type, compare)
			if key == nil {
				continue
			}
			if m := t.match(conditions, key); len(m.used) > 0 {
				if query, served := inverted.ForKeys(column, m.keys); served {
					err = add(query, m.used, m.proven)
				}
			}
		} else if key := t.subject(index, column); key != nil {
			key.order = index.Keys[column].Collation
			for i := 0; i < len(conditions) && err == nil; i++ {
				// A constant whose keys do not fit in memory is left to a filter.
				charge, full := t.Style.Pool.Charge(ginKeyBytes(conditions[i]))
				if full != nil {
					continue
				}
				if query, exact, served := ginQuery(index, inverted, key, column, conditions[i]); served && exact {
					err = add(query, []int{i}, []int{i})
				} else if served {
					err = add(query, []int{i}, nil)
				}
				charge.Release()
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// ginKeyBytes bounds the memory of a search for the keys in a condition's constants.
func ginKeyBytes(e *expr.Expr) (size int) {
	const perByte = 128
	for _, arg := range e.Args {
		if arg.IsConst() {
			size += perByte * len(arg.Value.Bytes)
		}
	}
	return size
}

func ginQuery(index *catalog.Index, inverted *gin.Index, key *searchKey, column int, e *expr.Expr) (query gin.Query, exact, served bool) {
	if e.Op != expr.Function || len(e.Args) != 2 || !e.Call.Function.Own {
		return query, false, false
	}
	subject, value := e.Args[0], e.Args[1]
	commuted := subject.IsConst()
	if commuted {
		subject, value = value, subject
	}
	// As in PostgreSQL, the index must have the collation that the operator works under.
	if !key.isColumn(subject) || !value.IsConst() || key.order != nil && key.order != e.Call.Collation {
		return query, false, false
	}
	// Within the family of a known class, a name tells one operator from the others.
	operator, err := index.Table.Database().Member(index.Keys[column].Class, e.Call.OperatorOID, commuted)
	if operator == nil || err != nil {
		return query, false, false
	}
	return inverted.ForOperator(column, operator.Name, value.Value.Datum)
}

// ginBitmap turns a query's tree into bitmaps. It adds their cost to step, and returns the share of the rows found.
func (t *table) ginBitmap(index *catalog.Index, inverted *gin.Index, query gin.Query, step *Step) (*Bitmap, float64, error) {
	b := &Bitmap{Step: step, All: query.All, Index: index}
	if query.Probe != nil {
		tids, err := inverted.Estimate(query.Probe)
		b.GIN, b.Probe = inverted, query.Probe
		step.Cost += descentCost + tids*tidCost
		return b, min(tids/t.rows, 1), err
	}
	// The keys of one value tend to occur together, so an AND is taken to be as wide as its narrowest part.
	share := 0.0
	for i, part := range query.Children {
		child, partShare, err := t.ginBitmap(index, inverted, part, step)
		if err != nil {
			return nil, 0, err
		}
		b.Children = append(b.Children, child)
		if query.All && i > 0 {
			share = min(share, partShare)
		} else {
			share = min(share+partShare, 1)
		}
	}
	return b, share, nil
}
