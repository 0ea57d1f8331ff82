// Package explain describes a plan, and what running it took, with PostgreSQL's node names.
package explain

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/sql/exec"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Options are those of the EXPLAIN statement.
type Options struct {
	Verbose, Costs, Timing, Summary, JSON bool
}

// Report is what there is to explain.
type Report struct {
	Plan  plan.Node
	Style *types.Style
	// Profile is nil unless the plan was run.
	Profile             *exec.Profile
	Planning, Execution time.Duration
	PeakBytes           int64
	// Fetched is nil unless the files are in a store.
	Fetched *Traffic
}

// Traffic is what was asked of a store.
type Traffic struct{ Requests, Bytes int64 }

// Lines returns the rows of EXPLAIN's result.
func (r *Report) Lines(options Options) []string {
	d := &describer{Report: r, Options: options, shown: map[plan.Node]bool{}}
	root := d.node(r.Plan, false)
	var summary []property
	if options.Summary {
		summary = append(summary, milliseconds("Planning Time", r.Planning))
		if r.Profile != nil {
			summary = append(summary, milliseconds("Execution Time", r.Execution), kilobytes("Peak Memory", r.PeakBytes))
		}
		if r.Profile != nil && r.Fetched != nil {
			summary = append(summary, number("Requests", r.Fetched.Requests), kilobytes("Fetched", r.Fetched.Bytes))
		}
	}
	if options.JSON {
		return []string{d.json(root, summary)}
	}
	return d.text(root, summary)
}

// item is one node of the description.
type item struct {
	// kind is the node's type, and title its whole name in text.
	kind, title string
	// identity has what the title says, for JSON.
	identity []property
	step     *plan.Step
	// passed is nil, or the step of a filter that shows as a detail, and so decides the rows.
	passed *plan.Step
	// width is the estimated bytes in a row.
	width int
	// label names a subplan or a WITH query.
	label   string
	details []property
	// work returns what a participant, or all together, did. It may be nil.
	work     func(*exec.Counters) []property
	children []*item
}

// property is a fact about a node. It has a list, a number or a text.
type property struct {
	name string
	list []string
	// text is a number's digits, if isNumber is set, and unit what follows them in text.
	text, unit string
	isNumber   bool
}

func number(name string, n int64) property {
	return property{name: name, text: strconv.FormatInt(n, 10), isNumber: true}
}

func decimal(name string, f float64, digits int) property {
	return property{name: name, text: strconv.FormatFloat(f, 'f', digits, 64), isNumber: true}
}

func kilobytes(name string, bytes int64) property {
	p := number(name, (bytes+1023)/1024)
	p.unit = "kB"
	return p
}

func milliseconds(name string, d time.Duration) property {
	p := decimal(name, d.Seconds()*1000, 3)
	p.unit = " ms"
	return p
}

type describer struct {
	*Report
	Options
	// shown has the subplans and WITH queries that have been described.
	shown map[plan.Node]bool
}

func (d *describer) formatAll(list []*expr.Expr) []string {
	texts := make([]string, len(list))
	for i, e := range list {
		texts[i] = e.Format(d.Style)
	}
	return texts
}

func (d *describer) addConditions(it *item, name string, conditions []*expr.Expr) {
	text := strings.Join(d.formatAll(conditions), " AND ")
	if len(conditions) > 1 {
		text = "(" + text + ")"
	}
	if text != "" {
		it.details = append(it.details, property{name: name, text: text})
	}
	d.addSubplans(it, conditions)
}

func newItem(kind string, node plan.Node, children ...*item) *item {
	it := &item{kind: kind, title: kind, step: node.Estimate(), children: children}
	for _, child := range children {
		it.width = max(it.width, child.width)
	}
	return it
}

// node describes a plan node. Filters and projections show as details of the node beneath.
func (d *describer) node(node plan.Node, parallel bool) *item {
	switch n := node.(type) {
	case *plan.Project:
		it := d.node(n.Input, parallel)
		if d.Verbose && len(n.Exprs) > 0 {
			it.details = append([]property{{name: "Output", list: d.formatAll(n.Exprs)}}, it.details...)
		}
		it.width = width(expr.Types(n.Exprs))
		d.addSubplans(it, n.Exprs)
		return it
	case *plan.Filter:
		it := d.node(n.Input, parallel)
		d.addConditions(it, "Filter", n.Conditions)
		it.passed = &n.Step
		return it
	case *plan.Limit:
		return newItem("Limit", n, d.node(n.Input, parallel))
	case *plan.Gather:
		it := newItem("Gather", n, d.node(n.Input, true))
		it.details = []property{number("Workers Planned", int64(n.Participants-1))}
		if _, total, _ := d.participants(&n.Step); total != nil {
			it.details = append(it.details, number("Workers Launched", int64(total.Launched)))
		}
		return it
	case *plan.Aggregate:
		return d.aggregate(n)
	case *plan.Sort:
		return d.sort(n)
	case *plan.Scan:
		return d.scan(n, parallel)
	}
	return d.compound(node, parallel)
}

