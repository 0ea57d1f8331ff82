package eval

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// quantifier computes ANY, which one true comparison decides, or ALL, which one false one does.
type quantifier struct {
	decisive int64
	array    *types.Type
	pool     *memctx.Pool
	dims     []types.Dimension
	elements []types.Element
	// lookUp is the charge for the latest membership's table.
	lookUp memctx.Charge
}

func (q *quantifier) unpack(array []byte) (err error) {
	q.dims, q.elements, err = q.array.ChargedUnpack(array, q.dims[:0], q.elements[:0], q.pool)
	return err
}

func (q *quantifier) result(out *batch.Vector, row uint16, decided, sawNull bool) {
	switch {
	case decided:
		out.Words[row] = q.decisive
	case sawNull:
		out.SetNull(row)
	default:
		out.Words[row] = q.decisive ^ 1
	}
}

func (c *Compiler) quantified(e *expr.Expr) (builtin.Kernel, error) {
	value, array := e.Args[0], e.Args[1]
	q, listTest := &quantifier{array: array.Type, pool: c.style.Pool}, builtin.Less|builtin.Greater
	if e.Op == expr.Any {
		q.decisive, listTest = 1, builtin.Equal
	}
	isList := e.Call.Outcomes() == listTest && (e.Call.Implementation.WordComparison != 0 || value.Type.Kind == array.Type.Element.Kind)
	if array.IsConst() {
		if err := q.unpack(array.Value.Bytes); err != nil {
			return nil, err
		}
		if isList && len(q.elements) > 0 {
			return q.membership(value.Type, e.Call)
		}
	}
	// Each of a few constants gets a kernel of its own, which keeps its pattern compiled.
	const mostKernels = 256
	compare := make([]builtin.Kernel, min(max(len(q.elements), 1), mostKernels))
	var err error
	for i := range compare {
		if compare[i], err = c.prepare(e.Call, []*types.Type{value.Type, array.Type.Element}, nil, e.Type); err != nil {
			return nil, err
		}
	}
	var vectors [3]*batch.Vector
	for i, t := range []*types.Type{value.Type, array.Type.Element, e.Type} {
		if vectors[i], err = batch.NewShortVector(c.mem, t.Kind, c.capacity); err != nil {
			return nil, err
		}
	}
	pairs := &builtin.Call{Args: vectors[:2], Out: vectors[2], Mem: c.scratch}
	if len(q.elements) > 0 {
		return q.constantwise(compare, pairs, c.capacity), nil
	}
	kernel := q.elementwise(compare[0], pairs, c.capacity)
	if _, err := value.Type.Keyer(e.Call.Collation); isList && err == nil {
		kernel = q.indexingRepeats(kernel, value.Type, e.Call)
	}
	return kernel, nil
}

// indexingRepeats turns to membership once many rows bring the same long array, as a subquery's result does.
func (q *quantifier) indexingRepeats(plain builtin.Kernel, t *types.Type, test *expr.Call) builtin.Kernel {
	const shortest, fewestRows = 128, 16
	var last []byte
	var seen int
	var lookUp builtin.Kernel
	return func(call *builtin.Call) (err error) {
		arrays := call.Args[1]
		array := arrays.Bytes[call.Rows[0]]
		if slices.ContainsFunc(call.Rows, func(row uint16) bool {
			return arrays.IsNull(row) || len(array) < shortest || !bytes.Equal(arrays.Bytes[row], array)
		}) {
			return plain(call)
		}
		if !bytes.Equal(array, last) {
			seen, lookUp = 0, nil
			if last, err = memctx.Append(q.pool, last[:0], array...); err != nil {
				return err
			}
		}
		if seen += len(call.Rows); seen < fewestRows {
			return plain(call)
		}
		if lookUp == nil {
			if err := q.unpack(last); err != nil || len(q.elements) == 0 {
				return cmp.Or(err, plain(call))
			}
			if lookUp, err = q.membership(t, test); err != nil {
				return err
			}
		}
		return lookUp(call)
	}
}

// constantwise compares all undecided rows with one element of a constant array after another.
func (q *quantifier) constantwise(compare []builtin.Kernel, pairs *builtin.Call, capacity int) builtin.Kernel {
	listHasNull := slices.ContainsFunc(q.elements, func(e types.Element) bool { return e.Null })
	sawNull := make([]bool, capacity)
	var open batch.Rows
	return func(call *builtin.Call) error {
		open, pairs.Args[0] = open[:0], call.Args[0]
		for _, row := range call.Rows {
			if sawNull[row] = listHasNull; call.Args[0].IsNull(row) {
				call.Out.SetNull(row)
			} else {
				open = append(open, row)
			}
		}
		for i := 0; i < len(q.elements) && len(open) > 0; i++ {
			if q.elements[i].Null {
				continue
			}
			fill(pairs.Args[1], q.elements[i], open)
			pairs.Rows = open
			pairs.Out.Reset()
			if err := compare[i%len(compare)](pairs); err != nil {
				return err
			}
			open = slices.DeleteFunc(open, func(row uint16) bool {
				sawNull[row] = sawNull[row] || pairs.Out.IsNull(row)
				call.Out.Words[row] = q.decisive
				return !pairs.Out.IsNull(row) && pairs.Out.Words[row] == q.decisive
			})
		}
		for _, row := range open {
			q.result(call.Out, row, false, sawNull[row])
		}
		return nil
	}
}

// elementwise compares each row's value with its array's elements, as a batch of their own.
func (q *quantifier) elementwise(compare builtin.Kernel, pairs *builtin.Call, capacity int) builtin.Kernel {
	var present batch.Rows
	var reader types.ArrayReader
	return func(call *builtin.Call) error {
		for _, row := range call.Rows {
			if call.Args[1].IsNull(row) {
				call.Out.SetNull(row)
				continue
			}
			if err := reader.Open(q.array, call.Args[1].Bytes[row]); err != nil {
				return err
			}
			decided, sawNull := false, false
			for all := readPart(&reader, pairs.Args[1], capacity); len(all) > 0; all = readPart(&reader, pairs.Args[1], capacity) {
				fill(pairs.Args[0], call.Args[0].Element(row), all)
				pairs.Out.Reset()
				pairs.Rows = dropNulls(pairs.Args, all, pairs.Out, &present)
				if err := compare(pairs); err != nil {
					return err
				}
				sawNull = sawNull || pairs.Out.HasNulls() && slices.ContainsFunc(all, pairs.Out.IsNull)
				if decided = slices.ContainsFunc(all, func(i uint16) bool { return !pairs.Out.IsNull(i) && pairs.Out.Words[i] == q.decisive }); decided {
					break
				}
			}
			if err := reader.Err(); err != nil {
				return err
			}
			q.result(call.Out, row, decided, sawNull)
		}
		return nil
	}
}
