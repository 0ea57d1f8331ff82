package builtin

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

func (r *registry) addJSON() {
	r.add("jsonb_contains(jsonb,jsonb)", fn2(jsonbContains))
	r.add("jsonb_contained(jsonb,jsonb)", fn2(func(part, whole []byte) (bool, error) { return jsonbContains(whole, part) }))
	r.add("jsonb_exists(jsonb,text)", fn2(func(stored, key []byte) (bool, error) {
		root, err := jsonb.Root(stored)
		if err != nil {
			return false, err
		}
		return jsonb.Exists(root, key)
	}))
	r.add("jsonb_exists_any(jsonb,_text)", jsonbKeyTest(true))
	r.add("jsonb_exists_all(jsonb,_text)", jsonbKeyTest(false))

	r.add("json_typeof(json)", build1(func(dst, text []byte) ([]byte, error) {
		return append(dst, jsonb.TextKind(text).String()...), nil
	}))
	r.add("jsonb_typeof(jsonb)", build1(func(dst, stored []byte) ([]byte, error) {
		root, err := jsonb.Root(stored)
		return append(dst, root.Kind().String()...), err
	}))
	r.add("json_array_length(json)", fn1(func(text []byte) (int64, error) {
		if err := checkHasArrayLength(jsonb.TextKind(text)); err != nil {
			return 0, err
		}
		length, err := jsonb.TextLen(text)
		return int64(length), err
	}))
	r.add("jsonb_array_length(jsonb)", fn1(func(stored []byte) (int64, error) {
		root, err := jsonb.Root(stored)
		if err != nil {
			return 0, err
		}
		return int64(root.Len()), checkHasArrayLength(root.Kind())
	}))
	r.add("jsonb_pretty(jsonb)", withPool(func(pool *memctx.Pool) Function {
		return build1(func(dst, stored []byte) ([]byte, error) {
			root, err := jsonb.Root(stored)
			if err != nil {
				return dst, err
			}
			return root.AppendPretty(dst, pool)
		})
	}))

	r.add("jsonb_concat(jsonb,jsonb)", withJSONBMaker(func(m *jsonbMaker) Function { return build2(m.appendConcat) }))
	r.add("jsonb_delete(jsonb,text)", withJSONBMaker(func(m *jsonbMaker) Function {
		return build2(func(dst, stored, key []byte) ([]byte, error) {
			return m.appendWithoutKeys(dst, stored, []types.Element{{Datum: types.Datum{Bytes: key}}})
		})
	}))
	r.add("jsonb_delete(jsonb,_text)", withSite(jsonbKeysDeletion))
	r.add("jsonb_delete(jsonb,int4)", withJSONBMaker(func(m *jsonbMaker) Function { return build2(m.appendWithoutIndex) }))

	r.addJSONPaths()
	r.addJSONCasts()
	r.addJSONBuilders()
	r.addJSONEdits()
	r.addJSONQueries()
	r.addJSONRecords()
}

func jsonbRoots(a, b []byte) (left, right jsonb.Value, err error) {
	if left, err = jsonb.Root(a); err == nil {
		right, err = jsonb.Root(b)
	}
	return left, right, err
}

func jsonbContains(whole, part []byte) (bool, error) {
	left, right, err := jsonbRoots(whole, part)
	if err != nil {
		return false, err
	}
	return jsonb.Contains(left, right)
}

// jsonbKeyTest is ?| or ?&. It ignores NULL keys, and stops at the first whose presence is decisive.
func jsonbKeyTest(decisive bool) Function {
	return withSite(func(site *Site) (Function, error) {
		keys := newArrayArgument(site, 1)
		return fn2(func(stored, array []byte) (bool, error) {
			root, err := jsonb.Root(stored)
			if err != nil {
				return false, err
			}
			if err := keys.load(array); err != nil {
				return false, err
			}
			for _, key := range keys.elements {
				if key.Null {
					continue
				}
				if found, err := jsonb.Exists(root, key.Bytes); found == decisive || err != nil {
					return decisive, err
				}
			}
			return !decisive, nil
		}), nil
	})
}

func checkHasArrayLength(kind jsonb.Kind) error {
	switch kind {
	case jsonb.Array:
		return nil
	case jsonb.Object:
		return sqlstate.Errorf(sqlstate.InvalidParameterValue, "cannot get array length of a non-array")
	}
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, "cannot get array length of a scalar")
}

// jsonbMaker makes the documents of one site.
type jsonbMaker struct {
	jsonb.Builder
	style *types.Style
}

func newJSONBMaker(site *Site) *jsonbMaker {
	return &jsonbMaker{jsonb.Builder{Pool: site.Style.Pool}, site.Style}
}

func withJSONBMaker(choose func(*jsonbMaker) Function) Function {
	return withSite(func(site *Site) (Function, error) { return choose(newJSONBMaker(site)), nil })
}

func (m *jsonbMaker) appendParsed(dst, text []byte) ([]byte, error) {
	return m.AppendParsed(dst, text, m.style.Encoding)
}

func (m *jsonbMaker) appendConcat(dst, a, b []byte) ([]byte, error) {
	left, right, err := jsonbRoots(a, b)
	if err != nil {
		return dst, err
	}
	return m.AppendConcat(dst, left, right)
}

func jsonbToDeleteFrom(stored []byte) (jsonb.Value, error) {
	root, err := jsonb.Root(stored)
	if err == nil && !root.Kind().IsContainer() {
		err = sqlstate.Errorf(sqlstate.InvalidParameterValue, "cannot delete from scalar")
	}
	return root, err
}

func jsonbKeysDeletion(site *Site) (Function, error) {
	keys, maker := newArrayArgument(site, 1), newJSONBMaker(site)
	return build2(func(dst, stored, array []byte) ([]byte, error) {
		if err := keys.load(array); err != nil {
			return dst, err
		}
		if len(keys.dims) > 1 {
			return dst, sqlstate.Errorf(sqlstate.ArraySubscriptError, "wrong number of array subscripts")
		}
		return maker.appendWithoutKeys(dst, stored, keys.elements)
	}), nil
}

func (m *jsonbMaker) appendWithoutKeys(dst, stored []byte, keys []types.Element) ([]byte, error) {
	root, err := jsonbToDeleteFrom(stored)
	if err != nil {
		return dst, err
	}
	return m.AppendWithout(dst, root, func(_ int, child jsonb.Value) bool {
		return child.Kind() == jsonb.String && findIdentical(keys, types.Datum{Bytes: child.Bytes()}) >= 0
	})
}

func (m *jsonbMaker) appendWithoutIndex(dst, stored []byte, index int64) ([]byte, error) {
	root, err := jsonbToDeleteFrom(stored)
	if err != nil {
		return dst, err
	}
	if root.Kind() == jsonb.Object {
		return dst, sqlstate.Errorf(sqlstate.InvalidParameterValue, "cannot delete from object using integer index")
	}
	if index < 0 {
		index += int64(root.Len())
	}
	return m.AppendWithout(dst, root, func(i int, _ jsonb.Value) bool { return int64(i) == index })
}
