package gin

import (
	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/format/ginpage"
	"github.com/pgsift/pgsift/internal/value/types"
)

// forArray serves array_ops, whose keys are the elements. A NULL element equals
// nothing, except when whole arrays are compared.
func (c indexColumn) forArray(operator string, array []byte) (q Query, exact, ok bool) {
	keys, hasNull, err := elementsOf(c.described().Type, array)
	if err != nil {
		return Query{}, false, false
	}
	switch {
	case operator == "&&":
		return c.anyOf(keys), true, true
	case operator == "<@":
		return c.anyOf(keys, ginpage.EmptyItem), len(keys) == 0, true
	case operator == "@>" && hasNull:
		return Query{}, true, true
	case operator == "@>" && len(keys) == 0:
		return c.leaf(keyset.NotNull(), ginpage.NullKey, ginpage.EmptyItem), true, true
	case operator == "@>":
		q, exact = c.allOf(keys)
		return q, exact, true
	case operator != "=":
		return Query{}, false, false
	case len(keys) > 0:
		q, _ = c.allOf(keys)
		return q, false, true
	case hasNull:
		return c.anyOf(nil, ginpage.NullKey), false, true
	}
	return c.anyOf(nil, ginpage.EmptyItem), false, true
}

// elementsOf returns an array's elements that are not NULL.
func elementsOf(element *types.Type, array []byte) (values []types.Datum, hasNull bool, err error) {
	elements, err := element.ElementsOf(array)
	for _, e := range elements {
		if e.Null {
			hasNull = true
		} else {
			values = append(values, e.Datum)
		}
	}
	return values, hasNull, err
}
