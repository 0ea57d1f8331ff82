package builtin

import (
	"math"
	"slices"
	"sort"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// maxFilledElements is PostgreSQL's limit on an array.
const maxFilledElements = 1<<27 - 1

func (r *registry) addArrayEdits() {
	r.add("array_fill(anyelement,_int4)", Function{Prepare: prepareArrayFill})
	r.add("array_fill(anyelement,_int4,_int4)", Function{Prepare: prepareArrayFill})
	r.add("array_positions(anycompatiblearray,anycompatible)", Function{Prepare: prepareArrayPositions})
	r.add("array_replace(anycompatiblearray,anycompatible,anycompatible)", Function{Prepare: prepareArrayReplace})
	r.add("array_reverse(anyarray)", Function{Prepare: func(site *Site) (Kernel, error) {
		return rearranged(site, func(items [][]types.Element, _ []*batch.Vector, _ uint16) { slices.Reverse(items) }), nil
	}})
	for _, args := range [...]string{"(anyarray)", "(anyarray,bool)", "(anyarray,bool,bool)"} {
		r.add("array_sort"+args, Function{Prepare: prepareArraySort})
	}
	r.add("trim_array(anyarray,int4)", withSite(trimmedArray))
	r.add("width_bucket(anycompatible,anycompatiblearray)", Function{Prepare: prepareArrayBucket})
}

// fromArray serves a function of an array, and perhaps more, that is NULL if the array is.
func fromArray(site *Site, f func(dst []byte, array *arrayArgument, args []*batch.Vector, row uint16) ([]byte, error)) Kernel {
	array := newArrayArgument(site, 0)
	return BuildRows(func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
		if args[0].IsNull(row) {
			return nil, errNull
		}
		if err := array.loadRow(args[0], row); err != nil {
			return nil, err
		}
		return f(dst, &array, args, row)
	})
}

func appendList(t *types.Type, dst []byte, elements []types.Element, pool *memctx.Pool) ([]byte, error) {
	return t.AppendArray(dst, []types.Dimension{{Length: int32(len(elements)), Lower: 1}}, elements, pool)
}

// same reports whether the only one of elements is a value, or like it is NULL.
func (find elementFinder) same(elements []types.Element, value types.Element) bool {
	return elements[0].Null == value.Null && (value.Null || find(elements, value.Datum) == 0)
}

func prepareArrayPositions(site *Site) (Kernel, error) {
	find, err := newElementFinder(site)
	var positions types.ArrayBuilder
	return fromArray(site, func(dst []byte, array *arrayArgument, args []*batch.Vector, row uint16) ([]byte, error) {
		if len(array.dims) > 1 {
			return nil, sqlstate.Unsupported("searching for elements in multidimensional arrays")
		}
		positions.Start(site.Result, dst, site.Style.Pool)
		for i := range array.elements {
			if !find.same(array.elements[i:i+1], args[1].Element(row)) {
				continue
			}
			if err := positions.Add(types.Element{Datum: types.Datum{Word: int64(array.dims[0].Lower) + int64(i)}}); err != nil {
				return nil, err
			}
		}
		return positions.FinishList()
	}), err
}

func prepareArrayReplace(site *Site) (Kernel, error) {
	find, err := newElementFinder(site)
	var replaced types.ArrayBuilder
	return fromArray(site, func(dst []byte, array *arrayArgument, args []*batch.Vector, row uint16) ([]byte, error) {
		replaced.Start(site.Result, dst, site.Style.Pool)
		for i, element := range array.elements {
			if find.same(array.elements[i:i+1], args[1].Element(row)) {
				element = args[2].Element(row)
			}
			if err := replaced.Add(element); err != nil {
				return nil, err
			}
		}
		return replaced.Finish(array.dims)
	}), err
}

// rearranged changes the order of an array's items along its first dimension.
func rearranged(site *Site, arrange func(items [][]types.Element, args []*batch.Vector, row uint16)) Kernel {
	var items [][]types.Element
	var result types.ArrayBuilder
	return fromArray(site, func(dst []byte, array *arrayArgument, args []*batch.Vector, row uint16) (_ []byte, err error) {
		if len(array.elements) == 0 {
			return append(dst, array.source...), nil
		}
		count := int(array.dims[0].Length)
		if items, err = memctx.Grow(site.Style.Pool, items[:0], count); err != nil {
			return nil, err
		}
		items = slices.AppendSeq(items, slices.Chunk(array.elements, len(array.elements)/count))
		arrange(items, args, row)
		result.Start(site.Result, dst, site.Style.Pool)
		for _, item := range items {
			if err := result.AddAll(item); err != nil {
				return nil, err
			}
		}
		return result.Finish(array.dims)
	})
}

