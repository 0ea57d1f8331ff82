package builtin

import (
	"bytes"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/types"
)

// JSONOptions are the clauses of the SQL standard's constructors.
type JSONOptions struct{ AbsentOnNull, UniqueKeys bool }

// JSONArray is JSON_ARRAY, for json or jsonb as its site's result is.
func JSONArray(o JSONOptions) Function { return ChargesItself(jsonBuilder(o.array)) }

// JSONObject is JSON_OBJECT.
func JSONObject(o JSONOptions) Function { return ChargesItself(jsonBuilder(o.object)) }

// JSONWithUniqueKeys reads text as json.
var JSONWithUniqueKeys = ReadsNames(withSite(func(site *Site) (Function, error) {
	reader := newTextReader(site)
	return fn1(func(text []byte) ([]byte, error) { return text, reader.CheckUniqueKeys(text) }), nil
}))

// IsJSON tells whether text, json or jsonb is a document of one of some kinds.
func IsJSON(kinds []jsonb.Kind, uniqueKeys bool) Function {
	test := withSite(func(site *Site) (Function, error) {
		reader := newTextReader(site)
		return fn1(func(value []byte) (bool, error) {
			if site.Args[0].Kind == types.JSONB {
				root, err := jsonb.Root(value)
				return slices.Contains(kinds, root.Kind()), err
			}
			err := jsonb.CheckText(value)
			if err == nil && uniqueKeys {
				err = reader.CheckUniqueKeys(value)
			}
			if sqlstate.IsDataException(err) {
				return false, nil
			}
			return err == nil && slices.Contains(kinds, jsonb.TextKind(value)), err
		}), nil
	})
	if uniqueKeys {
		return ReadsNames(test)
	}
	return test
}

// keyList is the text of an object that has only keys. Even a member that is left out must not repeat one.
type keyList struct {
	writeKey func(dst []byte, key types.Element) ([]byte, error)
	reader   jsonb.TextReader
}

func newKeyList(site *Site, keyType *types.Type) (*keyList, error) {
	writeKey, err := newJSONKeyWriter(keyType, site.Style, nullKeyError(site))
	return &keyList{writeKey, newTextReader(site)}, err
}

func (l *keyList) append(dst []byte, key *batch.Vector, row uint16) ([]byte, error) {
	dst, err := l.writeKey(dst, key.Element(row))
	return append(dst, ":0,"...), err
}

func (l *keyList) check(keys []byte) error {
	const bytesForEach = 16
	charge, err := l.reader.Pool.Charge(bytesForEach * len(keys))
	if err != nil {
		return err
	}
	defer charge.Release()
	return l.reader.CheckUniqueKeys(slices.Concat([]byte("{"), bytes.TrimSuffix(keys, []byte(",")), []byte("}")))
}

// withUniqueKeys checks the keys of a row of arguments, which alternate with values, before it writes them.
func withUniqueKeys(site *Site, write rowText) (_ rowText, err error) {
	lists := make([]*keyList, len(site.Args)/2)
	for i := range lists {
		if lists[i], err = newKeyList(site, site.Args[2*i]); err != nil {
			return nil, err
		}
	}
	var keys []byte
	return func(dst []byte, args []*batch.Vector, row uint16) (_ []byte, err error) {
		keys = keys[:0]
		for i, list := range lists {
			if keys, err = list.append(keys, args[2*i], row); err != nil {
				return nil, err
			}
		}
		if len(lists) > 1 {
			if err := lists[0].check(keys); err != nil {
				return nil, err
			}
		}
		return write(dst, args, row)
	}, nil
}
