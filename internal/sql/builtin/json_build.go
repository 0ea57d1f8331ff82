package builtin

import (
	"cmp"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/types"
)

var (
	errNullJSONKey  = sqlstate.Errorf(sqlstate.NullValueNotAllowed, "null value not allowed for object key")
	errNullJSONBKey = sqlstate.Errorf(sqlstate.InvalidParameterValue, "field name must not be null")
)

// rowText appends the JSON text that a row of arguments makes.
type rowText func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error)

// addJSONBuilders adds the functions that make documents. The rarer ones for jsonb parse what their twins for json write.
func (r *registry) addJSONBuilders() {
	r.add("to_json(anyelement)", jsonBuilder(convertedJSON))
	r.add("to_jsonb(anyelement)", toJSONB)
	for _, signature := range [...]string{"array_to_json(anyarray", "row_to_json(record"} {
		r.add(signature+")", jsonBuilder(convertedJSON))
		r.add(signature+",bool)", jsonBuilder(convertedJSON))
	}
	for _, args := range [...]string{"()", "(any)"} {
		r.add("json_build_array"+args, jsonBuilder(JSONOptions{}.array))
		r.add("json_build_object"+args, jsonBuilder(JSONOptions{}.object))
		r.add("jsonb_build_array"+args, buildJSONB(jsonb.Array))
		r.add("jsonb_build_object"+args, buildJSONB(jsonb.Object))
	}
	for _, name := range [...]string{"json", "jsonb"} {
		r.add(name+"_object(_text)", jsonBuilder(pairedJSONObject))
		r.add(name+"_object(_text,_text)", jsonBuilder(pairedJSONObject))
		r.add(name+"_strip_nulls("+name+")", jsonBuilder(strippedJSON))
		r.add(name+"_strip_nulls("+name+",bool)", jsonBuilder(strippedJSON))
		r.addJSONAggregates(name)
	}
}

func jsonBuilder(prepare func(*Site) (rowText, error)) Function {
	return Function{Prepare: func(site *Site) (Kernel, error) {
		write, err := prepare(site)
		if site.Result.Kind == types.JSON {
			return BuildRows(write), err
		}
		var text []byte
		maker := newJSONBMaker(site)
		return BuildRows(func(dst []byte, args []*batch.Vector, row uint16) (_ []byte, err error) {
			if text, err = write(text[:0], args, row); err != nil {
				return nil, err
			}
			return maker.appendParsed(dst, text)
		}), err
	}}
}

func nullKeyError(site *Site) error {
	if site.Result.Kind == types.JSONB {
		return errNullJSONBKey
	}
	return errNullJSONKey
}

// flagged reports whether an optional bool argument is there and true.
func flagged(args []*batch.Vector, position int, row uint16) bool {
	return len(args) > position && args[position].Words[row] != 0
}

func convertedJSON(site *Site) (rowText, error) {
	compact, compactErr := newJSONWriter(site.Args[0], site.Style, compactSeparator)
	pretty, prettyErr := newJSONWriter(site.Args[0], site.Style, prettySeparator)
	return func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
		if flagged(args, 1, row) {
			return pretty(dst, args[0].Datum(row))
		}
		return compact(dst, args[0].Datum(row))
	}, cmp.Or(compactErr, prettyErr)
}

// appendJSONList puts n items between brackets. One that appends nothing is left out.
func appendJSONList(dst []byte, brackets string, n int, item func(dst []byte, i int) ([]byte, error)) (_ []byte, err error) {
	const separator = ", "
	dst = append(dst, brackets[0])
	first := len(dst)
	for i := range n {
		before := len(dst)
		if dst, err = item(dst, i); err != nil {
			return nil, err
		}
		if len(dst) > before {
			dst = append(dst, separator...)
		}
	}
	return append(dst[:max(first, len(dst)-len(separator))], brackets[1]), nil
}

