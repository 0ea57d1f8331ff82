package builtin

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/jsonpath"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// addJSONQueries adds the functions of jsonpath. Their twins for time zones differ only in methods that are refused.
func (r *registry) addJSONQueries() {
	r.add("jsonb_path_exists_opr(jsonb,jsonpath)", pathFunction((*pathCall).exists))
	r.add("jsonb_path_match_opr(jsonb,jsonpath)", pathFunction((*pathCall).match))
	for _, args := range [...]string{"(jsonb,jsonpath,jsonb,bool)", "_tz(jsonb,jsonpath,jsonb,bool)"} {
		r.add("jsonb_path_exists"+args, pathFunction((*pathCall).exists))
		r.add("jsonb_path_match"+args, pathFunction((*pathCall).match))
		r.add("jsonb_path_query_array"+args, pathFunction((*pathCall).array))
		r.add("jsonb_path_query_first"+args, pathFunction((*pathCall).first))
		r.addSet("jsonb_path_query"+args, SetFunction{pathItems})
	}
}

// pathCall has the arguments of the latest call. The operators have no variables, and are silent.
type pathCall struct {
	compile             func([]byte) (*jsonpath.Path, error)
	path                *jsonpath.Path
	document, variables jsonb.Value
	silent              bool
	stored              []byte
	maker               *jsonbMaker
}

func newPathCall(site *Site) *pathCall {
	return &pathCall{silent: true, maker: newJSONBMaker(site), compile: compiledOnce(func(stored string) (*jsonpath.Path, error) {
		return jsonpath.Compile([]byte(stored), site.Collation, site.Style.Encoding)
	})}
}

func (c *pathCall) load(args []types.Element) (err error) {
	if c.path, err = c.compile(args[1].Bytes); err != nil {
		return err
	}
	c.path.Pool = c.maker.Pool
	if c.document, err = jsonb.Root(args[0].Bytes); err != nil || len(args) == 2 {
		return err
	}
	c.silent = args[3].Word != 0
	if c.variables, err = jsonb.Root(args[2].Bytes); err == nil && c.variables.Kind() != jsonb.Object {
		err = sqlstate.Errorf(sqlstate.InvalidParameterValue, `"vars" argument is not an object`)
	}
	return err
}

func pathFunction(result func(*pathCall) (types.Datum, error)) Function {
	return Function{Prepare: func(site *Site) (Kernel, error) {
		c := newPathCall(site)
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
	return c.path.Query(c.document, c.variables, c.silent)
}

func (c *pathCall) exists() (types.Datum, error) {
	found, known, err := c.path.Exists(c.document, c.variables, c.silent)
	if !known {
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

func pathItems(site *Site) (Generator, error) {
	c := newPathCall(site)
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
	}, nil
}
