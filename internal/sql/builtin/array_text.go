package builtin

import (
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (r *registry) addArrayText() {
	join := Function{Prepare: prepareArrayToString}
	r.add("array_to_string(anyarray,text)", join)
	r.add("array_to_string(anyarray,text,text)", join)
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
	return BuildRows(func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
		if args[0].IsNull(row) || args[1].IsNull(row) {
			return dst, errNull
		}
		null, showNulls := nullText(args, row)
		var separator []byte
		err := reader.Open(site.Args[0], args[0].Bytes[row])
		for err == nil && reader.Next() {
			if reader.Element.Null && !showNulls {
				continue
			}
			if dst, err = site.Style.Append(dst, separator); err != nil {
				break
			}
			if reader.Element.Null {
				dst, err = site.Style.Append(dst, null)
			} else {
				dst, err = printElement(dst, reader.Element.Datum)
			}
			separator = args[1].Bytes[row]
			if len(dst) > maxValueSize {
				err = errValueTooLarge
			}
		}
		if err != nil {
			return dst, err
		}
		return dst, reader.Err()
	}), err
}
