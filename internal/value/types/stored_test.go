package types

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/value/collation"
)

func (o *oracle) fill(t *Type, texts []string) {
	values := make([]string, len(texts))
	for i, text := range texts {
		values[i] = fmt.Sprintf("(%d, %s)", i, literal(text))
	}
	o.query(fmt.Sprintf("drop table if exists sample; create table sample (n int, v %q storage plain); insert into sample values %s",
		t.Name, strings.Join(values, ",")))
}

func TestStoredBytes(t *testing.T) {
	o := newOracle(t)
	for typ, texts := range o.validSamples() {
		o.fill(typ, texts)
		rows := o.query(`select n, concat('=', v), encode((tuple_data_split('sample'::regclass, t_data, t_infomask, t_infomask2, t_bits))[2], 'hex')
			from sample, heap_page_items(get_raw_page('sample', (ctid::text::point)[0]::int)) where t_ctid = ctid`)
		if len(rows) != len(texts) {
			t.Fatalf("%s: found %d of %d rows", typ.Name, len(rows), len(texts))
		}
		for _, row := range rows {
			stored, err := hex.DecodeString(row[2])
			o.must(err)
			if typ.Length == VarlenaLength {
				header, _ := inlineVarlena(stored)
				stored = stored[header:]
			}
			loaded, err := typ.Load(stored)
			if got := o.outcome(typ, Element{Datum: loaded}, err); got != row[1] {
				t.Errorf("%s %x: got %q, want %q", typ.Name, stored, got, row[1])
			}
			text := texts[o.number(row[0])]
			// A NaN's sign and payload are not kept.
			if parsed := o.parse(typ, text); !strings.Contains(row[1], "NaN") && (parsed.Word != loaded.Word || !bytes.Equal(parsed.Bytes, loaded.Bytes)) {
				t.Errorf("%s %q: parsed as %x, stored as %x", typ.Name, text, parsed, loaded)
			}
		}
	}
}

func TestOrderAndEquality(t *testing.T) {
	o := newOracle(t)
	for typ, texts := range o.validSamples() {
		o.fill(typ, texts)
		values := make([]Datum, len(texts))
		for i, text := range texts {
			values[i] = o.parse(typ, text)
		}
		// check runs a test on each pair, unless neither side can build what it needs.
		check := func(condition string, ours error, holds func(a, b Datum) bool) {
			result, err := o.conn.Query("select a.n, b.n, " + condition + " from sample a, sample b")
			if ours != nil || err != nil {
				if !sqlstate.Is(ours, sqlstate.Code(pgtest.SQLState(err))) {
					t.Errorf("%s, %s: got %v, want %v", typ.Name, condition, ours, err)
				}
				return
			}
			for _, row := range result.Rows {
				if a, b := o.number(*row[0]), o.number(*row[1]); holds(values[a], values[b]) != (*row[2] == "t") {
					t.Fatalf("%s, %s: want %s for %q and %q", typ.Name, condition, *row[2], texts[a], texts[b])
				}
			}
		}
		compare, err := typ.Comparer(collation.C)
		left, right := fmt.Sprintf("a.v::%q", typ.Base().Name), fmt.Sprintf("b.v::%q", typ.Base().Name)
		check(left+" < "+right, err, func(a, b Datum) bool { return compare(a, b) < 0 })
		check(left+" > "+right, err, func(a, b Datum) bool { return compare(a, b) > 0 })
		key, err := typ.Keyer(collation.C)
		check(left+" = "+right, err, func(a, b Datum) bool { return bytes.Equal(key([]byte{1}, a), key([]byte{1}, b)) })
	}
}

func TestTextEqualityNeedsNoOrder(t *testing.T) {
	array := &Type{Kind: Array, Element: &Type{Kind: Text}}
	spec := collation.Spec{Name: "absent", Provider: 'c', Collate: "xx_XX.UTF-8", Ctype: "xx_XX.UTF-8", Deterministic: true}
	if _, err := array.Keyer(collation.New(spec)); err != nil {
		t.Errorf("deterministic: %v", err)
	}
	if _, err := array.Comparer(collation.New(spec)); err == nil {
		t.Error("an absent locale has an order")
	}
	spec.Deterministic = false
	if _, err := array.Keyer(collation.New(spec)); !sqlstate.Is(err, sqlstate.FeatureNotSupported) {
		t.Errorf("nondeterministic: got %v", err)
	}
}

func TestSubscriptsAndStacking(t *testing.T) {
	o := newOracle(t)
	random := rand.New(rand.NewPCG(4, 4))
	typ := o.types["_int4"]
	texts := o.validSamples()[typ]
	pick := func() (sql string, array Datum) {
		text := texts[random.IntN(len(texts))]
		return "(" + literal(text) + "::int4[])", o.parse(typ, text)
	}
	bound := func(omitted int64) (int64, string) {
		if n := random.Int64N(7) - 2; n < 4 {
			return n, strconv.FormatInt(n, 10)
		}
		return omitted, ""
	}
	var c claims
	for range 1000 {
		sql, array := pick()
		var indexes, lower, upper []int64
		subscript, slice := sql, sql
		for range 1 + random.IntN(5)/2 {
			first, firstText := bound(math.MinInt64)
			last, lastText := bound(math.MaxInt64)
			index, indexText := bound(1)
			indexes, lower, upper = append(indexes, index), append(lower, first), append(upper, last)
			subscript, slice = subscript+"["+cmp.Or(indexText, "1")+"]", slice+"["+firstText+":"+lastText+"]"
		}
		element, err := typ.Subscript(array.Bytes, indexes)
		c.add(subscript, o.outcome(typ.Element, element, err))
		built, err := typ.AppendSlice(nil, array.Bytes, lower, upper, nil)
		c.add(slice, o.outcome(typ, Element{Datum: Datum{Bytes: built}}, err))

		otherSQL, other := pick()
		second := Element{Datum: other}
		if random.IntN(8) == 0 {
			otherSQL, second = "null::int4[]", Element{Null: true}
		}
		var stack ArrayBuilder
		stack.Start(typ, nil, nil)
		if err = cmp.Or(stack.Stack(Element{Datum: array}), stack.Stack(second)); err == nil {
			built, err = stack.FinishStack()
		}
		outcome := o.outcome(typ, Element{Datum: Datum{Bytes: built}}, err)
		c.add("array["+sql+","+otherSQL+"]", outcome)
	}
	o.verify(&c)
}
