package builtin

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/types"
)

// spans is a range or a multirange. One implementation of each operator serves both.
type spans = []types.Span

// spanTest is an operator that gives a boolean.
type spanTest func(o types.SpanOrder, a, b spans) (bool, error)

func (r *registry) addRanges() {
	r.addRangeConstructors()
	for name, test := range map[string]spanTest{
		"contains": spansContain, "contained_by": swapped(spansContain), "overlaps": spansOverlap,
		"before": byHulls(isBefore), "after": swapped(byHulls(isBefore)), "adjacent": spansAdjacent,
		"overleft":  byHulls(func(o types.SpanOrder, a, b types.Span) bool { return o.Compare(a.Upper, b.Upper) <= 0 }),
		"overright": byHulls(func(o types.SpanOrder, a, b types.Span) bool { return o.Compare(a.Lower, b.Lower) >= 0 }),
	} {
		f := spanPredicate(test)
		r.add("range_"+name+"(anyrange,anyrange)", f)
		r.add("range_"+name+"_multirange(anyrange,anymultirange)", f)
		r.add("multirange_"+name+"_range(anymultirange,anyrange)", f)
		r.add("multirange_"+name+"_multirange(anymultirange,anymultirange)", f)
	}
	for _, kind := range []string{"range", "multirange"} {
		one, two := "(any"+kind+")", "(any"+kind+",any"+kind+")"
		r.add(kind+"_contains_elem(any"+kind+",anyelement)", containsElement(0, 1))
		r.add("elem_contained_by_"+kind+"(anyelement,any"+kind+")", containsElement(1, 0))
		r.add(kind+"_union"+two, spanOperator("union", func(o types.SpanOrder, a, b spans) (spans, error) { return unionOf(o, a, b, kind == "range") }))
		r.add(kind+"_intersect"+two, spanOperator("intersection", intersectionOf))
		r.add(kind+"_intersect_agg_transfn"+two, spanOperator("intersection", intersectionOf))
		r.add(kind+"_minus"+two, spanOperator("difference", differenceOf))
		r.add("isempty"+one, ofSpans(func(s spans) types.Element { return types.Element{Datum: types.BoolDatum(len(s) == 0)} }))
		r.addBoundAccessors("lower", one, func(s spans) types.Bound { return s[0].Lower })
		r.addBoundAccessors("upper", one, func(s spans) types.Bound { return s[len(s)-1].Upper })
	}
	r.add("range_merge(anyrange,anyrange)", spanOperator("merge", func(o types.SpanOrder, a, b spans) (spans, error) {
		if len(a) == 0 || len(b) == 0 {
			return append(a, b...), nil
		}
		return append(a[:0], o.Hull(a[0], b[0])), nil
	}))
	r.add("range_merge(anymultirange)", respanned(func(s spans) spans {
		if len(s) == 0 {
			return s
		}
		return append(s[:0], hullOf(s))
	}))
	r.addSet("unnest(anymultirange)", partRows(func(site *Site, cells []types.Element, stored []byte) ([]types.Element, error) {
		all, err := site.Args[0].ChargedSpans(nil, stored, site.Style.Pool)
		for i := range all {
			cells = append(cells, nullableText(site.Outputs[0].AppendSpans(nil, all[i:i+1])))
		}
		return cells, err
	}))
}

func (r *registry) addBoundAccessors(name, args string, bound func(spans) types.Bound) {
	r.add(name+args, ofSpans(func(s spans) types.Element {
		if len(s) == 0 {
			return types.Element{Null: true}
		}
		return types.Element{Datum: bound(s).Datum, Null: bound(s).Infinite}
	}))
	r.add(name+"_inc"+args, ofSpans(func(s spans) types.Element {
		return types.Element{Datum: types.BoolDatum(len(s) > 0 && bound(s).Inclusive)}
	}))
	r.add(name+"_inf"+args, ofSpans(func(s spans) types.Element {
		return types.Element{Datum: types.BoolDatum(len(s) > 0 && bound(s).Infinite)}
	}))
}

func ofSpans(f func(spans) types.Element) Function {
	return Function{scratch: noScratch, Prepare: func(site *Site) (Kernel, error) {
		var s spans
		return func(c *Call) (err error) {
			for _, row := range c.Rows {
				if s, err = site.Args[0].ChargedSpans(s[:0], c.Args[0].Bytes[row], site.Style.Pool); err != nil {
					return err
				}
				c.Out.Store(row, f(s))
			}
			return nil
		}, nil
	}}
}

// respanned turns one range or multirange into another.
func respanned(change func(spans) spans) Function {
	return withSite(func(site *Site) (Function, error) {
		var s spans
		return build1(func(dst, stored []byte) (_ []byte, err error) {
			s, err = site.Args[0].ChargedSpans(s[:0], stored, site.Style.Pool)
			return site.Result.AppendSpans(dst, change(s)), err
		}), nil
	})
}

// spanPair reads an operator's two arguments.
type spanPair struct {
	site *Site
	a, b spans
}

func (p *spanPair) load(a, b []byte) (err error) {
	if p.a, err = p.site.Args[0].ChargedSpans(p.a[:0], a, p.site.Style.Pool); err == nil {
		p.b, err = p.site.Args[1].ChargedSpans(p.b[:0], b, p.site.Style.Pool)
	}
	return err
}

func spanPredicate(test spanTest) Function {
	f := withSite(func(site *Site) (Function, error) {
		order, err := site.Args[0].SpanOrder()
		p := spanPair{site: site}
		return fn2(func(a, b []byte) (bool, error) {
			if err := p.load(a, b); err != nil {
				return false, err
			}
			return test(order, p.a, p.b)
		}), err
	})
	f.scratch = noScratch
	return f
}

