package builtin

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (r *registry) addTextSearches() {
	position := withSearch(func(cs charset) Function { return total2(cs.position) })
	r.add("position(text,text)", position)
	r.add("strpos(text,text)", position)
	r.add("position(bytea,bytea)", total2(octets.position))
	r.add("starts_with(text,text)", withSearch(func(charset) Function { return total2(bytes.HasPrefix) }))
	r.add("replace(text,text,text)", withSearch(func(cs charset) Function { return build3(cs.appendReplaced) }))
	r.add("split_part(text,text,int4)", withSearch(func(cs charset) Function { return fn3(cs.splitPart) }))
	r.addSplitting()
}

func (cs charset) position(text, wanted []byte) int64 {
	before, _, found := cs.cut(text, wanted)
	if !found {
		return 0
	}
	return cs.length(before) + 1
}

func (cs charset) appendReplaced(dst, text, from, to []byte) (_ []byte, err error) {
	for len(from) > 0 {
		before, after, found := cs.cut(text, from)
		if !found {
			break
		}
		if size := len(before) + len(to); len(dst)+size > types.ShortBuffer {
			if dst, err = reserve(dst, int64(size), cs.style); err != nil {
				return nil, err
			}
		}
		dst, text = append(append(dst, before...), to...), after
	}
	return cs.style.Append(dst, text)
}

func (cs charset) splitPart(text, separator []byte, field int64) ([]byte, error) {
	switch {
	case field == 0:
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "field position must not be zero")
	case len(separator) == 0 && (field == 1 || field == -1):
		return text, nil
	case len(separator) == 0:
		return text[:0], nil
	case field < 0:
		// Separators may overlap, so even these fields are found from the left.
		for rest, more := text, true; more; field++ {
			_, rest, more = cs.cut(rest, separator)
		}
		field++
	}
	for rest, more := text, true; more; {
		var part []byte
		part, rest, more = cs.cut(rest, separator)
		field--
		if field == 0 {
			return part, nil
		}
	}
	return text[:0], nil
}
