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
		seen += len(call.Rows)
		if seen < fewestRows {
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
			sawNull[row] = listHasNull
			if call.Args[0].IsNull(row) {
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

// elementwise compares each row's value with its array's elements. The pairs of many rows make one batch.
func (q *quantifier) elementwise(compare builtin.Kernel, pairs *builtin.Call, capacity int) builtin.Kernel {
	b := &pairBatch{decisive: q.decisive, compare: compare, pairs: pairs, owners: make(batch.Rows, 0, capacity), sawNull: make([]bool, capacity)}
	var reader types.ArrayReader
	return func(call *builtin.Call) (err error) {
		b.out, b.owners = call.Out.Words, b.owners[:0]
		for _, row := range call.Rows {
			b.out[row], b.sawNull[row] = q.decisive^1, call.Args[1].IsNull(row)
			if b.sawNull[row] {
				continue
			}
			if err = reader.Open(q.array, call.Args[1].Bytes[row]); err == nil {
				err = b.add(call.Args[0], row, &reader)
			}
			if err != nil {
				return err
			}
		}
		if err := b.flush(); err != nil {
			return err
		}
		for _, row := range call.Rows {
			q.result(call.Out, row, b.out[row] == q.decisive, b.sawNull[row])
		}
		return nil
	}
}

// pairBatch gathers the pairs, free of NULLs, that are yet to be compared.
type pairBatch struct {
	decisive int64
	compare  builtin.Kernel
	pairs    *builtin.Call
	// owners has the row of each pair. out and sawNull are by row.
	owners  batch.Rows
	out     []int64
	sawNull []bool
}

func (b *pairBatch) add(values *batch.Vector, row uint16, elements *types.ArrayReader) error {
	for b.out[row] != b.decisive && elements.Next() {
		if elements.Element.Null || values.IsNull(row) {
			b.sawNull[row] = true
			continue
		}
		at := uint16(len(b.owners))
		b.pairs.Args[0].Set(at, values.Datum(row))
		b.pairs.Args[1].Set(at, types.Datum{Word: elements.Element.Word, Bytes: elements.Element.Bytes})
		b.owners = append(b.owners, row)
		if len(b.owners) == cap(b.owners) {
			if err := b.flush(); err != nil {
				return err
			}
		}
	}
	return elements.Err()
}

func (b *pairBatch) flush() error {
	owners, results := b.owners, b.pairs.Out
	if len(owners) == 0 {
		return nil
	}
	results.Reset()
	b.pairs.Rows, b.owners = batch.First(len(owners)), owners[:0]
	if err := b.compare(b.pairs); err != nil {
		return err
	}
	for i, row := range owners {
		if results.IsNull(uint16(i)) {
			b.sawNull[row] = true
		} else if results.Words[i] == b.decisive {
			b.out[row] = b.decisive
		}
	}
	return nil
}
