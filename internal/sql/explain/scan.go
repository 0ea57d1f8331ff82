package explain

import (
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/exec"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (d *describer) scan(n *plan.Scan, parallel bool) *item {
	leaves := d.Profile.Leaves(n)
	if len(leaves) == 0 {
		it := newItem("Result", n)
		it.details = []property{{name: "One-Time Filter", text: "false"}}
		return it
	}
	all := newItem("Append", n)
	for _, leaf := range leaves {
		all.children = append(all.children, d.leaf(n, leaf))
	}
	if len(leaves) == 1 {
		return all.children[0]
	}
	if parallel {
		all.title = "Parallel Append"
	}
	return all
}

func (d *describer) leaf(n *plan.Scan, leaf *plan.Leaf) *item {
	var proven, filters []*expr.Expr
	for i, condition := range n.Conditions {
		if leaf.Proves(i) {
			proven = append(proven, condition)
		} else {
			filters = append(filters, condition)
		}
	}
	it := newItem("Seq Scan", leaf)
	switch {
	case leaf.Bitmap != nil:
		it = newItem("Bitmap Heap Scan", leaf, d.bitmap(leaf.Bitmap))
		d.addConditions(it, "Recheck Cond", proven)
	case leaf.Ordered != nil:
		it = d.orderedScan(leaf)
	case leaf.Chosen != nil:
		it = newItem("Tid Scan", leaf, d.node(leaf.Chosen, false))
	case leaf.ByTID:
		it = newItem("Tid Range Scan", leaf)
	}
	for _, position := range n.Wanted {
		it.width += width([]*types.Type{n.Columns[position].Type})
	}
	d.nameRelation(it, leaf.Relation, n.Alias)
	if leaf.Shared {
		it.title = "Parallel " + it.title
	}
	d.addConditions(it, "Filter", filters)
	var tested []*expr.Expr
	for _, filter := range n.Filters {
		if filter.Column >= 0 {
			tested = append(tested, filter.Equality)
		}
	}
	d.addConditions(it, "Run-Time Filter", tested)
	if d.Verbose && len(leaf.PassedOver) > 0 {
		it.details = append(it.details, property{name: "Indexes Passed Over", list: leaf.PassedOver})
	}
	it.work = func(c *exec.Counters) (work []property) {
		if len(filters) > 0 {
			work = append(work, number("Rows Removed by Filter", c.Filtered))
		}
		if len(tested) > 0 {
			work = append(work, number("Rows Removed by Run-Time Filter", c.Unmatched))
		}
		if c.Rechecked > 0 {
			work = append(work, number("Rows Removed by Index Recheck", c.Rechecked))
		}
		if leaf.Bitmap != nil {
			work = append(work, number(exactBlocks, c.ExactPages), number(lossyBlocks, c.LossyPages), kilobytes("Bitmap Memory", c.MemoryBytes))
		}
		if leaf.Ordered != nil {
			work = append(work, orderedWork(leaf.Ordered, c)...)
		}
		return work
	}
	return it
}

// The properties that share the line "Heap Blocks" in text.
const (
	exactBlocks = "Exact Heap Blocks"
	lossyBlocks = "Lossy Heap Blocks"
)

func (d *describer) orderedScan(leaf *plan.Leaf) *item {
	kind := "Index Scan"
	if leaf.Ordered.IsIndexOnly() {
		kind = "Index Only Scan"
	}
	it, direction := newItem(kind, leaf), "Forward"
	if leaf.Ordered.Search.Backward {
		it.title, direction = kind+" Backward", "Backward"
	}
	name := leaf.Ordered.Index.Name
	it.title += " using " + types.QuoteIdentifier(name)
	it.identity = []property{{name: "Scan Direction", text: direction}, {name: "Index Name", text: name}}
	d.addConditions(it, "Index Cond", leaf.Ordered.Conditions)
	return it
}

func (d *describer) nameRelation(it *item, relation *catalog.Relation, alias string) {
	name := types.QuoteIdentifier(relation.Name)
	it.identity = append(it.identity, property{name: "Relation Name", text: relation.Name})
	if d.Verbose {
		name, it.identity = relation.QualifiedName(), append(it.identity, property{name: "Schema", text: relation.Schema()})
	}
	it.title += " on " + name
	if alias != "" {
		it.title, it.identity = it.title+" "+types.QuoteIdentifier(alias), append(it.identity, property{name: "Alias", text: alias})
	}
}

func orderedWork(scan *plan.OrderedScan, c *exec.Counters) (work []property) {
	if scan.Offset > 0 {
		work = append(work, number("Rows Skipped", c.Skipped))
	}
	if scan.IsIndexOnly() {
		work = append(work, number("Heap Fetches", c.HeapFetches))
	}
	return append(work, indexWork(c)...)
}

func indexWork(c *exec.Counters) []property {
	// Only one participant counts these, since all walk the same pages.
	if c.IndexPages == 0 && c.Searches == 0 {
		return nil
	}
	return []property{number("Index Searches", c.Searches), number("Index Pages", c.IndexPages)}
}

func (d *describer) bitmap(b *plan.Bitmap) *item {
	if b.Index != nil {
		it := newItem("Bitmap Index Scan", b)
		it.title += " on " + types.QuoteIdentifier(b.Index.Name)
		it.identity, it.work = []property{{name: "Index Name", text: b.Index.Name}}, indexWork
		d.addConditions(it, "Index Cond", b.Conditions)
		return it
	}
	it := newItem("BitmapOr", b)
	if b.All {
		it = newItem("BitmapAnd", b)
	}
	for _, child := range b.Children {
		it.children = append(it.children, d.bitmap(child))
	}
	return it
}
