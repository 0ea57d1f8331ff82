package plan

import (
	"math/bits"
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/stats"
)

// If a = b and b = c, the tables of a and c may be joined first. So columns that are equated make a class,
// with a condition for each two of them. A join of two parts then needs only one of a class's conditions,
// since the columns within each part are equal already.

// maxClassColumns bounds a class, whose conditions grow with the square of its size.
const maxClassColumns = 8

// equatesColumns reports whether a condition is the equality of two inner units' columns of one type.
func (j *joiner) equatesColumns(c condition) bool {
	e := c.test
	if !isEquality(e) || e.Args[0].Op != expr.Column || e.Args[1].Op != expr.Column || e.Args[0].Type != e.Args[1].Type || bits.OnesCount64(uint64(c.reads)) != 2 {
		return false
	}
	for i, u := range j.units {
		if c.reads&(1<<i) != 0 && (u.kind != innerUnit || len(u.lateral) > 0) {
			return false
		}
	}
	return true
}

// addEquivalences completes the classes of the pending conditions.
func (j *joiner) addEquivalences() {
	if len(j.units) < 3 {
		return
	}
	seen := make([]bool, len(j.pending))
	for first := range seen {
		if seen[first] || !j.equatesColumns(j.pending[first]) {
			continue
		}
		members, columns := j.classOf(first, seen)
		// Two columns of one unit would have to be compared within it.
		if len(columns) < 3 || len(columns) > maxClassColumns || bits.OnesCount64(uint64(j.unitsOf(expr.Slots(columns...)))) != len(columns) {
			continue
		}
		for _, i := range members {
			j.pending[i].class = first + 1
		}
		for i, a := range columns {
			for _, b := range columns[:i] {
				reads := j.unitsOf([]int{a.Slot, b.Slot})
				if !slices.ContainsFunc(members, func(member int) bool { return j.pending[member].reads == reads }) {
					j.pending = append(j.pending, condition{j.pending[first].test.WithArgs([]*expr.Expr{b, a}), reads, first + 1})
				}
			}
		}
	}
}

// classOf returns the pending conditions that are linked with one, and their columns. It marks them as seen.
func (j *joiner) classOf(first int, seen []bool) (members []int, columns []*expr.Expr) {
	model := j.pending[first].test
	members, columns, seen[first] = []int{first}, slices.Clone(model.Args), true
	isMember := func(e *expr.Expr) bool {
		return slices.ContainsFunc(columns, func(column *expr.Expr) bool { return column.Slot == e.Slot })
	}
	for i := 0; i < len(seen); i++ {
		e := j.pending[i].test
		if seen[i] || !j.equatesColumns(j.pending[i]) || e.Call.Function != model.Call.Function || e.Call.Collation != model.Call.Collation ||
			e.Args[0].Type != model.Args[0].Type || !slices.ContainsFunc(e.Args, isMember) {
			continue
		}
		_, fresh := slice.Partition(e.Args, isMember)
		members, columns, seen[i] = append(members, i), append(columns, fresh...), true
		i = -1 // An earlier one may be linked now.
	}
	return members, columns
}

// dropEquivalents keeps, of each class's columns in a new part, only the conditions of one, so that the others need
// not be carried. It is that of the largest table, which a later join's run-time filter can spare the most.
func (j *joiner) dropEquivalents(joined unitSet) {
	columnIn := func(c condition) *expr.Expr {
		if j.unitsOf([]int{c.test.Args[0].Slot})&joined != 0 {
			return c.test.Args[0]
		}
		return c.test.Args[1]
	}
	size := func(column *expr.Expr) (rows float64) {
		if from, _ := j.sourceOf(column); from != nil {
			_, rows = stats.Largest(from.Members)
		}
		return rows
	}
	kept := map[int]*expr.Expr{}
	for _, c := range j.pending {
		if c.class != 0 && c.reads&joined != 0 && (kept[c.class] == nil || size(columnIn(c)) > size(kept[c.class])) {
			kept[c.class] = columnIn(c)
		}
	}
	j.pending = slices.DeleteFunc(j.pending, func(c condition) bool {
		return c.class != 0 && c.reads&joined != 0 && columnIn(c).Slot != kept[c.class].Slot
	})
}
