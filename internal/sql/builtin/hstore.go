package builtin

import (
	"bytes"
	"slices"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/hstore"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/types"
)

// HStoreValue is store -> key, and store[key].
var HStoreValue = fn2(func(store, key []byte) ([]byte, error) {
	if value, _ := hstore.Find(store, key); value != nil {
		return value, nil
	}
	return nil, errNull
})

func (r *registry) addHStore() {
	add := func(signature string, f Function) { r.add("hstore:"+signature, f) }
	add("fetchval(hstore,text)", HStoreValue)
	add("exist(hstore,text)", total2(hasKey))
	add("defined(hstore,text)", total2(func(store, key []byte) bool {
		value, _ := hstore.Find(store, key)
		return value != nil
	}))
	add("exists_any(hstore,_text)", anyKeyIs(true))
	add("exists_all(hstore,_text)", anyKeyIs(false))
	add("hs_contains(hstore,hstore)", total2(hstore.Contains))
	add("hs_contained(hstore,hstore)", total2(func(part, whole []byte) bool { return hstore.Contains(whole, part) }))
	add("hs_concat(hstore,hstore)", build2(func(dst, a, b []byte) ([]byte, error) {
		return hstore.Append(dst, hstore.Pairs(hstore.Pairs(nil, b), a)), nil
	}))
	add("delete(hstore,text)", build2(func(dst, store, key []byte) ([]byte, error) {
		return hstore.Append(dst, slices.DeleteFunc(hstore.Pairs(nil, store), func(p hstore.Pair) bool { return bytes.Equal(p.Key, key) })), nil
	}))
	add("hstore(text,text)", Function{Prepare: func(*Site) (Kernel, error) { return BuildRows(appendOnePair), nil }})
	add("hstore_to_json(hstore)", withSite(func(site *Site) (Function, error) {
		return build1(func(dst, store []byte) ([]byte, error) { return appendHStoreJSON(dst, store, site.Style) }), nil
	}))
	add("hstore_to_jsonb(hstore)", withSite(func(site *Site) (Function, error) {
		maker := newJSONBMaker(site)
		return build1(func(dst, store []byte) ([]byte, error) {
			text, err := appendHStoreJSON(nil, store, site.Style)
			if err != nil {
				return nil, err
			}
			return maker.appendParsed(dst, text)
		}), nil
	}))

	key := func(store []byte, i int) []byte { return hstore.At(store, i).Key }
	value := func(store []byte, i int) []byte { return hstore.At(store, i).Value }
	add("akeys(hstore)", textList(hstore.Len, key))
	add("avals(hstore)", textList(hstore.Len, value))
	r.addSet("hstore:skeys(hstore)", pairRows(key))
	r.addSet("hstore:svals(hstore)", pairRows(value))
	r.addSet("hstore:each(hstore)", pairRows(key, value))
}

func hasKey(store, key []byte) bool {
	_, found := hstore.Find(store, key)
	return found
}

// anyKeyIs gives present if any key that is not NULL is present, or absent, as that says. Otherwise it gives the opposite.
func anyKeyIs(present bool) Function {
	return withSite(func(site *Site) (Function, error) {
		var keys []types.Element
		return fn2(func(store, array []byte) (_ bool, err error) {
			_, keys, err = site.Args[1].Unpack(array, nil, keys[:0])
			return present == slices.ContainsFunc(keys, func(key types.Element) bool { return !key.Null && hasKey(store, key.Bytes) == present }), err
		}), nil
	})
}

// appendOnePair is not strict, since the value may be NULL.
func appendOnePair(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
	if args[0].IsNull(row) {
		return nil, errNull
	}
	pair := hstore.Pair{Key: args[0].Bytes[row]}
	if !args[1].IsNull(row) {
		pair.Value = append([]byte{}, args[1].Bytes[row]...)
	}
	return hstore.Append(dst, []hstore.Pair{pair}), nil
}

func appendHStoreJSON(dst, store []byte, style *types.Style) ([]byte, error) {
	dst, err := style.Reserve(dst, len(`\u0000`)*len(store))
	if err != nil {
		return nil, err
	}
	dst = append(dst, '{')
	for i := range hstore.Len(store) {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		pair := hstore.At(store, i)
		dst = jsonb.AppendQuoted(dst, pair.Key)
		dst = append(dst, ": "...)
		if pair.Value == nil {
			dst = append(dst, "null"...)
		} else {
			dst = jsonb.AppendQuoted(dst, pair.Value)
		}
	}
	return append(dst, '}'), nil
}

func pairRows(columns ...func(store []byte, i int) []byte) SetFunction {
	return partRows(func(_ *Site, cells []types.Element, store []byte) ([]types.Element, error) {
		for i := range hstore.Len(store) {
			for _, column := range columns {
				cells = append(cells, nullableText(column(store, i)))
			}
		}
		return cells, nil
	})
}
