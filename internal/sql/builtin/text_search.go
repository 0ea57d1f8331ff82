package builtin

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

func (r *registry) addTextSearches() {
	position := withSearch(func(cs charset) Function { return total2(cs.position) })
	r.add("position(text,text)", position)
	r.add("strpos(text,text)", position)
	r.add("position(bytea,bytea)", total2(octets.position))
	r.add("starts_with(text,text)", withSearch(func(charset) Function { return total2(bytes.HasPrefix) }))
	r.add("replace(text,text,text)", withSearch(func(charset) Function { return build3(appendReplaced) }))
	r.add("split_part(text,text,int4)", withSearch(func(charset) Function { return fn3(splitPart) }))
}

func (cs charset) position(text, wanted []byte) int64 {
	before, _, found := bytes.Cut(text, wanted)
	if !found {
		return 0
	}
	return cs.length(before) + 1
}

func appendReplaced(dst, text, from, to []byte) ([]byte, error) {
	for len(from) > 0 {
		before, after, found := bytes.Cut(text, from)
		if !found {
			break
		}
		if len(dst)+len(before)+len(to) > maxValueSize {
			return nil, errValueTooLarge
		}
		dst, text = append(append(dst, before...), to...), after
	}
	return append(dst, text...), nil
}

func splitPart(text, separator []byte, field int64) ([]byte, error) {
	switch {
	case field == 0:
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "field position must not be zero")
	case len(separator) == 0 && (field == 1 || field == -1):
		return text, nil
	case len(separator) == 0:
		return text[:0], nil
	case field < 0:
		// Separators may overlap, so even these fields are found from the left.
		field += int64(bytes.Count(text, separator)) + 2
	}
	for part := range bytes.SplitSeq(text, separator) {
		if field--; field == 0 {
			return part, nil
		}
	}
	return text[:0], nil
}