func (o JSONOptions) array(site *Site) (_ rowText, err error) {
	writers := make([]jsonWriter, len(site.Args))
	for i, t := range site.Args {
		if writers[i], err = newJSONWriter(t, site.Style, compactSeparator); err != nil {
			return nil, err
		}
	}
	return func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
		return appendJSONList(dst, "[]", len(writers), func(dst []byte, i int) ([]byte, error) {
			if o.AbsentOnNull && args[i].IsNull(row) {
				return dst, nil
			}
			return writers[i].element(dst, args[i].Element(row), site.Style)
		})
	}, nil
}

// memberWriter appends a member of an object.
type memberWriter func(dst []byte, key, value types.Element) ([]byte, error)

func newMemberWriter(keyType, valueType *types.Type, style *types.Style, nullKey error) (memberWriter, error) {
	writeKey, keyErr := newJSONKeyWriter(keyType, style, nullKey)
	writeValue, valueErr := newJSONWriter(valueType, style, compactSeparator)
	return func(dst []byte, key, value types.Element) (_ []byte, err error) {
		if dst, err = writeKey(dst, key); err != nil {
			return nil, err
		}
		return writeValue.element(append(dst, " : "...), value, style)
	}, cmp.Or(keyErr, valueErr)
}

func (o JSONOptions) object(site *Site) (_ rowText, err error) {
	writers := make([]memberWriter, len(site.Args)/2)
	for i := range writers {
		if writers[i], err = newMemberWriter(site.Args[2*i], site.Args[2*i+1], site.Style, nullKeyError(site)); err != nil {
			return nil, err
		}
	}
	write := func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
		if len(site.Args)%2 != 0 {
			return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "argument list must have even number of elements").
				WithHint("The arguments must consist of alternating keys and values.")
		}
		return appendJSONList(dst, "{}", len(writers), func(dst []byte, i int) ([]byte, error) {
			key, value := args[2*i].Element(row), args[2*i+1].Element(row)
			if o.AbsentOnNull && value.Null && (!key.Null || site.Result.Kind == types.JSON) {
				return dst, nil
			}
			return writers[i](dst, key, value)
		})
	}
	if o.UniqueKeys {
		return withUniqueKeys(site, write)
	}
	return write, nil
}

// pairedJSONObject takes an array of keys and one of values, or a single one in which they alternate.
func pairedJSONObject(site *Site) (rowText, error) {
	text, alternate := site.Args[0].Element, len(site.Args) == 1
	write, err := newMemberWriter(text, text, site.Style, errNullJSONKey)
	keys, values := newArrayArgument(site, 0), newArrayArgument(site, 0)
	return func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
		if err := cmp.Or(keys.loadRow(args[0], row), values.loadRow(args[len(args)-1], row)); err != nil {
			return nil, err
		}
		var fault string
		step, dims := 1+int(boolWord(alternate)), keys.dims
		switch {
		case len(dims) > step || len(dims) != len(values.dims):
			fault = "wrong number of array subscripts"
		case len(dims) == 2 && dims[1].Length != 2:
			fault = "array must have two columns"
		case len(keys.elements)%step != 0:
			fault = "array must have even number of elements"
		case len(keys.elements) != len(values.elements):
			fault = "mismatched array dimensions"
		default:
			return appendJSONList(dst, "{}", len(keys.elements)/step, func(dst []byte, i int) ([]byte, error) {
				return write(dst, keys.elements[i*step], values.elements[(i+1)*step-1])
			})
		}
		return nil, sqlstate.Errorf(sqlstate.ArraySubscriptError, "%s", fault)
	}, err
}

func strippedJSON(site *Site) (rowText, error) {
	reader := newTextReader(site)
	printDocument, err := site.Args[0].Printer(site.Style)
	var text []byte
	return func(dst []byte, args []*batch.Vector, row uint16) (_ []byte, err error) {
		if text, err = printDocument(text[:0], args[0].Datum(row)); err != nil {
			return nil, err
		}
		return reader.AppendWithoutNulls(dst, text, flagged(args, 1, row))
	}, err
}
