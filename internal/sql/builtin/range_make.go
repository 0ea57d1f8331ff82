package builtin

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

func (r *registry) addRangeConstructors() {
	for prefix, subtype := range map[string]string{"int4": "int4", "int8": "int8", "num": "numeric", "date": "date", "ts": "timestamp", "tstz": "timestamptz"} {
		r.add(prefix+"range("+subtype+","+subtype+")", Function{Prepare: prepareRange})
		r.add(prefix+"range("+subtype+","+subtype+",text)", Function{Prepare: prepareRange})
		r.add(prefix+"multirange()", Function{Prepare: prepareMultirange})
		r.add(prefix+"multirange("+prefix+"range)", respanned(slices.Clip[spans]))
		r.add(prefix+"multirange(_"+prefix+"range)", Function{Prepare: prepareMultirange})
	}
	union := Aggregate{Prepare: prepareRangeUnion, Mergeable: neverMergeable}
	r.addAggregate("range_agg(anyrange)", union)
	r.addAggregate("range_agg(anymultirange)", union)
	r.add("multirange(anyrange)", respanned(slices.Clip[spans]))
}

// prepareRange is not strict: a NULL bound is infinite.
func prepareRange(site *Site) (Kernel, error) {
	order, err := site.Result.SpanOrder()
	var made spans
	return BuildRows(func(dst []byte, args []*batch.Vector, row uint16) (_ []byte, err error) {
		marks := []byte("[)")
		if len(args) > 2 {
			if args[2].IsNull(row) {
				return nil, sqlstate.Errorf(sqlstate.DataException, "range constructor flags argument must not be null")
			}
			marks = args[2].Bytes[row]
		}
		if len(marks) != 2 || marks[0] != '[' && marks[0] != '(' || marks[1] != ']' && marks[1] != ')' {
			return nil, sqlstate.Errorf(sqlstate.SyntaxError, "invalid range bound flags").WithHint(`Valid values are "[]", "[)", "(]", and "()".`)
		}
		lower, upper := args[0].Element(row), args[1].Element(row)
		made, err = order.Append(made[:0], types.Span{
			Lower: types.Bound{Datum: lower.Datum, Infinite: lower.Null, Inclusive: marks[0] == '['},
			Upper: types.Bound{Datum: upper.Datum, Infinite: upper.Null, Inclusive: marks[1] == ']'},
		})
		return site.Result.AppendSpans(dst, made), err
	}), err
}

func prepareMultirange(site *Site) (Kernel, error) {
	order, err := site.Result.SpanOrder()
	return BuildRows(func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
		if len(args) == 0 {
			return site.Result.AppendSpans(dst, nil), nil
		}
		dims, ranges, err := site.Args[0].Unpack(args[0].Bytes[row], nil, nil)
		if len(dims) > 1 {
			err = sqlstate.Errorf(sqlstate.CardinalityViolation, "multiranges cannot be constructed from multidimensional arrays")
		}
		var all spans
		for i := 0; i < len(ranges) && err == nil; i++ {
			if ranges[i].Null {
				return nil, sqlstate.Errorf(sqlstate.NullValueNotAllowed, "multirange values cannot contain null members")
			}
			all, err = site.Args[0].Element.Spans(all, ranges[i].Bytes)
		}
		if err == nil {
			all, err = order.Merge(all)
		}
		return site.Result.AppendSpans(dst, all), err
	}), err
}

// rangeUnion is range_agg. It keeps each group's values one after another, each behind its size.
type rangeUnion struct {
	bytesResults
	orderedInput
	site  *Site
	order types.SpanOrder
}

func prepareRangeUnion(site *Site, mem *memctx.Context) (Accumulator, error) {
	order, err := site.Result.SpanOrder()
	return &rangeUnion{bytesResults: bytesResults{groupState: groupState{mem: mem}}, site: site, order: order}, err
}

func (a *rangeUnion) Add(args []*batch.Vector, rows batch.Rows, groups []int32) error {
	for _, row := range a.notNull(args[0], rows) {
		group, value := groupOf(groups, row), args[0].Bytes[row]
		var size [4]byte
		binary.LittleEndian.PutUint32(size[:], uint32(len(value)))
		if err := cmp.Or(a.extend(group, size[:]), a.extend(group, value)); err != nil {
			return err
		}
	}
	return nil
}

func (a *rangeUnion) Results(first, n int, out *batch.Vector, mem *memctx.Context) (err error) {
	var all spans
	var stored []byte
	for i := range n {
		log := a.values.get(int32(first + i))
		if log == nil {
			out.SetNull(uint16(i))
			continue
		}
		if all, err = a.unite(all[:0], log); err != nil {
			return err
		}
		if stored, err = a.site.Style.Reserve(stored[:0], a.site.Result.MostSpanBytes(all)); err != nil {
			return err
		}
		stored = a.site.Result.AppendSpans(stored, all)
		if out.Bytes[i], err = mem.Clone(stored); err != nil {
			return err
		}
	}
	return nil
}

// unite appends the union of a group's values. It merges whenever the list has doubled, so that overlapping ranges take no room.
func (a *rangeUnion) unite(all spans, log []byte) (_ spans, err error) {
	for nextMerge := 1 << 10; len(log) > 0 && err == nil; {
		end := 4 + int(binary.LittleEndian.Uint32(log))
		all, err = a.site.Args[0].ChargedSpans(all, log[4:end], a.site.Style.Pool)
		log = log[end:]
		if err == nil && (len(all) >= nextMerge || len(log) == 0) {
			all, err = a.order.Merge(all)
			nextMerge = max(nextMerge, 2*len(all))
		}
	}
	return all, err
}