func (d *describer) aggregate(n *plan.Aggregate) *item {
	it := newItem("Aggregate", n, d.node(n.Input, false))
	it.identity = []property{{name: "Strategy", text: "Plain"}}
	if len(n.Keys) > 0 {
		it.title, it.identity[0].text = "HashAggregate", "Hashed"
		it.details = []property{{name: "Group Key", list: d.formatAll(n.Keys)}}
		if n.Config.Sets != nil {
			it.details = []property{{name: "Grouping Sets", list: d.groupingSets(n)}}
		}
		if n.Strategy == plan.Sorted {
			it.title, it.identity[0].text = "GroupAggregate", "Sorted"
			return it
		}
		if n.Strategy == plan.Streamed {
			it.title = "Streaming HashAggregate"
		}
		if n.Exchanged {
			it.title = "Partitioned HashAggregate"
		}
		it.work = func(c *exec.Counters) []property {
			if c.Batches == 0 {
				return nil // The leader has the figures of a table that all read.
			}
			return []property{number("HashAgg Batches", int64(c.Batches)), kilobytes("Peak Memory Usage", c.MemoryBytes), kilobytes("Disk Usage", c.DiskBytes)}
		}
	}
	return it
}

func (d *describer) groupingSets(n *plan.Aggregate) (sets []string) {
	for _, set := range n.Config.Sets {
		var keys []string
		for i, isKept := range set.Kept {
			if isKept {
				keys = append(keys, n.Keys[i].Format(d.Style))
			}
		}
		sets = append(sets, "("+strings.Join(keys, ", ")+")")
	}
	return sets
}

func (d *describer) sort(n *plan.Sort) *item {
	it := newItem("Sort", n, d.node(n.Input, false))
	keys := property{name: "Sort Key"}
	for _, key := range n.Keys {
		keys.list = append(keys.list, key.Format(d.Style))
	}
	it.details = []property{keys}
	if n.Presorted > 0 {
		it.kind, it.title = "Incremental Sort", "Incremental Sort"
		it.details = append(it.details, property{name: "Presorted Key", list: keys.list[:n.Presorted]})
	}
	it.work = func(c *exec.Counters) []property {
		if c.Method == "" {
			return nil // The leader has the figures of a sort that all read.
		}
		space := property{name: "Sort Space Type", text: "Memory"}
		if c.DiskBytes > 0 {
			space.text = "Disk"
		}
		return []property{{name: "Sort Method", text: c.Method}, kilobytes("Sort Space Used", cmp.Or(c.DiskBytes, c.MemoryBytes)), space}
	}
	if n.Config.Offset > 0 || n.Config.Limit != plan.NoLimit {
		return newItem("Limit", n, it)
	}
	return it
}

// rows returns how many rows an item is estimated to give.
func (it *item) rows() float64 { return cmp.Or(it.passed, it.step).Rows }

// workDone is participants for an item, whose rows are those that passed its filter.
func (d *describer) workDone(it *item) (each []*exec.Counters, total *exec.Counters, loops int) {
	each, total, loops = d.participants(it.step)
	eachPassed, passed, _ := d.participants(it.passed)
	if total == nil || passed == nil {
		return each, total, loops
	}
	total.Rows, each = passed.Rows, slices.Clone(each)
	for i := range min(len(each), len(eachPassed)) {
		if each[i] != nil && eachPassed[i] != nil {
			each[i] = new(*each[i])
			each[i].Rows = eachPassed[i].Rows
		}
	}
	return each, total, loops
}

// participants returns a step's counters by participant, and their total, which
// is nil if the step never ran. The total's time is the longest.
func (d *describer) participants(step *plan.Step) (each []*exec.Counters, total *exec.Counters, loops int) {
	if d.Profile == nil {
		return nil, nil, 0
	}
	each = d.Profile.Of(step)
	for _, c := range each {
		if c == nil || *c == (exec.Counters{}) {
			continue
		}
		loops += int(max(c.Runs, 1))
		if total == nil {
			total = new(*c)
			continue
		}
		total.Time = max(total.Time, c.Time)
		total.Rows += c.Rows
		total.Filtered += c.Filtered
		total.Unmatched += c.Unmatched
		total.Rechecked += c.Rechecked
		total.Skipped += c.Skipped
		total.HeapFetches += c.HeapFetches
		total.ExactPages += c.ExactPages
		total.LossyPages += c.LossyPages
		total.Searches += c.Searches
		total.IndexPages += c.IndexPages
		total.MemoryBytes += c.MemoryBytes
	}
	if len(each) < 2 {
		each = nil
	}
	return each, total, loops
}
