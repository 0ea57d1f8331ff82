package exec

import (
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/memctx"
)

// aimer has a scan planned again each time that it starts, for the values that are known by then.
type aimer struct {
	cursor *Cursor
	node   *plan.Scan
	mem    *memctx.Context
	values *row
	// table is the join that passes its keys, or nil.
	table *joinTable
	// again is set, from the second run on, once leaves are found that later runs can use.
	again *plan.Reaim
	runs  int
}

func (c *Cursor) newAimer(n *plan.Scan, who participant) (a *aimer, err error) {
	mem := c.Mem.NewChild("scan keys", memctx.Bump)
	a = &aimer{cursor: c, node: n, mem: mem.NewChild("constants", memctx.Bump)}
	for s := who.scope; s != nil && n.Late.Passing != nil; s = s.outer {
		if s.passing == n.Late.Passing {
			a.table = s.table
		}
	}
	a.values, err = newRow(c.newCompiler(mem, nil, who), n.Late.Values)
	return a, err
}

// aim returns leaves that live until it is called again.
func (a *aimer) aim(participants int) ([]*plan.Leaf, error) {
	a.mem.Reset()
	a.values.compiler.NextBatch()
	// A value that cannot be computed fails only if a row needs it.
	values, _ := a.values.compute()
	var keys *plan.Keys
	if a.table != nil {
		keys = a.table.keys
	}
	if a.again != nil && a.again.At(values) {
		return a.again.Leaves, nil
	}
	leaves, err := a.node.Aim(a.cursor.ctx, a.mem, a.cursor.Style, values, keys, participants)
	if a.runs++; a.runs > 1 && a.again == nil && err == nil {
		a.again = a.node.Reaim(leaves)
	}
	return leaves, err
}
