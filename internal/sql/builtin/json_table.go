package builtin

import (
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/jsonpath"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// JSONTable is a call of JSON_TABLE, whose arguments are as a JSONQuery's.
type JSONTable struct {
	Passing []string
	// Columns has nil for FOR ORDINALITY.
	Columns []*JSONQuery
	Root    JSONTablePath
	// FailsOnError is for the paths of rows. Columns say so for themselves.
	FailsOnError bool
}

// JSONTablePath gives a row for each item that it finds. That is outer-joined to the union of the Nested paths' rows.
type JSONTablePath struct {
	// Path is a position among the arguments, and Columns are those that are computed from its items.
	Path    int
	Columns []int
	Nested  []JSONTablePath
}

// Function returns the implementation.
func (t *JSONTable) Function() SetFunction {
	return SetFunction{func(site *Site) (Generator, error) {
		g := &jsonTableRows{JSONTable: t, site: site, passed: newPassedValues(site, t.Passing), row: make([]types.Element, len(t.Columns))}
		for _, column := range t.Columns {
			var query *jsonQuerier
			if column != nil {
				query = column.prepare(site, g.passed)
			}
			g.queries = append(g.queries, query)
		}
		g.root = g.newScan(&t.Root)
		return stepwise{g.start, g.step}, nil
	}}.charged(scratchOf("jsonb_path_"))
}

type jsonTableRows struct {
	*JSONTable
	site    *Site
	passed  *passedValues
	queries []*jsonQuerier
	root    *pathScan
	// args are the present call's, and row has the values of the items that the scans are at.
	args, row []types.Element
}

// pathScan is a JSONTablePath under way.
type pathScan struct {
	*JSONTablePath
	compile func([]byte) (*jsonpath.Path, error)
	nested  []*pathScan
	// taken counts the items so far. While that one has rows to give, turn is the nested scan that is asked, and else -1.
	items       []jsonb.Value
	taken, turn int
	hasNested   bool
}

func (g *jsonTableRows) newScan(path *JSONTablePath) *pathScan {
	s := &pathScan{JSONTablePath: path, compile: pathCompiler(g.site, true)}
	for i := range path.Nested {
		s.nested = append(s.nested, g.newScan(&path.Nested[i]))
	}
	return s
}

func (g *jsonTableRows) start(args []types.Element) error {
	g.args = append(g.args[:0], args...)
	for i := range g.row {
		g.row[i] = types.Element{Null: true}
	}
	g.root.items, g.root.taken, g.root.turn = nil, 0, -1
	if args[0].Null {
		return nil
	}
	document, err := jsonb.Root(args[0].Bytes)
	if err != nil {
		return err
	}
	g.passed.load(args)
	return g.open(g.root, document)
}

func (g *jsonTableRows) open(s *pathScan, document jsonb.Value) error {
	path, err := s.compile(g.args[s.Path].Bytes)
	if err != nil {
		return err
	}
	s.taken, s.turn = 0, -1
	s.items, err = path.Query(document, g.passed.Variables, !g.FailsOnError)
	if jsonpath.IsMismatch(err) && !g.FailsOnError {
		s.items, err = nil, nil
	}
	return err
}

// advance fills in the columns of a scan and of those nested in it for their next row, or makes them NULL.
func (g *jsonTableRows) advance(s *pathScan) (bool, error) {
	for {
		switch {
		case s.turn == len(s.nested):
			s.turn = -1
			if !s.hasNested {
				return true, nil
			}
		case s.turn >= 0:
			if found, err := g.advance(s.nested[s.turn]); found || err != nil {
				s.hasNested = true
				return found, err
			}
			s.turn++
		case s.taken == len(s.items):
			for _, column := range s.Columns {
				g.row[column] = types.Element{Null: true}
			}
			return false, nil
		default:
			if err := g.takeItem(s); err != nil {
				return false, err
			}
		}
	}
}

func (g *jsonTableRows) takeItem(s *pathScan) (err error) {
	item := s.items[s.taken]
	item.Mark = 0
	s.taken, s.turn, s.hasNested = s.taken+1, 0, false
	for _, column := range s.Columns {
		if query := g.queries[column]; query == nil {
			g.row[column] = types.Element{Datum: types.Datum{Word: int64(s.taken)}}
		} else if g.row[column], err = query.run(item, g.args); err != nil {
			return err
		}
	}
	for _, nested := range s.nested {
		if err := g.open(nested, item); err != nil {
			return err
		}
	}
	return nil
}

func (g *jsonTableRows) step(out []*batch.Vector, row uint16, mem *memctx.Context) (bool, error) {
	found, err := g.advance(g.root)
	for i := 0; i < len(g.row) && found && err == nil; i++ {
		switch value := g.row[i]; {
		case value.Null:
			out[i].SetNull(row)
		case g.site.Outputs[i].Kind.InWord():
			out[i].Words[row] = value.Word
		default:
			out[i].Bytes[row], err = mem.Clone(value.Bytes)
		}
	}
	return found, err
}