func prepareArraySort(site *Site) (Kernel, error) {
	compare, err := site.Args[0].Element.Comparer(site.Collation)
	var shape types.ArrayReader
	return rearranged(site, func(items [][]types.Element, args []*batch.Vector, row uint16) {
		direction := 1 - 2*int(boolWord(flagged(args, 1, row)))
		// NULL is the greatest value, unless it is a whole item and the third argument places it.
		nullRank := 1
		if len(args) > 2 && shape.Open(site.Args[0], args[0].Bytes[row]) == nil && len(shape.Dimensions()) == 1 {
			nullRank = direction * (1 - 2*int(boolWord(flagged(args, 2, row))))
		}
		slices.SortStableFunc(items, func(a, b []types.Element) int {
			return direction * slices.CompareFunc(a, b, func(x, y types.Element) int {
				if x.Null || y.Null {
					return nullRank * int(boolWord(x.Null)-boolWord(y.Null))
				}
				return compare(x.Datum, y.Datum)
			})
		})
	}), err
}

func trimmedArray(site *Site) (Function, error) {
	var reader types.ArrayReader
	return build2(func(dst, array []byte, n int64) ([]byte, error) {
		if err := reader.Open(site.Args[0], array); err != nil {
			return nil, err
		}
		var first types.Dimension
		if dims := reader.Dimensions(); len(dims) > 0 {
			first = dims[0]
		}
		if n < 0 || n > int64(first.Length) {
			return nil, sqlstate.Errorf(sqlstate.ArraySubscriptError, "number of elements to trim must be between 0 and %d", first.Length)
		}
		return site.Args[0].AppendSlice(dst, array, []int64{math.MinInt64}, []int64{first.Upper() - n}, site.Style.Pool)
	}), nil
}

func prepareArrayBucket(site *Site) (Kernel, error) {
	compare, err := site.Args[1].Element.Comparer(site.Collation)
	if err != nil {
		return nil, err
	}
	thresholds := newArrayArgument(site, 1)
	return wordPerRow(func(c *Call, row uint16) (int64, error) {
		switch err := thresholds.loadRow(c.Args[1], row); {
		case err != nil:
			return 0, err
		case len(thresholds.dims) > 1:
			return 0, sqlstate.Errorf(sqlstate.ArraySubscriptError, "thresholds must be one-dimensional array")
		case firstNull(thresholds.elements) >= 0:
			return 0, sqlstate.Errorf(sqlstate.NullValueNotAllowed, "thresholds array must not contain NULLs")
		}
		return int64(sort.Search(len(thresholds.elements), func(i int) bool { return compare(c.Args[0].Datum(row), thresholds.elements[i].Datum) < 0 })), nil
	}).Prepare(site)
}

func prepareArrayFill(site *Site) (Kernel, error) {
	lengths, lowers := newArrayArgument(site, 1), newArrayArgument(site, 1)
	return BuildRows(func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
		if args[1].IsNull(row) || args[len(args)-1].IsNull(row) {
			return nil, sqlstate.Errorf(sqlstate.NullValueNotAllowed, "dimension array or low bound array cannot be null")
		}
		if err := lengths.loadExtents(args[1], row); err != nil {
			return nil, err
		}
		if n := len(lengths.elements); n > types.MaxDimensions {
			return nil, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "number of array dimensions (%d) exceeds the maximum allowed (%d)", n, types.MaxDimensions)
		}
		if err := lowers.loadExtents(args[len(args)-1], row); err != nil {
			return nil, err
		}
		if len(lowers.elements) != len(lengths.elements) {
			return nil, sqlstate.Errorf(sqlstate.ArraySubscriptError, "wrong number of array subscripts").WithDetail("Low bound array has different size than dimensions array.")
		}
		value, dims, count := args[0].Element(row), make([]types.Dimension, len(lengths.elements)), min(int64(len(lengths.elements)), 1)
		for i, length := range lengths.elements {
			dims[i] = types.Dimension{Length: int32(length.Word), Lower: 1}
			if len(args) > 2 {
				dims[i].Lower = int32(lowers.elements[i].Word)
			}
			count *= length.Word
			if length.Word < 0 || count > maxFilledElements || count*int64(len(value.Bytes)) > maxValueSize {
				return nil, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", maxFilledElements)
			}
		}
		var filled types.ArrayBuilder
		filled.Start(site.Result, dst, site.Style.Pool)
		for range count {
			if err := filled.Add(value); err != nil {
				return nil, err
			}
		}
		return filled.Finish(dims)
	}), nil
}

// loadExtents loads a list that has a number for each dimension.
func (a *arrayArgument) loadExtents(v *batch.Vector, row uint16) error {
	switch err := a.loadRow(v, row); {
	case err != nil:
		return err
	case len(a.dims) > 1:
		return sqlstate.Errorf(sqlstate.ArraySubscriptError, "wrong number of array subscripts").WithDetail("Dimension array must be one dimensional.")
	case firstNull(a.elements) >= 0:
		return sqlstate.Errorf(sqlstate.NullValueNotAllowed, "dimension values cannot be null")
	}
	return nil
}
