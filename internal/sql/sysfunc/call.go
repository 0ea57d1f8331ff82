package sysfunc

import (
	"errors"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

type (
	value = types.Element
	// scalar computes one row's result. Like a set, it leaves its error in the call's Reader.
	scalar func(*call) value
	// set computes all the rows of one call, which are as few as a catalog's.
	set func(*call) [][]value
)

// call is one application of a function. One serves all the rows at a site.
type call struct {
	catalog.Reader
	path    catalog.Path
	session Session
	site    *builtin.Site
	args    []value
	// mem holds a scalar's results until the next batch.
	mem *memctx.Context

	search   searcher
	trigrams trigrams

	// lastView and its query are kept from row to row, since a view is asked about once for each column.
	lastView  types.OID
	lastQuery nodetree.Node
}

func (e Env) newCall(site *builtin.Site) *call {
	return &call{Reader: catalog.Reader{DB: e.DB}, path: e.Path, session: e.Session, site: site, args: make([]value, len(site.Args))}
}

// finish returns a row's error, and lets go of what it read.
func (c *call) finish() error {
	err := c.Err()
	c.Reader = catalog.Reader{DB: c.DB}
	return err
}

func (e Env) adaptScalar(f scalar) builtin.Function {
	return builtin.ReadsNames(builtin.Function{Prepare: func(site *builtin.Site) (builtin.Kernel, error) {
		c := e.newCall(site)
		return func(b *builtin.Call) error {
			c.mem = b.Mem
			for _, row := range b.Rows {
				for i := range c.args {
					c.args[i] = b.Args[i].Element(row)
				}
				result := f(c)
				if err := c.finish(); err != nil {
					return err
				}
				if err := store(b.Out, row, result, b.Mem); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}})
}

// store moves a long result into the pool, since a batch holds a thousand of them.
func store(out *batch.Vector, row uint16, result value, mem *memctx.Context) (err error) {
	const long = 1 << 10
	if len(result.Bytes) > long {
		result.Bytes, err = mem.Clone(result.Bytes)
	}
	out.Store(row, result)
	return err
}

func (e Env) adaptSet(f set) builtin.SetFunction {
	return builtin.SetReadsNames(builtin.SetFunction{Prepare: func(site *builtin.Site) (builtin.Generator, error) {
		return &generator{call: e.newCall(site), compute: f}, nil
	}})
}

type generator struct {
	call    *call
	compute set
	waiting [][]value
}

func (g *generator) Start(args []types.Element) error {
	g.call.args = args
	g.waiting = g.compute(g.call)
	return g.call.finish()
}

func (g *generator) Next(out []*batch.Vector, first, limit int, _ *memctx.Context) (int, error) {
	n := min(limit, len(g.waiting))
	for i, row := range g.waiting[:n] {
		for column := range min(len(out), len(row)) {
			out[column].Store(uint16(first+i), row[column])
		}
	}
	g.waiting = g.waiting[n:]
	return n, nil
}

func (c *call) oid(arg int) types.OID { return types.OID(c.args[arg].Word) }

func (c *call) text(arg int) string { return string(c.args[arg].Bytes) }

// flag returns a bool argument, or false if the call has too few for it.
func (c *call) flag(arg int) bool {
	return arg < len(c.args) && !c.args[arg].Null && c.args[arg].Word != 0
}

// isName reports whether an argument names an object, rather than giving its number.
func (c *call) isName(arg int) bool { return !c.site.Args[arg].Kind.InWord() }

// relation returns the relation with an OID, or nil.
func (c *call) relation(oid types.OID) *catalog.Relation {
	r, err := c.DB.Relation(oid)
	c.Fail(err)
	return r
}

// resolve returns the object of a name, as a cast to regclass or one of its kin finds it.
func (c *call) resolve(regType types.OID, name string) types.OID {
	oid, err := c.site.Style.Names.Resolve(regType, name)
	c.Fail(err)
	return oid
}

func (c *call) fail(err error) value {
	c.Fail(err)
	return null
}

var null = value{Null: true}

func text(s string) value { return value{Datum: types.Datum{Bytes: []byte(s)}} }

func optionalText(s string) value {
	if s == "" {
		return null
	}
	return text(s)
}

func number[N ~int | ~int32 | ~int64 | ~uint32 | ~uint8](n N) value {
	return value{Datum: types.Datum{Word: int64(n)}}
}

func boolean(b bool) value { return value{Datum: types.BoolDatum(b)} }

func constant(v value) scalar { return func(*call) value { return v } }

// array returns the call's result, which is an array of one dimension.
func (c *call) array(elements []value) value { return c.arrayOf(c.site.Result, elements) }

func (c *call) arrayOf(t *types.Type, elements []value) value {
	stored, err := t.AppendArray(nil, []types.Dimension{{Length: int32(len(elements)), Lower: 1}}, elements, c.site.Style.Pool)
	c.Fail(err)
	return value{Datum: types.Datum{Bytes: stored}}
}

// elements returns the elements of an argument that is an array.
func (c *call) elements(arg int) ([]types.Dimension, []value) {
	dimensions, elements, err := c.site.Args[arg].Unpack(c.args[arg].Bytes, nil, nil)
	c.Fail(err)
	return dimensions, elements
}

func (c *call) printer(pretty bool) deparse.Printer {
	c.Fail(c.site.Style.Doubts.Quoting)
	return deparse.Printer{DB: c.DB, Path: c.path, Style: c.site.Style, Pretty: pretty}
}

// printed returns what a printer gave, or NULL if it found no object.
func (c *call) printed(definition string, err error) value {
	if errors.Is(err, deparse.ErrNoObject) {
		return null
	}
	c.Fail(err)
	return text(definition)
}
