package builtin

import (
	"bytes"
	"math"

	"github.com/pgsift/pgsift/internal/value/types"
)

// comparisonNames holds the six operators as function names spell them.
var comparisonNames = [...]struct {
	name     string
	outcomes Outcomes
}{
	{"eq", Equal}, {"ne", Less | Greater},
	{"lt", Less}, {"le", Less | Equal},
	{"gt", Greater}, {"ge", Greater | Equal},
}

// addSixComparisons adds prefix+"eq"+suffix and its five siblings.
func (r *registry) addSixComparisons(prefix, suffix string, implement func(Outcomes) Function) {
	for _, op := range comparisonNames {
		r.add(prefix+op.name+suffix, implement(op.outcomes))
	}
}

func (r *registry) addComparisons() {
	r.addOtherTypes()
	for _, pair := range integerPairs {
		r.addSixComparisons(pair.prefix, pair.args, wordComparison)
	}
	for _, pair := range floatPairs {
		r.addSixComparisons(pair.prefix, pair.args, floatComparison)
	}
	r.addSixComparisons("bool", "(bool,bool)", wordComparison)
	r.addSixComparisons("char", "(char,char)", wordComparison)
	r.addSixComparisons("oid", "(oid,oid)", wordComparison)
	r.addSixComparisons("tid", "(tid,tid)", wordComparison)
	r.addSixComparisons("enum_", "(anyenum,anyenum)", wordComparison)

	r.add("cideq(cid,cid)", wordComparison(Equal))
	r.add("xideq(xid,xid)", wordComparison(Equal))
	r.add("xidneq(xid,xid)", wordComparison(Less|Greater))
	r.add("xideqint4(xid,int4)", total2(func(a, b int64) bool { return uint32(a) == uint32(b) }))
	r.add("xidneqint4(xid,int4)", total2(func(a, b int64) bool { return uint32(a) != uint32(b) }))

	text := kindComparison(types.Text)
	r.addSixComparisons("name", "(name,name)", text)
	r.addSixComparisons("name", "text(name,text)", text)
	r.addSixComparisons("text", "name(text,name)", text)
	r.addSixComparisons("bpchar", "(bpchar,bpchar)", kindComparison(types.Bpchar))
	r.addSixComparisons("bytea", "(bytea,bytea)", kindComparison(types.Bytea))
	r.addSixComparisons("uuid_", "(uuid,uuid)", kindComparison(types.UUID))
	r.addSixComparisons("numeric_", "(numeric,numeric)", kindComparison(types.Numeric))
	r.addSixComparisons("jsonb_", "(jsonb,jsonb)", kindComparison(types.JSONB))
	r.addSixComparisons("array_", "(anyarray,anyarray)", argumentComparison)
	r.addSixComparisons("oidvector", "(oidvector,oidvector)", argumentComparison)

	for _, op := range comparisonNames {
		if op.outcomes.isEquality() {
			r.add("text"+op.name+"(text,text)", text(op.outcomes))
			continue
		}
		r.add("text_"+op.name+"(text,text)", text(op.outcomes))
		r.add("text_pattern_"+op.name+"(text,text)", total2(func(a, b []byte) bool {
			return op.outcomes.include(bytes.Compare(a, b))
		}))
		r.add("bpchar_pattern_"+op.name+"(bpchar,bpchar)", total2(func(a, b []byte) bool {
			return op.outcomes.include(bytes.Compare(types.TrimPadding(a), types.TrimPadding(b)))
		}))
	}
}

func (o Outcomes) isEquality() bool { return o == Equal || o == Less|Greater }

// include reports whether o has the outcome that a comparison function returned.
func (o Outcomes) include(order int) bool { return o.Word(order < 0, order > 0) != 0 }

// Word picks one of o's bits without a branch, which would be unpredictable.
func (o Outcomes) Word(less, greater bool) int64 {
	return int64(o) >> uint8((1+boolWord(greater)-boolWord(less))&3) & 1
}

