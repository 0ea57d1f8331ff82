package builtin

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// jsonbConverter gives a value as to_jsonb does. The result lives until its next call, and as long as the argument.
//
// What a jsonWriter writes is the definition. The usual types are spared that text and its parsing.
type jsonbConverter func(types.Datum) (jsonb.Value, error)

func (convert jsonbConverter) element(value types.Element) (jsonb.Value, error) {
	if value.Null {
		return jsonb.Value{}, nil
	}
	return convert(value.Datum)
}

func newJSONBConverter(t *types.Type, site *Site) (jsonbConverter, error) {
	switch t.Kind {
	case types.Bool:
		return func(d types.Datum) (jsonb.Value, error) { return jsonb.BoolValue(d.Word != 0), nil }, nil
	case types.Int2, types.Int4, types.Int8:
		var stored []byte
		return func(d types.Datum) (jsonb.Value, error) {
			stored = numeric.AppendInt(stored[:0], d.Word)
			return jsonb.NumberValue(stored), nil
		}, nil
	case types.Text, types.Bpchar:
		return func(d types.Datum) (jsonb.Value, error) { return jsonb.StringValue(d.Bytes), nil }, nil
	case types.JSONB:
		return func(d types.Datum) (jsonb.Value, error) { return jsonb.Root(d.Bytes) }, nil
	case types.Array:
		return arrayJSONBConverter(t, site)
	case types.Composite:
		return recordJSONBConverter(t, site)
	}
	parse, err := parsingJSONBConverter(t, site)
	if t.Kind != types.Numeric {
		return parse, err
	}
	return func(d types.Datum) (jsonb.Value, error) {
		if numeric.IsSpecial(d.Bytes) {
			return parse(d)
		}
		return jsonb.NumberValue(d.Bytes), nil
	}, err
}

func parsingJSONBConverter(t *types.Type, site *Site) (jsonbConverter, error) {
	write, err := newJSONWriter(t, site.Style, compactSeparator)
	maker := newJSONBMaker(site)
	var text, stored []byte
	return func(d types.Datum) (_ jsonb.Value, err error) {
		if text, err = write(unlessLarge(text)[:0], d); err != nil {
			return jsonb.Value{}, err
		}
		if t.Kind != types.JSON && text[0] == '"' && bytes.IndexByte(text, '\\') < 0 {
			return jsonb.StringValue(text[1 : len(text)-1]), nil
		}
		if stored, err = maker.appendParsed(unlessLarge(stored)[:0], text); err != nil {
			return jsonb.Value{}, err
		}
		return jsonb.Root(stored)
	}, err
}

// jsonbContainer makes one container after another in its own buffer.
type jsonbContainer struct {
	jsonb.Builder
	stored []byte
}

func newJSONBContainer(site *Site) *jsonbContainer {
	return &jsonbContainer{Builder: jsonb.Builder{Pool: site.Style.Pool}}
}

func (c *jsonbContainer) make(kind jsonb.Kind, count int, child jsonb.Child) (_ jsonb.Value, err error) {
	if c.stored, err = c.AppendContainer(unlessLarge(c.stored)[:0], kind, count, child); err != nil {
		return jsonb.Value{}, err
	}
	return jsonb.Root(c.stored)
}

func arrayJSONBConverter(t *types.Type, site *Site) (jsonbConverter, error) {
	convert, elementErr := newJSONBConverter(t.Element, site)
	parse, parseErr := parsingJSONBConverter(t, site)
	array := newJSONBContainer(site)
	var reader types.ArrayReader
	var next jsonb.Child = func(int) ([]byte, jsonb.Value, error) {
		if !reader.Next() {
			return nil, jsonb.Value{}, reader.Err()
		}
		value, err := convert.element(reader.Element)
		return nil, value, err
	}
	return func(d types.Datum) (jsonb.Value, error) {
		if err := reader.Open(t, d.Bytes); err != nil {
			return jsonb.Value{}, err
		}
		if len(reader.Dimensions()) > 1 {
			return parse(d)
		}
		return array.make(jsonb.Array, reader.Len(), next)
	}, cmp.Or(elementErr, parseErr)
}

