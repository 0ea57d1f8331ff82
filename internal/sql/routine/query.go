package routine

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/plpgsql"
	"github.com/pgsift/pgsift/internal/value/types"
)

// source gives the query of a statement as it is now, and its arguments. Those last until the next statement, or until a variable changes.
// The query is nil if a text has none.
type source func() (*prepared, []types.Element, error)

func (f *frame) source(q plpgsql.Query) source {
	p := f.piece(q.SQL)
	if q.Dynamic {
		return (&dynamic{frame: f, text: p, using: f.pieces(q.Using)}).prepare
	}
	return func() (*prepared, []types.Element, error) {
		v, err := p.current()
		if err != nil {
			return nil, nil, err
		}
		return &v.prepared, v.arguments(), nil
	}
}

// dynamic is EXECUTE. It keeps its latest query, in case the same text comes again.
type dynamic struct {
	frame *frame
	text  *piece
	using []*piece

	latest     *prepared
	latestText string
}

func (d *dynamic) prepare() (*prepared, []types.Element, error) {
	text, isNull, err := d.text.text()
	if err != nil {
		return nil, nil, err
	}
	if isNull {
		return nil, nil, failure(sqlstate.NullValueNotAllowed, "query string argument of EXECUTE is null")
	}
	args, params := make([]types.Element, len(d.using)), make([]*types.Type, len(d.using))
	same := d.latest != nil && d.latestText == text
	for i, p := range d.using {
		v, err := p.value()
		if err != nil {
			return nil, nil, err
		}
		args[i], params[i] = v.Element, v.t
		same = same && d.latest.Statement.Params[i] == v.t
	}
	if same {
		return d.latest, args, nil
	}
	if d.latest != nil {
		d.latest.Close()
	}
	d.latest = nil
	f := d.frame
	nodes, err := f.machine.host.Parse(f.env, f.env.Bind.DB.Codec().Display(text))
	if err != nil {
		return nil, nil, misread(err)
	}
	var q *prepared
	for i, node := range nodes {
		q, err = f.prepareDynamic(node, params)
		if err == nil && i < len(nodes)-1 {
			_, err = f.firstRow(q, args, allRows)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	if len(nodes) == 1 {
		d.latest, d.latestText = q, text
	}
	return q, args, nil
}

func (f *frame) prepareDynamic(node *pg.Node, params []*types.Type) (*prepared, error) {
	if node.GetSelectStmt() == nil {
		return nil, f.machine.host.Refuse(node)
	}
	bound, err := bind.Query(f.env.Bind, node.GetSelectStmt(), params)
	if err != nil {
		return nil, err
	}
	if len(bound.Params) > len(params) {
		return nil, sqlstate.Errorf(sqlstate.UndefinedParameter, "there is no parameter $%d", len(bound.Params))
	}
	return new(f.prepare(bound)), nil
}

// required makes a source fail if it has no query.
func (s source) required() source {
	return func() (*prepared, []types.Element, error) {
		q, args, err := s()
		if q == nil && err == nil {
			err = misread(sqlstate.Errorf(sqlstate.SyntaxError, "the text for EXECUTE has no query"))
		}
		return q, args, err
	}
}

func (f *frame) execute(s *plpgsql.Execute) step {
	into, most := f.targets(s.Into), int64(allRows)
	switch {
	case s.Query.Dynamic || into == nil:
	case s.Strict:
		most = 2
	default:
		most = 1
	}
	first := f.firstRowFrom(s.Query, most)
	return plain(func() error {
		q, count, err := first()
		if err != nil {
			return err
		}
		f.rowCount = count
		if !s.Query.Dynamic {
			f.setFound(count > 0)
		}
		switch {
		case into == nil && (s.Perform || s.Query.Dynamic):
			return nil
		case into == nil:
			return failure(sqlstate.SyntaxError, "query has no destination for result data").
				WithHint("If you want to discard the results of a SELECT, use PERFORM instead.")
		case q == nil:
			return failure(sqlstate.SyntaxError, "INTO used with a command that cannot return data")
		case s.Strict && count == 0:
			return failure(sqlstate.NoDataFound, "query returned no rows")
		case s.Strict && count > 1 && s.Query.Dynamic:
			return failure(sqlstate.TooManyRows, "query returned more than one row")
		case s.Strict && count > 1:
			return failure(sqlstate.TooManyRows, "query returned more than one row").
				WithHint("Make sure the query returns a single row, or use LIMIT 1.")
		}
		return f.assignRow(into, row{q.row, q.values})
	})
}

// firstRowFrom compiles firstRow for a statement's query.
func (f *frame) firstRowFrom(written plpgsql.Query, most int64) func() (*prepared, int64, error) {
	if written.Dynamic {
		from := f.source(written)
		return func() (*prepared, int64, error) {
			q, args, err := from()
			if q == nil || err != nil {
				return nil, 0, err
			}
			count, err := f.firstRow(q, args, most)
			return q, count, err
		}
	}
	p := f.piece(written.SQL)
	return func() (*prepared, int64, error) {
		v, err := p.current()
		if err != nil {
			return nil, 0, err
		}
		count, err := f.firstRowOf(v, most)
		return &v.prepared, count, err
	}
}

func (f *frame) returnQuery(s *plpgsql.ReturnQuery) step {
	from := f.source(s.Query).required()
	var checked *prepared
	return plain(func() error {
		if !f.function.ReturnsSet {
			return misread(sqlstate.Errorf(sqlstate.DatatypeMismatch, "cannot use RETURN QUERY in a non-SETOF function"))
		}
		q, args, err := from()
		if err == nil && q != checked {
			err = f.checkShape(q.row, "structure of query does not match function result type")
		}
		if err != nil {
			return err
		}
		checked = q
		count, err := f.emitQuery(q, args, !f.givesRows())
		if err == nil {
			f.rowCount = count
			f.setFound(count > 0)
		}
		return err
	})
}