// wordComparison compares two words as signed integers.
func wordComparison(outcomes Outcomes) Function {
	f := fromKernel(func(c *Call) error {
		a, b, out := c.Args[0].Words, c.Args[1].Words, c.Out.Words
		for _, row := range c.Rows {
			out[row] = outcomes.Word(a[row] < b[row], a[row] > b[row])
		}
		return nil
	})
	f.WordComparison = outcomes
	return f
}

// orderFloats puts NaN after every other value, and level with itself.
func orderFloats(a, b int64) (less, greater bool) {
	x, y := wordFloat(a), wordFloat(b)
	if math.IsNaN(x) || math.IsNaN(y) {
		return !math.IsNaN(x), !math.IsNaN(y)
	}
	return x < y, x > y
}

func floatComparison(outcomes Outcomes) Function {
	return fromKernel(func(c *Call) error {
		a, b, out := c.Args[0].Words, c.Args[1].Words, c.Out.Words
		for _, row := range c.Rows {
			out[row] = outcomes.Word(orderFloats(a[row], b[row]))
		}
		return nil
	})
}

// kindComparison goes by the declared kind: an argument may be of another type with the same bytes.
func kindComparison(kind types.Kind) func(Outcomes) Function {
	t := &types.Type{Kind: kind}
	return func(outcomes Outcomes) Function {
		prepare := func(site *Site) (Kernel, error) { return bytesComparison(t, site, outcomes) }
		return Function{Prepare: prepare, BytesComparison: outcomes, scratch: outcomes.scratch}
	}
}

func argumentComparison(outcomes Outcomes) Function {
	return Function{Prepare: func(site *Site) (Kernel, error) { return bytesComparison(site.Args[0], site, outcomes) }, scratch: outcomes.scratch}
}

func bytesComparison(t *types.Type, site *Site, outcomes Outcomes) (Kernel, error) {
	// Under a nondeterministic collation, comparing is cheaper than making keys.
	loose := site.Collation != nil && !site.Collation.Deterministic() && t.Kind != types.CIText
	if outcomes.isEquality() && t.Kind != types.Numeric && !loose {
		return bytesEquality(t, site, outcomes == Equal)
	}
	compare, err := t.Comparer(site.Collation)
	if err != nil {
		return nil, err
	}
	return func(c *Call) error {
		a, b, out := c.Args[0].Bytes, c.Args[1].Bytes, c.Out.Words
		for _, row := range c.Rows {
			order := compare(types.Datum{Bytes: a[row]}, types.Datum{Bytes: b[row]})
			out[row] = outcomes.Word(order < 0, order > 0)
		}
		return nil
	}, nil
}

// bytesEquality never asks for the collation's order, which this host may lack.
func bytesEquality(t *types.Type, site *Site, want bool) (Kernel, error) {
	appendKey, err := t.Keyer(site.Collation)
	if err != nil {
		return nil, err
	}
	for i, constant := range site.Constants {
		if constant != nil && !constant.Null && t.IsBytewise(site.Collation) {
			set := t.NewBytesSet([]types.Element{*constant})
			return func(c *Call) error {
				set.Test(c.Args[1-i].Bytes, c.Rows, c.Out.Words, boolWord(want))
				return nil
			}, nil
		}
	}
	if t.IsOwnKey(site.Collation) {
		return func(c *Call) error {
			a, b, out := c.Args[0].Bytes, c.Args[1].Bytes, c.Out.Words
			for _, row := range c.Rows {
				out[row] = boolWord(bytes.Equal(a[row], b[row]) == want)
			}
			return nil
		}, nil
	}
	var left, right []byte
	return total2(func(a, b []byte) bool {
		left, right = appendKey(left[:0], types.Datum{Bytes: a}), appendKey(right[:0], types.Datum{Bytes: b})
		return bytes.Equal(left, right) == want
	}).Prepare(site)
}