func recordJSONBConverter(t *types.Type, site *Site) (jsonbConverter, error) {
	type member struct {
		key     []byte
		field   int
		convert jsonbConverter
	}
	var members []member
	for i, field := range t.Fields {
		if field.Dropped {
			continue
		}
		convert, err := newJSONBConverter(field.Type, site)
		if err != nil {
			return nil, err
		}
		members = append(members, member{[]byte(field.Name), i, convert})
	}
	// Sorting once spares the builder that for each row.
	slices.SortStableFunc(members, func(a, b member) int { return jsonb.CompareKeys(a.key, b.key) })
	object := newJSONBContainer(site)
	var fields []types.Element
	next := func(i int) ([]byte, jsonb.Value, error) {
		value, err := members[i].convert.element(fields[members[i].field])
		return members[i].key, value, err
	}
	return func(d types.Datum) (_ jsonb.Value, err error) {
		if fields, err = t.UnpackRecord(d.Bytes, fields[:0]); err != nil {
			return jsonb.Value{}, err
		}
		return object.make(jsonb.Object, len(members), next)
	}, nil
}

var toJSONB = Function{Prepare: func(site *Site) (Kernel, error) {
	convert, err := newJSONBConverter(site.Args[0], site)
	return BuildRows(func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
		value, err := convert(args[0].Datum(row))
		if err != nil {
			return nil, err
		}
		return value.AppendStored(dst, site.Style.Pool)
	}), err
}}

// buildJSONB returns jsonb_build_array or jsonb_build_object.
func buildJSONB(kind jsonb.Kind) Function {
	return Function{Prepare: func(site *Site) (_ Kernel, err error) {
		step, converters := 1, make([]jsonbConverter, len(site.Args))
		if kind == jsonb.Object {
			step = 2
		}
		for i, t := range site.Args {
			if kind == jsonb.Object && (len(site.Args)%2 != 0 || i%2 == 0 && t.Kind != types.Text && t.Kind != types.Unknown) {
				// Other keys are written as text, and may be faults.
				return jsonBuilder(JSONOptions{}.object).Prepare(site)
			}
			if converters[i], err = newJSONBConverter(t, site); err != nil {
				return nil, err
			}
		}
		builder := &jsonb.Builder{Pool: site.Style.Pool}
		return BuildRows(func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
			return builder.AppendContainer(dst, kind, len(args)/step, func(i int) (key []byte, value jsonb.Value, err error) {
				at := (i+1)*step - 1
				if kind == jsonb.Object {
					if args[at-1].IsNull(row) {
						return nil, value, errNullJSONBKey
					}
					key = args[at-1].Bytes[row]
				}
				value, err = converters[at].element(args[at].Element(row))
				return key, value, err
			})
		}), nil
	}}
}

// jsonbArrayAccumulator is jsonb_agg. It converts a group's values once all are known.
type jsonbArrayAccumulator struct {
	logAccumulator
	convert    jsonbConverter
	skipsNulls bool
}

func jsonbArrayAggregate(skipsNulls bool) Aggregate {
	return Aggregate{Mergeable: neverMergeable, Prepare: func(site *Site, mem *memctx.Context) (Accumulator, error) {
		convert, err := newJSONBConverter(site.Args[0], site)
		return &jsonbArrayAccumulator{newLogAccumulator(site, mem), convert, skipsNulls}, err
	}}
}

func (a *jsonbArrayAccumulator) Add(args []*batch.Vector, rows batch.Rows, groups []int32) (err error) {
	for _, row := range rows {
		if a.skipsNulls && args[0].IsNull(row) {
			err = a.extend(groupOf(groups, row), nil)
		} else {
			err = a.log(groupOf(groups, row), args[0], row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *jsonbArrayAccumulator) Results(first, n int, out *batch.Vector, mem *memctx.Context) error {
	array := newJSONBContainer(a.site)
	for _, row := range batch.First(n) {
		values, count := a.logOf(first+int(row)), 0
		if values.entries == nil {
			out.SetNull(row)
			continue
		}
		for rest := values; len(rest.entries) > 0; count++ {
			rest.next()
		}
		result, err := array.make(jsonb.Array, count, func(int) ([]byte, jsonb.Value, error) {
			value, err := a.convert.element(values.next())
			return nil, value, err
		})
		if err == nil {
			out.Bytes[row], err = mem.Clone(result.Bytes())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
