package conn

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
)

// The options of DECLARE, as the grammar gives them.
const (
	cursorBinary   = 0x01
	cursorScroll   = 0x02
	cursorNoScroll = 0x04
	cursorWithHold = 0x20
)

func (s statement) declare(outer *Portal, n *pg.DeclareCursorStmt) error {
	has := func(option int32) bool { return n.GetOptions()&option != 0 }
	switch {
	case has(cursorScroll) && has(cursorNoScroll):
		return sqlstate.Errorf(sqlstate.InvalidCursorDefinition, "cannot specify both SCROLL and NO SCROLL")
	case !has(cursorWithHold) && !s.transaction.actsAsBlock():
		return outsideBlock("DECLARE CURSOR")
	}
	q := outer.Statement.query
	p := &Portal{
		Statement: &Prepared{node: n.GetQuery(), query: q}, Columns: columnsOf(q), name: n.GetPortalname(),
		args: outer.args, withHold: has(cursorWithHold), scrolling: scrollsIfSmall,
	}
	if has(cursorScroll) {
		p.scrolling = scrolls
	} else if has(cursorNoScroll) {
		p.scrolling = noScroll
	}
	var err error
	if p.inFetch, err = p.Statement.inFormats(p.Columns, []bool{has(cursorBinary)}); err != nil {
		return err
	}
	if err := s.addPortal(p); err != nil {
		return err
	}
	// What planning finds wrong belongs to this statement.
	_, err = s.read(p, 0, nil)
	return err
}

func (s statement) closeCursor(own *Portal, name string) (tag string, err error) {
	if name == "" {
		s.dropPortals(func(p *Portal) bool { return p != own })
		return "CLOSE CURSOR ALL", nil
	}
	_, err = s.Portal(name)
	s.ClosePortal(name)
	return "CLOSE CURSOR", err
}

func (c *Conn) cursor(name string) (*Portal, error) {
	p, err := c.Portal(name)
	switch {
	case err != nil:
		return nil, err
	case p.Columns == nil || p.Statement.node.GetFetchStmt() != nil:
		return nil, sqlstate.Errorf(sqlstate.InvalidCursorState, "portal %q is not a query's, so it cannot be fetched from", name)
	}
	return p, p.checkUsable()
}

// fetch sends up to limit of the rows that a FETCH asks for.
func (s statement) fetch(p *Portal, n *pg.FetchStmt, limit int64) (count int64, err error) {
	if p.stored {
		return s.send(p, p.Columns, limit)
	}
	from, err := s.cursor(n.GetPortalname())
	if err != nil {
		return 0, err
	}
	if err := checkSameTypes(p.Columns, from.Columns); err != nil {
		return 0, err
	}
	if from.scrollsFor(n) {
		err := s.store(p, func(add visitor) (int64, error) { return s.scroll(from, n, add) })
		if err != nil {
			return 0, err
		}
		return s.send(p, p.Columns, limit)
	}
	wanted, err := s.seek(from, n)
	if err != nil {
		return 0, err
	}
	// A failure among a few rows gives none of them, as in PostgreSQL. Many are not worth the copy.
	if wanted > limit || int64(len(from.pending)) < wanted && wanted <= batch.Capacity {
		if err := s.store(p, s.rowsOf(from, wanted)); err != nil {
			return 0, err
		}
		return s.send(p, p.Columns, limit)
	}
	p.stored, p.atEnd = true, true
	count, err = s.send(from, p.Columns, wanted)
	return count, withoutPosition(err)
}

func (s statement) move(n *pg.FetchStmt) (tag string, err error) {
	p, err := s.cursor(n.GetPortalname())
	if err != nil {
		return "", err
	}
	var count int64
	switch steps, relative := stepsOf(n); {
	case relative && steps == 0:
		if p.position > 0 && !p.atEnd {
			count = 1
		}
	case n.GetDirection() == pg.FetchDirection_FETCH_BACKWARD && steps == -allRows:
		count = p.position
		if count > 0 && !p.atEnd {
			count--
		}
		err = p.rewind()
	case p.scrollsFor(n):
		count, err = s.scroll(p, n, nil)
	default:
		if count, err = s.seek(p, n); err == nil {
			count, err = s.skip(p, count)
		}
	}
	return countedTag("MOVE", count), err
}

// stepsOf returns how far forward a FETCH goes, from the current row if relative is set, else from the start.
func stepsOf(n *pg.FetchStmt) (steps int64, relative bool) {
	if n.GetDirection() == pg.FetchDirection_FETCH_BACKWARD {
		return -n.GetHowMany(), true
	}
	return n.GetHowMany(), n.GetDirection() != pg.FetchDirection_FETCH_ABSOLUTE
}

// seek puts a cursor before the rows that a FETCH asks for, and returns how many those are.
func (s statement) seek(p *Portal, n *pg.FetchStmt) (count int64, err error) {
	steps, relative := stepsOf(n)
	switch {
	case !relative && steps == 0:
		return 0, p.rewind()
	case !relative:
		steps -= p.position
		if steps <= 0 {
			return 0, p.backwardError()
		}
	case steps == 0 && (p.position == 0 || p.atEnd), steps < 0 && p.position == 0 && p.scrolling != noScroll:
		return 0, nil
	case steps <= 0:
		return 0, p.backwardError()
	case n.GetDirection() != pg.FetchDirection_FETCH_RELATIVE:
		return steps, nil
	}
	_, err = s.skip(p, steps-1)
	return 1, err
}

func (s statement) skip(p *Portal, rows int64) (int64, error) {
	count, err := s.read(p, rows, func(*batch.Batch) error { return nil })
	return count, withoutPosition(err)
}

func (p *Portal) backwardError() error {
	if p.scrolling == noScroll {
		return rowstore.ErrForwardOnly
	}
	return errBackward
}

// rewind makes the query start again at the next read.
func (p *Portal) rewind() error {
	switch {
	case p.position == 0 && !p.atEnd:
		return nil
	case p.scrolling == noScroll:
		return p.backwardError()
	}
	p.release()
	p.reader = reader{}
	return nil
}

// withoutPosition is for the errors of a statement whose text is not the one being run.
func withoutPosition(err error) error {
	if err == nil || sqlstate.From(err).Position == 0 {
		return err
	}
	unplaced := *sqlstate.From(err)
	unplaced.Position = 0
	return &unplaced
}
