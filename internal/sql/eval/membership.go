package eval

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// memberTest sets out, for some rows that are not NULL, to a quantifier's decisive value for the members of its list, and else to the other.
type memberTest func(v *batch.Vector, rows batch.Rows, out []int64)

// membership serves IN and NOT IN over one list, by looking each value up.
func (q *quantifier) membership(t *types.Type, call *expr.Call) (_ builtin.Kernel, err error) {
	count := len(q.elements)
	q.elements = slices.DeleteFunc(q.elements, func(e types.Element) bool { return e.Null })
	listHasNull := len(q.elements) < count
	var test memberTest
	if call.Implementation.WordComparison != 0 {
		test, err = q.wordTest()
	} else {
		test, err = q.keyTest(t, call)
	}
	var present batch.Rows
	return func(call *builtin.Call) error {
		rows := dropNulls(call.Args[:1], call.Rows, call.Out, &present)
		test(call.Args[0], rows, call.Out.Words)
		for i := 0; listHasNull && i < len(rows); i++ {
			if call.Out.Words[rows[i]] != q.decisive {
				call.Out.SetNull(rows[i])
			}
		}
		return nil
	}, err
}

func (q *quantifier) wordTest() (memberTest, error) {
	words, err := memctx.Grow(q.pool, []int64(nil), len(q.elements))
	if err != nil {
		return nil, err
	}
	for _, e := range q.elements {
		words = append(words, e.Word)
	}
	slices.Sort(words)
	const mostBits = 1 << 16
	if len(words) == 0 || uint64(words[len(words)-1]-words[0]) >= mostBits {
		return func(v *batch.Vector, rows batch.Rows, out []int64) {
			for _, row := range rows {
				_, found := slices.BinarySearch(words, v.Words[row])
				out[row] = int64(batch.Bit(found)) ^ q.decisive ^ 1
			}
		}, nil
	}
	// The bit after the last member's stands for all that are out of range.
	low := words[0]
	beyond := uint64(words[len(words)-1]-low) + 1
	bitmap := make([]uint64, beyond/64+1)
	for _, word := range words {
		bitmap[(word-low)/64] |= 1 << ((word - low) % 64)
	}
	return func(v *batch.Vector, rows batch.Rows, out []int64) {
		for _, row := range rows {
			bit := min(uint64(v.Words[row]-low), beyond)
			out[row] = int64(bitmap[bit/64]>>(bit%64)&1) ^ q.decisive ^ 1
		}
	}, nil
}

func (q *quantifier) keyTest(t *types.Type, call *expr.Call) (memberTest, error) {
	keyOf, err := t.Keyer(call.Collation)
	if err != nil {
		return nil, err
	}
	if err := q.chargeTable(); err != nil {
		return nil, err
	}
	if t.IsBytewise(call.Collation) {
		set := t.NewBytesSet(q.elements)
		return func(v *batch.Vector, rows batch.Rows, out []int64) { set.Test(v.Bytes, rows, out, q.decisive) }, nil
	}
	keys := make(map[string]bool, len(q.elements))
	for _, e := range q.elements {
		keys[string(keyOf(nil, e.Datum))] = true
	}
	var key []byte
	return func(v *batch.Vector, rows batch.Rows, out []int64) {
		for _, row := range rows {
			key = keyOf(key[:0], v.Datum(row))
			out[row] = int64(batch.Bit(keys[string(key)])) ^ q.decisive ^ 1
		}
	}, nil
}

// chargeTable charges for a map of the elements' keys.
func (q *quantifier) chargeTable() (err error) {
	const entryBytes, keySpread = 64, 4
	size := len(q.elements) * entryBytes
	for _, e := range q.elements {
		size += keySpread * len(e.Bytes)
	}
	q.lookUp, err = q.pool.Charge(size)
	return err
}
