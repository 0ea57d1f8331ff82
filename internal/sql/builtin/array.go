package builtin

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

func (r *registry) addArrays() {
	r.add("cardinality(anyarray)", withSite(func(site *Site) (Function, error) {
		var reader types.ArrayReader
		return fn1(func(array []byte) (int64, error) {
			err := reader.Open(site.Args[0], array)
			return int64(reader.Len()), err
		}), nil
	}))
	r.add("array_ndims(anyarray)", withShape(func(shape shapeReader) Function {
		return fn1(func(array []byte) (int64, error) {
			dims, err := shape(array)
			return int64(len(dims)), err
		})
	}))
	r.add("array_dims(anyarray)", withShape(func(shape shapeReader) Function {
		return build1(func(dst, array []byte) ([]byte, error) {
			dims, err := shape(array)
			return types.AppendBounds(dst, dims), err
		})
	}))
	r.add("array_length(anyarray,int4)", dimensionProperty(func(d types.Dimension) int64 { return int64(d.Length) }))
	r.add("array_lower(anyarray,int4)", dimensionProperty(func(d types.Dimension) int64 { return int64(d.Lower) }))
	r.add("array_upper(anyarray,int4)", dimensionProperty(types.Dimension.Upper))

	r.add("array_append(anycompatiblearray,anycompatible)", arrayExtension(0, 1))
	r.add("array_prepend(anycompatible,anycompatiblearray)", arrayExtension(1, 0))
	r.add("array_cat(anycompatiblearray,anycompatiblearray)", Function{Prepare: prepareArrayCat})

	r.add("array_remove(anycompatiblearray,anycompatible)", Function{Prepare: prepareArrayRemove})

	r.addArraySearches()
	r.addArrayText()
	r.addArrayEdits()
	r.addArrayAggregates()
}

// shapeReader returns an array's dimensions, or errNull if it has none.
type shapeReader func(array []byte) ([]types.Dimension, error)

func withShape(choose func(shapeReader) Function) Function {
	return withSite(func(site *Site) (Function, error) {
		var reader types.ArrayReader
		return choose(func(array []byte) ([]types.Dimension, error) {
			err := reader.Open(site.Args[0], array)
			if err == nil && len(reader.Dimensions()) == 0 {
				err = errNull
			}
			return reader.Dimensions(), err
		}), nil
	})
}

func dimensionProperty(of func(types.Dimension) int64) Function {
	return withShape(func(shape shapeReader) Function {
		return fn2(func(array []byte, dimension int64) (int64, error) {
			dims, err := shape(array)
			if err != nil {
				return 0, err
			}
			if dimension < 1 || dimension > int64(len(dims)) {
				return 0, errNull
			}
			return of(dims[dimension-1]), nil
		})
	})
}

// arrayArgument holds the elements of an argument's latest value, so that a constant is unpacked once.
type arrayArgument struct {
	arrayType *types.Type
	pool      *memctx.Pool
	// source is a private copy, which the elements point into.
	source   []byte
	dims     []types.Dimension
	elements []types.Element
}

func newArrayArgument(site *Site, arg int) arrayArgument {
	return arrayArgument{arrayType: site.Args[arg], pool: site.Style.Pool}
}

func (a *arrayArgument) load(array []byte) (err error) {
	if len(a.source) > 0 && bytes.Equal(a.source, array) {
		return nil
	}
	if a.source, err = memctx.Append(a.pool, a.source[:0], array...); err != nil {
		return err
	}
	if a.dims, a.elements, err = a.arrayType.ChargedUnpack(a.source, a.dims[:0], a.elements[:0], a.pool); err != nil {
		a.source = a.source[:0]
	}
	return err
}

// loadRow takes a NULL for an empty array.
func (a *arrayArgument) loadRow(v *batch.Vector, row uint16) error {
	if v.IsNull(row) {
		a.source, a.dims, a.elements = a.source[:0], a.dims[:0], a.elements[:0]
		return nil
	}
	return a.load(v.Bytes[row])
}

