package builtin

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// addJSONRecords adds the functions that fill records from objects. Where PostgreSQL
// takes a column definition list, the Site's result must be a record of those columns.
func (r *registry) addJSONRecords() {
	for _, args := range [...]string{"json_populate_record?(anyelement,json,bool)", "jsonb_populate_record?(anyelement,jsonb)", "json_to_record?(json)", "jsonb_to_record?(jsonb)"} {
		r.add(strings.Replace(args, "?", "", 1), Function{Prepare: prepareRecordFromJSON})
		r.addSet(strings.Replace(args, "?", "set", 1), SetFunction{recordsFromJSON})
	}
}

// recordFiller reads the text of a document, so that one way serves json and jsonb.
type recordFiller struct {
	site   *Site
	reader jsonb.TextReader
	// document is the position of that argument. A record before it gives the fields that an object lacks.
	document      int
	printDocument types.Printer
}

func newRecordFiller(site *Site) (f *recordFiller, err error) {
	if site.Result.Kind != types.Composite {
		return nil, sqlstate.Unsupported("filling a value of type %s from JSON", site.Result)
	}
	for t := range site.Result.Parts() {
		if t.Underlying != nil {
			return nil, sqlstate.Unsupported("filling the domain %s from JSON", t).WithDetail("Its constraints would not be checked.")
		}
	}
	f = &recordFiller{site: site, reader: newTextReader(site), document: min(len(site.Args)-1, 1)}
	f.printDocument, err = site.Args[f.document].Printer(site.Style)
	return f, err
}

// load returns the document's text, which is nil for NULL, and the record to start from.
func (f *recordFiller) load(args []types.Element) (text []byte, base types.Element, err error) {
	base.Null = true
	if f.document > 0 {
		base = args[0]
	}
	if !args[f.document].Null {
		text, err = f.printDocument(nil, args[f.document].Datum)
	}
	return text, base, err
}

func prepareRecordFromJSON(site *Site) (Kernel, error) {
	f, err := newRecordFiller(site)
	return byElements(site, func(dst []byte, args []types.Element) (record types.Datum, _ error) {
		text, base, err := f.load(args)
		switch {
		case err != nil:
		case text != nil:
			record.Bytes, err = f.appendRecord(dst, site.Result, text, base)
		case base.Null:
			err = errNull
		default:
			return types.Datum{Bytes: append(dst, base.Bytes...)}, nil
		}
		return record, err
	}), err
}

func recordsFromJSON(site *Site) (Generator, error) {
	f, err := newRecordFiller(site)
	var objects jsonb.TextCursor
	var base types.Element
	var record []byte
	return stepwise{
		start: func(args []types.Element) (err error) {
			var text []byte
			objects = jsonb.TextCursor{}
			if text, base, err = f.load(args); err != nil || text == nil {
				return err
			}
			if objects, err = f.reader.Children(text, true); err == nil && jsonb.TextKind(text) != jsonb.Array {
				err = sqlstate.Errorf(sqlstate.InvalidParameterValue, "cannot fill a set of records from a non-array")
			}
			return err
		},
		step: func(out []*batch.Vector, row uint16, mem *memctx.Context) (_ bool, err error) {
			if !objects.Next() {
				return false, objects.Err()
			}
			if record, err = f.appendRecord(record[:0], site.Result, objects.Text, base); err == nil {
				out[0].Bytes[row], err = mem.Clone(record)
			}
			return true, err
		},
	}, err
}

func (f *recordFiller) appendRecord(dst []byte, t *types.Type, object []byte, base types.Element) ([]byte, error) {
	members, err := f.reader.Children(object, true)
	if err == nil && jsonb.TextKind(object) != jsonb.Object {
		err = sqlstate.Errorf(sqlstate.InvalidParameterValue, "cannot fill a record from a non-object")
	}
	values := slices.Repeat([]types.Element{{Null: true}}, len(t.Fields))
	if err == nil && !base.Null {
		values, err = t.UnpackRecord(base.Bytes, values[:0])
	}
	// Of members with equal keys, the last counts.
	texts := make([][]byte, len(t.Fields))
	for err == nil && members.Next() {
		for i := range t.Fields {
			if t.Fields[i].Name == string(members.Key) && !t.Fields[i].Dropped {
				texts[i] = members.Text
			}
		}
	}
	err, size := cmp.Or(err, members.Err()), 0
	for i := 0; i < len(t.Fields) && err == nil; i++ {
		if field := &t.Fields[i]; texts[i] != nil {
			values[i], err = f.convert(field.Type, field.Modifier, texts[i], values[i])
		}
		size += len(values[i].Bytes)
	}
	if err == nil {
		dst, err = f.site.Style.Reserve(dst, size)
	}
	if err != nil {
		return nil, err
	}
	return t.AppendRecord(dst, values)
}

// convert gives what is not an array or a record to the type's input function.
func (f *recordFiller) convert(t *types.Type, modifier int32, text []byte, base types.Element) (value types.Element, err error) {
	switch kind := jsonb.TextKind(text); {
	case kind == jsonb.Null:
		return types.Element{Null: true}, nil
	case kind == jsonb.String:
		text, err = f.reader.Unquote(text)
		if t.Kind == types.JSON || t.Kind == types.JSONB {
			text = jsonb.AppendQuoted(nil, text)
		}
	case t.Kind == types.Composite:
		value.Bytes, err = f.appendRecord(nil, t, text, base)
		return value, err
	case t.Kind == types.Array:
		a := arrayFiller{recordFiller: f, element: t.Element, modifier: modifier}
		a.array.Start(t, nil, f.site.Style.Pool)
		if err = a.read(text, 0); err == nil {
			value.Bytes, err = a.array.Finish(a.dims)
		}
		return value, err
	}
	if err == nil {
		value.Datum, err = t.Parse(string(text), modifier, f.site.Style)
	}
	return value, err
}

// arrayFiller takes an array's dimensions from the way to its first element.
type arrayFiller struct {
	*recordFiller
	element  *types.Type
	modifier int32
	dims     []types.Dimension
	array    types.ArrayBuilder
}

func (a *arrayFiller) read(text []byte, level int) error {
	children, err := a.reader.Children(text, true)
	if level == len(a.dims) {
		a.dims = append(a.dims, types.Dimension{Length: int32(children.Len()), Lower: 1})
	}
	switch {
	case err != nil:
		return err
	case jsonb.TextKind(text) != jsonb.Array:
		return sqlstate.Errorf(sqlstate.InvalidTextRepresentation, "expected JSON array")
	case children.Len() != int(a.dims[level].Length):
		return sqlstate.Errorf(sqlstate.InvalidTextRepresentation, "malformed JSON array").
			WithDetail("Multidimensional arrays must have sub-arrays with matching dimensions.")
	case level > 0 && children.Len() == 0, level >= types.MaxDimensions:
		return sqlstate.Unsupported("filling an array from JSON arrays that are empty or deeply nested")
	}
	for children.Next() {
		if level+1 < len(a.dims) || a.array.Len() == 0 && jsonb.TextKind(children.Text) == jsonb.Array {
			err = a.read(children.Text, level+1)
		} else {
			var value types.Element
			if value, err = a.convert(a.element, a.modifier, children.Text, types.Element{Null: true}); err == nil {
				err = a.array.Add(value)
			}
		}
		if err != nil {
			return err
		}
	}
	return children.Err()
}
