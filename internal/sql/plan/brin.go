package plan

import (
	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
)

func (t *table) brinPaths(index *catalog.Index, conditions []*expr.Expr) ([]*path, error) {
	summaries, err := index.BRIN()
	if err != nil {
		return nil, err
	}
	ranges := max(t.pages/float64(summaries.PagesPerRange), 1)
	p := &path{pageShare: 1, bitmap: &Bitmap{Step: &Step{Cost: descentCost + ranges*rangeCost}, Index: index, BRIN: summaries}}
	for i, column := range summaries.Columns {
		m := match{keys: keyset.All()}
		if key := t.indexKey(index, i, column.Type, column.Compare); key != nil {
			m = t.match(conditions, key)
			if len(m.used) > 0 {
				// Whoever built the index expected the column to follow the table's order.
				clustered := 0.8
				if d := t.distribution(key.slot); d.IsKnown() {
					clustered = d.Clustered()
				}
				p.pageShare = min(p.pageShare, t.share(m.keys, key)+1/ranges+1-clustered)
			}
		}
		p.bitmap.Keys, p.used = append(p.bitmap.Keys, m.keys), append(p.used, m.used...)
	}
	if len(p.used) == 0 {
		return nil, nil
	}
	// Every page is lossy, and so every row is rechecked against what is marked as proven.
	p.rowShare, p.proven = p.pageShare, p.used
	p.bitmap.Rows, p.bitmap.Conditions = p.rowShare*t.rows, pick(conditions, p.used)
	return []*path{p}, nil
}
