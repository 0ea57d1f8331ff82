package exec

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

type limit struct {
	operator
	// counts has OFFSET and LIMIT, which are read at the start of each run.
	counts         *row
	started        bool
	toSkip, toGive int64
	// ties is nil unless WITH TIES is asked for. While tying is set, rows with the key last are given beyond the count.
	ties  *rowKeyer
	last  []byte
	tying bool
}

func (c *Cursor) newLimit(n *plan.Limit, who participant) (_ operator, err error) {
	l := &limit{counts: &row{values: []types.Element{{Datum: types.Datum{Word: n.Offset}}, {Datum: types.Datum{Word: n.Count}, Null: n.Count == plan.NoLimit}}}}
	if n.Counts != [2]*expr.Expr{} {
		if l.counts, err = newRow(c.newCompiler(c.Mem.NewChild("limit", memctx.Bump), nil, who), n.Counts[:]); err != nil {
			return nil, err
		}
	}
	if l.operator, err = c.build(n.Input, who.stopping(true)); err == nil && n.Ties != nil {
		l.ties, err = c.newRowKeyer(n.Types, n.Ties, l.columns())
	}
	return l, err
}

func (l *limit) rewind() {
	l.started, l.tying = false, false
	l.operator.rewind()
}

func (l *limit) next() (batch.Rows, error) {
	if !l.started {
		counts, err := l.counts.compute()
		if err == nil {
			l.toSkip, l.toGive, err = plan.RowCounts(counts[0], counts[1])
		}
		l.started = true
		if err != nil {
			return nil, err
		}
	}
	if l.toGive == 0 && !l.tying {
		return nil, nil
	}
	rows, err := l.operator.next()
	skipped := min(l.toSkip, int64(len(rows)))
	rows, l.toSkip = rows[skipped:], l.toSkip-skipped
	if l.toGive != plan.NoLimit {
		given := int(min(l.toGive, int64(len(rows))))
		l.toGive -= int64(given)
		if l.toGive == 0 && l.ties != nil {
			more, err := l.tied(rows, given)
			if err != nil {
				return nil, err
			}
			given += more
		}
		rows = rows[:given]
	}
	return rows, err
}

// tied returns how many rows follow the given ones and equal the last. It notes whether the next batch may have more.
func (l *limit) tied(rows batch.Rows, given int) (more int, _ error) {
	if given > 0 {
		if _, err := l.ties.key(rows[given-1]); err != nil {
			return 0, err
		}
		l.last = l.ties.keep(l.last)
	} else if !l.tying {
		return 0, nil
	}
	for _, row := range rows[given:] {
		key, err := l.ties.key(row)
		if err != nil {
			return 0, err
		}
		if !bytes.Equal(key, l.last) {
			break
		}
		more++
	}
	l.tying = given+more == len(rows)
	return more, nil
}