func spanOperator(name string, combine func(o types.SpanOrder, a, b spans) (spans, error)) Function {
	return withSite(func(site *Site) (Function, error) {
		order, err := site.Result.SpanOrder()
		if err == nil {
			err = order.CheckCanonical()
		}
		p := spanPair{site: site}
		return build2(func(dst, a, b []byte) ([]byte, error) {
			if err := p.load(a, b); err != nil {
				return nil, err
			}
			result, err := combine(order, p.a, p.b)
			if err == nil && len(result) > 1 && site.Result.Kind == types.Range {
				err = sqlstate.Errorf(sqlstate.DataException, "result of range %s would not be contiguous", name)
			}
			return site.Result.AppendSpans(dst, result), err
		}), err
	})
}

func containsElement(rangeArg, elementArg int) Function {
	return Function{scratch: noScratch, Prepare: func(site *Site) (Kernel, error) {
		order, err := site.Args[rangeArg].SpanOrder()
		var s spans
		return func(c *Call) (err error) {
			for _, row := range c.Rows {
				if s, err = site.Args[rangeArg].ChargedSpans(s[:0], c.Args[rangeArg].Bytes[row], site.Style.Pool); err != nil {
					return err
				}
				point := types.Bound{Datum: c.Args[elementArg].Datum(row), Inclusive: true}
				c.Out.Words[row] = boolWord(covers(order, s, types.Span{Lower: point, Upper: point}))
			}
			return nil
		}, err
	}}
}

func swapped(test spanTest) spanTest {
	return func(o types.SpanOrder, a, b spans) (bool, error) { return test(o, b, a) }
}

func hullOf(s spans) types.Span { return types.Span{Lower: s[0].Lower, Upper: s[len(s)-1].Upper} }

// byHulls makes a test that looks only at the outermost bounds, and that nothing empty passes.
func byHulls(test func(o types.SpanOrder, a, b types.Span) bool) spanTest {
	return func(o types.SpanOrder, a, b spans) (bool, error) {
		return len(a) > 0 && len(b) > 0 && test(o, hullOf(a), hullOf(b)), nil
	}
}

func isBefore(o types.SpanOrder, a, b types.Span) bool { return o.Compare(a.Upper, b.Lower) < 0 }

func spansAdjacent(o types.SpanOrder, a, b spans) (bool, error) {
	return len(a) > 0 && len(b) > 0 && (o.Touches(hullOf(a).Upper, b[0].Lower) || o.Touches(hullOf(b).Upper, a[0].Lower)), o.CheckCanonical()
}

// reaching returns the spans from the first that does not end before part.
func reaching(o types.SpanOrder, all spans, part types.Span) spans {
	i, _ := slices.BinarySearchFunc(all, part.Lower, func(s types.Span, lower types.Bound) int { return o.Compare(s.Upper, lower) })
	return all[i:]
}

func covers(o types.SpanOrder, all spans, part types.Span) bool {
	all = reaching(o, all, part)
	return len(all) > 0 && o.Compare(all[0].Lower, part.Lower) <= 0 && o.Compare(all[0].Upper, part.Upper) >= 0
}

func spansContain(o types.SpanOrder, a, b spans) (bool, error) {
	return !slices.ContainsFunc(b, func(part types.Span) bool { return !covers(o, a, part) }), nil
}

// overlapping returns the spans that share a value with part.
func overlapping(o types.SpanOrder, all spans, part types.Span) spans {
	all = reaching(o, all, part)
	if end := slices.IndexFunc(all, func(s types.Span) bool { return isBefore(o, part, s) }); end >= 0 {
		return all[:end]
	}
	return all
}

func spansOverlap(o types.SpanOrder, a, b spans) (bool, error) {
	return slices.ContainsFunc(a, func(part types.Span) bool { return len(overlapping(o, b, part)) > 0 }), nil
}

// unionOf takes equal bounds, such as 1.0 and 1.00, from the second of two ranges.
func unionOf(o types.SpanOrder, a, b spans, ofRanges bool) (spans, error) {
	merged, err := o.Merge(slices.Concat(a, b))
	if ofRanges && len(merged) < len(a)+len(b) {
		merged[0] = o.Hull(a[0], b[0])
	}
	return merged, err
}

func intersectionOf(o types.SpanOrder, a, b spans) (result spans, err error) {
	for _, part := range a {
		for _, common := range overlapping(o, b, part) {
			if o.Compare(part.Lower, common.Lower) >= 0 {
				common.Lower = part.Lower
			}
			if o.Compare(part.Upper, common.Upper) <= 0 {
				common.Upper = part.Upper
			}
			result = append(result, common)
		}
	}
	return result, nil
}

func differenceOf(o types.SpanOrder, a, b spans) (result spans, err error) {
	beyond := func(bound types.Bound) types.Bound {
		return types.Bound{Datum: bound.Datum, Inclusive: !bound.Inclusive, IsUpper: !bound.IsUpper}
	}
	for _, part := range a {
		remains := true
		for _, hole := range overlapping(o, b, part) {
			if o.Compare(part.Lower, hole.Lower) < 0 && err == nil {
				result, err = o.Append(result, types.Span{Lower: part.Lower, Upper: beyond(hole.Lower)})
			}
			part.Lower, remains = beyond(hole.Upper), o.Compare(hole.Upper, part.Upper) < 0
		}
		if remains && err == nil {
			result, err = o.Append(result, part)
		}
	}
	return result, err
}
