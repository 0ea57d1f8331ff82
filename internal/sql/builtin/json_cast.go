package builtin

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/numeric"
)

func (r *registry) addJSONCasts() {
	for _, w := range integerWidths {
		r.add(w.name+"(jsonb)", jsonbNumberCast(w.sqlName, w.fromNumeric))
	}
	r.add("float4(jsonb)", jsonbNumberCast("real", func(n []byte) (float64, error) { return numeric.Float(n, 32) }))
	r.add("float8(jsonb)", jsonbNumberCast("double precision", func(n []byte) (float64, error) { return numeric.Float(n, 64) }))
	r.add("numeric(jsonb)", jsonbNumberCast("numeric", func(n []byte) ([]byte, error) { return n, nil }))
	r.add("bool(jsonb)", jsonbCast("boolean", func(kind jsonb.Kind) bool { return kind == jsonb.True || kind == jsonb.False },
		func(v jsonb.Value) (bool, error) { return v.Kind() == jsonb.True, nil }))
}

func jsonbNumberCast[R scalar](target string, convert func(number []byte) (R, error)) Function {
	return jsonbCast(target, func(kind jsonb.Kind) bool { return kind == jsonb.Number }, func(v jsonb.Value) (R, error) { return convert(v.Bytes()) })
}

func jsonbCast[R scalar](target string, takes func(jsonb.Kind) bool, convert func(jsonb.Value) (R, error)) Function {
	return withSite(func(site *Site) (Function, error) {
		return fn1(func(stored []byte) (result R, err error) {
			root, err := jsonb.Root(stored)
			name := root.Kind().String()
			switch kind := root.Kind(); {
			case err != nil:
				return result, err
			case takes(kind):
				return convert(root)
			case kind == jsonb.Null && site.Style.Release.Has(version.NullJSONCasts):
				return result, errNull
			case kind == jsonb.Number:
				name = "numeric"
			}
			return result, sqlstate.Errorf(sqlstate.InvalidParameterValue, "cannot cast jsonb %s to type %s", name, target)
		}), nil
	})
}
