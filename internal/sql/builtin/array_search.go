package builtin

import (
	"bytes"
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (r *registry) addArraySearches() {
	r.add("arraycontains(anyarray,anyarray)", arrayRelation(elementFinder.containsAll))
	r.add("arraycontained(anyarray,anyarray)", arrayRelation(func(find elementFinder, a, b []types.Element) bool {
		return find.containsAll(b, a)
	}))
	r.add("arrayoverlap(anyarray,anyarray)", arrayRelation(elementFinder.containsAny))
	position := Function{Prepare: prepareArrayPosition}
	r.add("array_position(anycompatiblearray,anycompatible)", position)
	r.add("array_position(anycompatiblearray,anycompatible,int4)", position)
}

// elementFinder returns the position of the first element that equals a value, or -1. NULL equals nothing.
type elementFinder func(elements []types.Element, value types.Datum) int

func newElementFinder(site *Site) (elementFinder, error) {
	element := site.Args[0].Element
	if element.Collation != 0 {
		if _, err := siteCollation(site); err != nil {
			return nil, err
		}
	}
	appendKey, err := element.Keyer(site.Collation)
	if err != nil {
		return nil, err
	}
	if element.IsOwnKey(site.Collation) {
		return findIdentical, nil
	}
	var wanted, key []byte
	return func(elements []types.Element, value types.Datum) int {
		wanted = appendKey(wanted[:0], value)
		for i := range elements {
			if !elements[i].Null {
				key = appendKey(key[:0], elements[i].Datum)
				if bytes.Equal(key, wanted) {
					return i
				}
			}
		}
		return -1
	}, nil
}

func findIdentical(elements []types.Element, value types.Datum) int {
	for i := range elements {
		if e := &elements[i]; e.Word == value.Word && !e.Null && bytes.Equal(e.Bytes, value.Bytes) {
			return i
		}
	}
	return -1
}

func (find elementFinder) containsAll(whole, part []types.Element) bool {
	for i := range part {
		if part[i].Null || find(whole, part[i].Datum) < 0 {
			return false
		}
	}
	return true
}

func (find elementFinder) containsAny(whole, part []types.Element) bool {
	for i := range part {
		if !part[i].Null && find(whole, part[i].Datum) >= 0 {
			return true
		}
	}
	return false
}

func arrayRelation(holds func(find elementFinder, a, b []types.Element) bool) Function {
	return withSite(func(site *Site) (Function, error) {
		find, err := newElementFinder(site)
		left, right := newArrayArgument(site, 0), newArrayArgument(site, 1)
		return fn2(func(a, b []byte) (bool, error) {
			if err := left.load(a); err != nil {
				return false, err
			}
			if err := right.load(b); err != nil {
				return false, err
			}
			return holds(find, left.elements, right.elements), nil
		}), err
	})
}

func prepareArrayPosition(site *Site) (Kernel, error) {
	find, err := newElementFinder(site)
	array := newArrayArgument(site, 0)
	return func(c *Call) (err error) {
		for _, row := range c.Rows {
			if c.Out.Words[row], err = find.position(&array, c.Args, row); err != nil && c.absorbNull(row, err) != nil {
				return err
			}
		}
		return nil
	}, err
}

// position is array_position, in which NULL does find NULL.
func (find elementFinder) position(array *arrayArgument, args []*batch.Vector, row uint16) (int64, error) {
	if err := array.loadRow(args[0], row); err != nil {
		return 0, err
	}
	if len(array.dims) > 1 {
		return 0, sqlstate.Unsupported("searching for elements in multidimensional arrays")
	}
	wanted := args[1].Element(row)
	if len(array.dims) == 0 || wanted.Null && firstNull(array.elements) < 0 {
		return 0, errNull
	}
	lower, start := int64(array.dims[0].Lower), int64(math.MinInt32)
	if len(args) > 2 {
		if args[2].IsNull(row) {
			return 0, sqlstate.Errorf(sqlstate.NullValueNotAllowed, "initial position must not be null")
		}
		start = args[2].Words[row]
	}
	skipped := min(max(start-lower, 0), int64(len(array.elements)))
	var found int
	if rest := array.elements[skipped:]; wanted.Null {
		found = firstNull(rest)
	} else {
		found = find(rest, wanted.Datum)
	}
	if found < 0 {
		return 0, errNull
	}
	return lower + skipped + int64(found), nil
}

func prepareArrayRemove(site *Site) (Kernel, error) {
	find, err := newElementFinder(site)
	var kept types.ArrayBuilder
	return fromArray(site, func(dst []byte, array *arrayArgument, args []*batch.Vector, row uint16) ([]byte, error) {
		switch {
		case len(array.dims) == 0:
			return append(dst, array.source...), nil
		case len(array.dims) > 1:
			return nil, sqlstate.Unsupported("removing elements from multidimensional arrays")
		}
		kept.Start(site.Result, dst, site.Style.Pool)
		for i, e := range array.elements {
			if find.same(array.elements[i:i+1], args[1].Element(row)) {
				continue
			}
			if err := kept.Add(e); err != nil {
				return nil, err
			}
		}
		return kept.Finish([]types.Dimension{{Length: int32(kept.Len()), Lower: array.dims[0].Lower}})
	}), err
}

func firstNull(elements []types.Element) int {
	return slices.IndexFunc(elements, func(e types.Element) bool { return e.Null })
}
