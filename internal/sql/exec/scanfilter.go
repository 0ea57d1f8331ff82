package exec

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/hashjoin"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// A filter that lets most rows pass costs more than it saves. It then rests for some batches and is
// judged again, since a table that is in the order of the key has stretches of both kinds.
const (
	judgedRows     = 4 * batch.Capacity
	restingBatches = 128
)

// scanFilter is one participant's use of a join's run-time filter.
type scanFilter struct {
	plan.ScanFilter
	keys *hashjoin.RuntimeFilter

	// seen and passed count the rows since it was last judged, and rest the batches until it is tried again.
	seen, passed, rest int
	// active holds for the present batch.
	active bool
	kept   batch.Rows
	hashes []int64
}

// next moves on to another batch, and reports whether active has changed.
func (f *scanFilter) next() (changed bool) {
	if f.seen >= judgedRows {
		if 4*f.passed > 3*f.seen {
			f.rest = restingBatches
		}
		f.seen, f.passed = 0, 0
	}
	f.rest = max(f.rest-1, 0)
	was := f.active
	f.active = f.Column >= 0 && f.rest == 0 && f.keys.CanTest()
	return f.active != was
}

// test returns those of rows that may have a match. They live until the next call.
func (f *scanFilter) test(key *batch.Vector, rows batch.Rows, mem *memctx.Context) (_ batch.Rows, err error) {
	if f.kept == nil {
		if f.hashes, err = memctx.Make[int64](mem, batch.Capacity); err != nil {
			return nil, err
		}
		if f.kept, err = memctx.Make[uint16](mem, batch.Capacity); err != nil {
			return nil, err
		}
	}
	passed := f.keys.Keep(key, rows, f.kept, f.hashes)
	f.seen, f.passed = f.seen+len(rows), f.passed+len(passed)
	return passed, nil
}

// isCheaperThanFilter reports whether a condition only compares words.
func isCheaperThanFilter(e *expr.Expr) bool {
	return !slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool {
		return len(arg.Args) > 0 || arg.Op == expr.Column && !arg.Type.Kind.InWord()
	})
}
