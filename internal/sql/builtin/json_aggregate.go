package builtin

import (
	"cmp"
	"errors"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

func (r *registry) addJSONAggregates(typeName string) {
	for _, suffix := range [...]string{"", "_strict"} {
		aggregate := Aggregate{
			Prepare: func(site *Site, mem *memctx.Context) (Accumulator, error) {
				a := &jsonAccumulator{site: site, maker: newJSONBMaker(site), skipsNulls: suffix != ""}
				a.mem = mem
				return a, a.init()
			},
			Mergeable: neverMergeable,
		}
		if typeName == "jsonb" {
			r.addAggregate("jsonb_agg"+suffix+"(anyelement)", jsonbArrayAggregate(suffix != ""))
		} else {
			r.addAggregate("json_agg"+suffix+"(anyelement)", aggregate)
		}
		r.addAggregate(typeName+"_object_agg"+suffix+"(any,any)", aggregate)
		r.addAggregate(typeName+"_object_agg_unique"+suffix+"(any,any)", checkingKeys(aggregate))
	}
}

// jsonAccumulator keeps the text that goes between each group's brackets.
type jsonAccumulator struct {
	stringAccumulator
	site             *Site
	skipsNulls       bool
	opening, closing string
	item             rowText
	// ownLine is set if each value that is not NULL, but for the first, starts a line.
	ownLine      bool
	maker        *jsonbMaker
	text, stored []byte
}

func (a *jsonAccumulator) init() error {
	input, style := a.site.Args, a.site.Style
	if len(input) == 2 {
		write, err := newMemberWriter(input[0], input[1], style, nullKeyError(a.site))
		a.opening, a.closing = "{ ", " }"
		a.item = func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
			return write(dst, args[0].Element(row), args[1].Element(row))
		}
		return err
	}
	write, err := newJSONWriter(input[0], style, compactSeparator)
	a.opening, a.closing, a.ownLine = "[", "]", input[0].Kind == types.Array || input[0].Kind == types.Composite
	a.item = func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
		return write.element(dst, args[0].Element(row), style)
	}
	return err
}

func (a *jsonAccumulator) Add(args []*batch.Vector, rows batch.Rows, groups []int32) (err error) {
	for _, row := range rows {
		group, null := groupOf(groups, row), args[len(args)-1].IsNull(row)
		a.text = a.text[:0]
		if len(a.values.get(group)) > 0 {
			a.text = append(a.text, ", "...)
			if a.ownLine && !null {
				a.text = append(a.text, "\n "...)
			}
		}
		if null && a.skipsNulls {
			a.text = a.text[:0]
			if len(args) == 2 && args[0].IsNull(row) {
				return nullKeyError(a.site)
			}
		} else if a.text, err = a.item(a.text, args, row); err != nil {
			return err
		}
		if err := a.extend(group, a.text); err != nil {
			return err
		}
	}
	return nil
}

func (a *jsonAccumulator) Results(first, n int, out *batch.Vector, mem *memctx.Context) (err error) {
	for _, row := range batch.First(n) {
		items := a.values.get(int32(first) + int32(row))
		if items == nil {
			out.SetNull(row)
			continue
		}
		if a.text, err = a.site.Style.Reserve(a.text[:0], len(items)); err != nil {
			return err
		}
		a.text = append(append(append(a.text, a.opening...), items...), a.closing...)
		result := a.text
		if a.site.Result.Kind == types.JSONB {
			if a.stored, err = a.maker.appendParsed(a.stored[:0], a.text); err != nil {
				return err
			}
			result, a.text = a.stored, unlessLarge(a.text)
		}
		if out.Bytes[row], err = mem.Clone(result); err != nil {
			return err
		}
	}
	a.text, a.stored = unlessLarge(a.text), unlessLarge(a.stored)
	return nil
}

func checkingKeys(objects Aggregate) Aggregate {
	return Aggregate{Mergeable: neverMergeable, Prepare: func(site *Site, mem *memctx.Context) (_ Accumulator, err error) {
		a := new(uniqueKeysAccumulator)
		a.keys.mem = mem
		if a.list, err = newKeyList(site, site.Args[0]); err != nil {
			return nil, err
		}
		a.Accumulator, err = objects.Prepare(site, mem)
		return a, err
	}}
}

// uniqueKeysAccumulator keeps each group's keys beside its object.
type uniqueKeysAccumulator struct {
	Accumulator
	keys stringAccumulator
	list *keyList
	text []byte
}

func (a *uniqueKeysAccumulator) Grow(n int) error {
	return cmp.Or(a.keys.Grow(n), a.Accumulator.Grow(n))
}

func (a *uniqueKeysAccumulator) Add(args []*batch.Vector, rows batch.Rows, groups []int32) (err error) {
	for _, row := range rows {
		a.text, err = a.list.append(a.text[:0], args[0], row)
		switch {
		case errors.Is(err, errNullJSONKey):
			// For json, a key that came twice before this row is the earlier fault.
			return cmp.Or(a.list.check(a.keys.values.get(groupOf(groups, row))), err)
		case err != nil:
			return err
		}
		if err := a.keys.extend(groupOf(groups, row), a.text); err != nil {
			return err
		}
	}
	return a.Accumulator.Add(args, rows, groups)
}

func (a *uniqueKeysAccumulator) Results(first, n int, out *batch.Vector, mem *memctx.Context) error {
	for group := first; group < first+n; group++ {
		if err := a.list.check(a.keys.values.get(int32(group))); err != nil {
			return err
		}
	}
	return a.Accumulator.Results(first, n, out, mem)
}
