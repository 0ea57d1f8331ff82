package jsonb

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/value/numeric"
)

// Contains is the @> operator on two top-level values.
func Contains(whole, part Value) (bool, error) {
	// Only at the top level does an array contain a bare scalar.
	if whole.kind == Array && !part.kind.IsContainer() {
		return anyElementContains(whole, part, 0)
	}
	return contains(whole, part, 0)
}

// Exists is the ? operator: whether text is one of v's keys, one of its elements, or v itself.
func Exists(v Value, text []byte) (bool, error) {
	if v.kind == Object {
		_, found, err := v.Field(text)
		return found, err
	}
	return Contains(v, StringValue(text))
}

func contains(whole, part Value, depth int) (bool, error) {
	switch {
	case whole.kind != part.kind:
		return false, nil
	case !part.kind.IsContainer():
		return bytes.Equal(whole.bytes, part.bytes) ||
			part.kind == Number && numeric.Compare(whole.bytes, part.bytes) == 0, nil
	case depth > MaxDepth:
		return false, errTooDeep
	}
	wanted := part.Children()
	for wanted.Next() {
		var found bool
		var err error
		if whole.kind == Array {
			found, err = anyElementContains(whole, wanted.Value, depth+1)
		} else {
			var field Value
			field, found, err = whole.Field(wanted.Key)
			if found {
				found, err = contains(field, wanted.Value, depth+1)
			}
		}
		if !found {
			return false, err
		}
	}
	return wanted.err == nil, wanted.err
}

func anyElementContains(array, part Value, depth int) (bool, error) {
	elements := array.Children()
	for elements.Next() {
		if found, err := contains(elements.Value, part, depth); found || err != nil {
			return found, err
		}
	}
	return false, elements.err
}
