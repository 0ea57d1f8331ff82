package builtin

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/jsonpath"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// addJSONQueries adds the functions of jsonpath.
func (r *registry) addJSONQueries() {
	r.add("jsonb_path_exists_opr(jsonb,jsonpath)", pathFunction(false, (*pathCall).exists))
	r.add("jsonb_path_match_opr(jsonb,jsonpath)", pathFunction(false, (*pathCall).match))
	for args, usesZone := range map[string]bool{"(jsonb,jsonpath,jsonb,bool)": false, "_tz(jsonb,jsonpath,jsonb,bool)": true} {
		r.add("jsonb_path_exists"+args, pathFunction(usesZone, (*pathCall).exists))
		r.add("jsonb_path_match"+args, pathFunction(usesZone, (*pathCall).match))
		r.add("jsonb_path_query_array"+args, pathFunction(usesZone, (*pathCall).array))
		r.add("jsonb_path_query_first"+args, pathFunction(usesZone, (*pathCall).first))
		r.addSet("jsonb_path_query"+args, SetFunction{func(site *Site) (Generator, error) { return pathItems(newPathCall(site, usesZone)), nil }})
	}
}

// pathCall has the arguments of the latest call. The operators have no variables, and are silent.
type pathCall struct {
	compile   func([]byte) (*jsonpath.Path, error)
	path      *jsonpath.Path
	document  jsonb.Value
	variables jsonpath.Variables
	silent    bool
	stored    []byte
	maker     *jsonbMaker
}

func pathCompiler(site *Site, usesZone bool) func(stored []byte) (*jsonpath.Path, error) {
	style := site.Style
	env := jsonpath.Env{Collation: site.Collation, Encoding: style.Encoding, Datetime: &style.Datetime, UsesZone: usesZone, Pool: style.Pool}
	return compiledOnce(func(stored string) (*jsonpath.Path, error) { return jsonpath.Compile([]byte(stored), env) })
}

func newPathCall(site *Site, usesZone bool) *pathCall {
	return &pathCall{silent: true, maker: newJSONBMaker(site), compile: pathCompiler(site, usesZone)}
}

func (c *pathCall) load(args []types.Element) (err error) {
	if c.path, err = c.compile(args[1].Bytes); err != nil {
		return err
	}
	if c.document, err = jsonb.Root(args[0].Bytes); err != nil || len(args) == 2 {
		return err
	}
	c.silent = args[3].Word != 0
	if c.variables.Object, err = jsonb.Root(args[2].Bytes); err == nil && c.variables.Object.Kind() != jsonb.Object {
		err = sqlstate.Errorf(sqlstate.InvalidParameterValue, `"vars" argument is not an object`)
	}
	return err
}

func pathFunction(usesZone bool, result func(*pathCall) (types.Datum, error)) Function {
	return Function{Prepare: func(site *Site) (Kernel, error) {
		c := newPathCall(site, usesZone)
		return byElements(site, func(dst []byte, args []types.Element) (types.Datum, error) {
			if err := c.load(args); err != nil {
				return types.Datum{}, err
			}
			c.stored = dst
			return result(c)
		}), nil
	}}
}

func (c *pathCall) items() ([]jsonb.Value, error) {
	items, err := c.path.Query(c.document, c.variables, c.silent)
	if c.silent && jsonpath.IsMismatch(err) {
		return items, nil
	}
	return items, err
}

func (c *pathCall) exists() (types.Datum, error) {
	found, err := c.path.Exists(c.document, c.variables, c.silent)
	if c.silent && jsonpath.IsMismatch(err) {
		err = errNull
	}
	return types.BoolDatum(found), err
}

func (c *pathCall) match() (result types.Datum, _ error) {
	switch items, err := c.items(); {
	case err != nil:
		return result, err
	case len(items) == 1 && (items[0].Kind() == jsonb.True || items[0].Kind() == jsonb.False):
		return types.BoolDatum(items[0].Kind() == jsonb.True), nil
	case len(items) == 1 && items[0].Kind() == jsonb.Null, c.silent:
		return result, errNull
	}
	return result, sqlstate.Errorf(sqlstate.SingletonSQLJSONItemRequired, "single boolean result is expected")
}

func (c *pathCall) array() (result types.Datum, _ error) {
	items, err := c.items()
	if err == nil {
		result.Bytes, err = c.maker.AppendArray(c.stored, items)
	}
	return result, err
}

func (c *pathCall) first() (result types.Datum, _ error) {
	items, err := c.items()
	if err == nil && len(items) == 0 {
		err = errNull
	} else if err == nil {
		result.Bytes, err = items[0].AppendStored(c.stored, c.maker.Pool)
	}
	return result, err
}

func pathItems(c *pathCall) Generator {
	var items []jsonb.Value
	return stepwise{
		start: func(args []types.Element) (err error) {
			if err = c.load(args); err == nil {
				items, err = c.items()
			}
			return err
		},
		step: func(out []*batch.Vector, row uint16, mem *memctx.Context) (_ bool, err error) {
			if len(items) == 0 {
				return false, nil
			}
			if c.stored, err = items[0].AppendStored(c.stored[:0], c.maker.Pool); err == nil {
				out[0].Bytes[row], err = mem.Clone(c.stored)
			}
			items = items[1:]
			return true, err
		},
	}
}
