package builtin

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (r *registry) addArrayText() {
	join, split := Function{Prepare: prepareArrayToString}, Function{Prepare: prepareStringToArray}
	r.add("array_to_string(anyarray,text)", join)
	r.add("array_to_string(anyarray,text,text)", join)
	r.add("string_to_array(text,text)", split)
	r.add("string_to_array(text,text,text)", split)
}

// nullText returns the optional third argument, which is the text that stands for NULL.
func nullText(args []*batch.Vector, row uint16) (text []byte, given bool) {
	if len(args) < 3 || args[2].IsNull(row) {
		return nil, false
	}
	return args[2].Bytes[row], true
}

func prepareArrayToString(site *Site) (Kernel, error) {
	printElement, err := site.Args[0].Element.Printer(site.Style)
	var reader types.ArrayReader
	return buildRows(func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
		if args[0].IsNull(row) || args[1].IsNull(row) {
			return dst, errNull
		}
		null, showNulls := nullText(args, row)
		var separator []byte
		err := reader.Open(site.Args[0], args[0].Bytes[row])
		for err == nil && reader.Next() {
			switch {
			case !reader.Element.Null:
				dst, err = printElement(append(dst, separator...), reader.Element.Datum)
			case showNulls:
				dst = append(append(dst, separator...), null...)
			default:
				continue
			}
			if separator = args[1].Bytes[row]; len(dst) > maxValueSize {
				err = errValueTooLarge
			}
		}
		if err != nil {
			return dst, err
		}
		return dst, reader.Err()
	}), err
}

func prepareStringToArray(site *Site) (Kernel, error) {
	var elements []types.Element
	return buildRows(func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
		if args[0].IsNull(row) {
			return dst, errNull
		}
		null, hasNull := nullText(args, row)
		elements = elements[:0]
		for rest, more := args[0].Bytes[row], len(args[0].Bytes[row]) > 0; more; {
			var field []byte
			switch {
			case args[1].IsNull(row):
				size := site.Style.Encoding.Next(rest, 0)
				field, rest, more = rest[:size], rest[size:], size < len(rest)
			case len(args[1].Bytes[row]) == 0:
				field, more = rest, false
			default:
				field, rest, more = bytes.Cut(rest, args[1].Bytes[row])
			}
			elements = append(elements, types.Element{Datum: types.Datum{Bytes: field}, Null: hasNull && bytes.Equal(field, null)})
		}
		return appendList(site.Result, dst, elements)
	}), checkSearchable(site)
}
