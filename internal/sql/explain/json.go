package explain

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/sql/exec"
)

// The document is put together as text, since its objects keep their members in order.

func quote(text string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string always encodes.
	return out.String()
}

func member(name, value string) string { return quote(name) + ":" + value }

func object(members []string) string { return "{" + strings.Join(members, ",") + "}" }

func array(values []string) string { return "[" + strings.Join(values, ",") + "]" }

func members(properties ...property) (all []string) {
	for _, p := range properties {
		value := p.text
		if p.list != nil {
			quoted := make([]string, len(p.list))
			for i, text := range p.list {
				quoted[i] = quote(text)
			}
			value = array(quoted)
		} else if !p.isNumber {
			value = quote(p.text)
		}
		all = append(all, member(p.name, value))
	}
	return all
}

func (d *describer) json(root *item, summary []property) string {
	top := append([]string{member("Plan", d.jsonItem(root))}, members(summary...)...)
	var out bytes.Buffer
	if err := json.Indent(&out, []byte(array([]string{object(top)})), "", "  "); err != nil {
		return array([]string{object(top)}) // It is too deep to indent.
	}
	return out.String()
}

func (d *describer) jsonActual(c *exec.Counters, loops int) (all []string) {
	if d.Timing {
		all = members(milliseconds("Actual Total Time", c.Time))
	}
	return append(all, members(decimal("Actual Rows", float64(c.Rows)/float64(max(loops, 1)), 2), number("Actual Loops", int64(loops)))...)
}

func (d *describer) jsonItem(it *item) string {
	parallel := "false"
	if strings.HasPrefix(it.title, "Parallel ") {
		parallel = "true"
	}
	all := append([]string{member("Node Type", quote(it.kind)), member("Parallel Aware", parallel)}, members(it.identity...)...)
	if d.Costs {
		all = append(all, members(decimal("Total Cost", it.step.Cost, 2), decimal("Plan Rows", math.Ceil(it.rows()), 0), number("Plan Width", int64(it.width)))...)
	}
	each, total, loops := d.workDone(it)
	if d.Profile != nil {
		all = append(all, d.jsonActual(cmp.Or(total, &exec.Counters{}), loops)...)
	}
	all = append(append(all, members(it.details...)...), members(it.workOf(total)...)...)
	var workers, children []string
	for i, c := range each {
		if c != nil {
			// The leader is number -1, as it is inside PostgreSQL.
			workers = append(workers, object(slices.Concat(members(number("Worker Number", int64(i-1))), d.jsonActual(c, 1), members(it.workOf(c)...))))
		}
	}
	if workers != nil {
		all = append(all, member("Workers", array(workers)))
	}
	for _, child := range it.children {
		children = append(children, d.jsonItem(child))
	}
	if children != nil {
		all = append(all, member("Plans", array(children)))
	}
	return object(all)
}
