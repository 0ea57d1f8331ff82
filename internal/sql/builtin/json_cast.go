package builtin

import (
	"bytes"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (r *registry) addJSONCasts() {
	for _, w := range integerWidths {
		r.add(w.name+"(jsonb)", jsonbNumberCast(w.sqlName, w.fromNumeric))
	}
	r.add("float4(jsonb)", jsonbNumberCast("real", func(n []byte) (float64, error) { return numeric.Float(n, 32) }))
	r.add("float8(jsonb)", jsonbNumberCast("double precision", func(n []byte) (float64, error) { return numeric.Float(n, 64) }))
	r.add("numeric(jsonb)", jsonbNumberCast("numeric", func(n []byte) ([]byte, error) { return n, nil }))
	r.add("bool(jsonb)", fn1(func(stored []byte) (bool, error) {
		root, err := jsonb.Root(stored)
		if err == nil && root.Kind() != jsonb.True && root.Kind() != jsonb.False {
			err = jsonbCastFailure(root.Kind(), "boolean")
		}
		return root.Kind() == jsonb.True, err
	}))
	r.add("to_jsonb(anyelement)", Function{Prepare: func(site *Site) (Kernel, error) {
		convert, err := newJSONBConverter(site.Args[0], site.Style)
		return buildRows(func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
			node, err := convert(args[0].Datum(row))
			return appendJSONBNode(dst, node, err)
		}), err
	}})
}

func jsonbNumberCast[R scalar](target string, convert func(number []byte) (R, error)) Function {
	return fn1(func(stored []byte) (result R, err error) {
		root, err := jsonb.Root(stored)
		if err != nil {
			return result, err
		}
		if root.Kind() != jsonb.Number {
			return result, jsonbCastFailure(root.Kind(), target)
		}
		return convert(root.Bytes())
	})
}

// jsonbCastFailure is the outcome for a value of the wrong kind. JSON's null becomes NULL.
func jsonbCastFailure(kind jsonb.Kind, target string) error {
	name := kind.String()
	switch kind {
	case jsonb.Null:
		return errNull
	case jsonb.Number:
		name = "numeric"
	}
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, "cannot cast jsonb %s to type %s", name, target)
}

// jsonbConverter is to_jsonb for one type.
type jsonbConverter func(types.Datum) (jsonb.Node, error)

func newJSONBConverter(t *types.Type, style *types.Style) (jsonbConverter, error) {
	switch t.Kind {
	case types.Bool:
		return func(d types.Datum) (jsonb.Node, error) { return jsonb.NodeOf(jsonb.BoolValue(d.Word != 0)), nil }, nil
	case types.JSON:
		return func(d types.Datum) (jsonb.Node, error) { return jsonb.Parse(d.Bytes, style.SingleByte) }, nil
	case types.JSONB:
		return func(d types.Datum) (jsonb.Node, error) {
			root, err := jsonb.Root(d.Bytes)
			return jsonb.NodeOf(root), err
		}, nil
	case types.Array:
		return arrayToJSONB(t, style)
	case types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric:
		return printedToJSONB(t, style, func(text []byte) (jsonb.Value, error) {
			// JSON has no numbers for NaN and Infinity.
			if bytes.ContainsAny(text, "NI") {
				return jsonb.StringValue(text), nil
			}
			number, err := numeric.Parse(string(text), types.NoModifier)
			return jsonb.NumberValue(number), err
		})
	case types.Date, types.Timestamp, types.TimestampTZ:
		iso := *style
		if err := iso.Datetime.SetDateStyle("ISO"); err != nil {
			return nil, err
		}
		return printedToJSONB(t, &iso, func(text []byte) (jsonb.Value, error) { return jsonb.StringValue(isoToXSD(text)), nil })
	}
	return printedToJSONB(t, style, func(text []byte) (jsonb.Value, error) { return jsonb.StringValue(text), nil })
}

func printedToJSONB(t *types.Type, style *types.Style, convert func(text []byte) (jsonb.Value, error)) (jsonbConverter, error) {
	printValue, err := t.Printer(style)
	return func(d types.Datum) (jsonb.Node, error) {
		text, err := printValue(nil, d)
		if err != nil {
			return jsonb.Node{}, err
		}
		value, err := convert(text)
		return jsonb.NodeOf(value), err
	}, err
}

// isoToXSD rewrites a date or timestamp so that a T precedes its time, and its offset has minutes.
func isoToXSD(text []byte) []byte {
	body := bytes.TrimSuffix(text, []byte(" BC"))
	space := bytes.IndexByte(body, ' ')
	if space < 0 {
		return text
	}
	text[space] = 'T'
	if sign := body[len(body)-len("+00")]; sign == '+' || sign == '-' {
		return slices.Insert(text, len(body), ':', '0', '0')
	}
	return text
}

func arrayToJSONB(t *types.Type, style *types.Style) (jsonbConverter, error) {
	convert, err := newJSONBConverter(t.Element, style)
	return func(d types.Datum) (jsonb.Node, error) {
		dims, elements, err := t.Unpack(d.Bytes, nil, nil)
		nodes := make([]jsonb.Node, len(elements))
		for i, element := range elements {
			if err == nil && !element.Null {
				nodes[i], err = convert(element.Datum)
			}
		}
		for i := len(dims) - 1; i > 0 && len(nodes) > 0; i-- {
			var outer []jsonb.Node
			for inner := range slices.Chunk(nodes, int(dims[i].Length)) {
				outer = append(outer, jsonb.NewArray(inner))
			}
			nodes = outer
		}
		return jsonb.NewArray(nodes), err
	}, err
}