// BuildRows is like build1 for a function that is not strict: f looks at the arguments itself.
func BuildRows(f func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error)) Kernel {
	var result builder
	return func(c *Call) error {
		for _, row := range c.Rows {
			built, err := f(result.empty(), c.Args, row)
			if err := result.keep(c, row, built, err); err != nil {
				return err
			}
		}
		return nil
	}
}

// openRow takes a NULL for an empty array.
func openRow(r *types.ArrayReader, t *types.Type, v *batch.Vector, row uint16) error {
	if v.IsNull(row) {
		*r = types.ArrayReader{}
		return nil
	}
	return r.Open(t, v.Bytes[row])
}

// arrayExtension appends or prepends an element, as the order of the arguments says. The lower bound stays.
func arrayExtension(arrayArg, elementArg int) Function {
	return Function{Prepare: func(site *Site) (Kernel, error) {
		var array types.ArrayReader
		var result types.ArrayBuilder
		return BuildRows(func(dst []byte, args []*batch.Vector, row uint16) (_ []byte, err error) {
			if err := openRow(&array, site.Args[arrayArg], args[arrayArg], row); err != nil {
				return dst, err
			}
			dimension := types.Dimension{Length: int32(array.Len() + 1), Lower: 1}
			if dims := array.Dimensions(); len(dims) > 1 {
				return dst, sqlstate.Errorf(sqlstate.DataException, "argument must be empty or one-dimensional array")
			} else if len(dims) == 1 {
				dimension.Lower = dims[0].Lower
			}
			result.Start(site.Result, dst, site.Style.Pool)
			switch element := args[elementArg].Element(row); {
			case arrayArg < elementArg:
				err = cmp.Or(result.AddRest(&array), result.Add(element))
			case dimension.Lower == math.MinInt32:
				// The new element is first given the subscript below the lower bound.
				err = sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "integer out of range")
			default:
				err = cmp.Or(result.Add(element), result.AddRest(&array))
			}
			if err != nil {
				return dst, err
			}
			return result.Finish([]types.Dimension{dimension})
		}), nil
	}}
}

func prepareArrayCat(site *Site) (Kernel, error) {
	var left, right types.ArrayReader
	var result types.ArrayBuilder
	var dims []types.Dimension
	return BuildRows(func(dst []byte, args []*batch.Vector, row uint16) (_ []byte, err error) {
		if args[0].IsNull(row) && args[1].IsNull(row) {
			return dst, errNull
		}
		if err := cmp.Or(openRow(&left, site.Args[0], args[0], row), openRow(&right, site.Args[1], args[1], row)); err != nil {
			return dst, err
		}
		switch {
		case len(right.Dimensions()) == 0 && !args[0].IsNull(row):
			return site.Style.Append(dst, args[0].Bytes[row])
		case len(left.Dimensions()) == 0:
			return site.Style.Append(dst, args[1].Bytes[row])
		}
		if dims, err = appendJoinedShape(dims[:0], left.Dimensions(), right.Dimensions()); err != nil {
			return dst, err
		}
		result.Start(site.Result, dst, site.Style.Pool)
		if err := cmp.Or(result.AddRest(&left), result.AddRest(&right)); err != nil {
			return dst, err
		}
		return result.Finish(dims)
	}), nil
}

// appendJoinedShape joins two arrays along the first dimension. One with a dimension fewer becomes a single sub-array.
func appendJoinedShape(dst, a, b []types.Dimension) ([]types.Dimension, error) {
	if len(a) < len(b) {
		a, b = b, a
	}
	added := int32(1)
	if len(a) == len(b) {
		added, b = b[0].Length, b[1:]
	}
	if !slices.Equal(a[1:], b) {
		return dst, sqlstate.Errorf(sqlstate.ArraySubscriptError, "cannot concatenate incompatible arrays")
	}
	return append(append(dst, types.Dimension{Length: a[0].Length + added, Lower: a[0].Lower}), b...), nil
}
