package conn

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// scrolling says how far back a portal can go. Any but noScroll can start again.
type scrolling uint8

const (
	onlyRewinds    scrolling = iota // a portal of the protocol
	noScroll                        // NO SCROLL
	scrollsIfSmall                  // a cursor that says neither, and is usually read forward to its end
	scrolls                         // SCROLL
)

// smallCursorBytes is how much a cursor keeps of its rows without being asked to.
const smallCursorBytes = 4 << 20

var errBackward = sqlstate.Unsupported("reading this cursor backward").WithHint("Declare it with SCROLL. MOVE BACKWARD ALL starts it again.")

// keepRows readies a portal whose producer has just started, perhaps not for the first time.
func (s statement) keepRows(p *Portal) (err error) {
	if p.scrolling < scrollsIfSmall {
		p.toSkip = p.position
		return nil
	}
	p.keptMem = s.engine.pool.NewContext("cursor", memctx.Bump)
	p.kept, err = rowstore.NewScroll(p.keptMem, s.storeFor(p), p.rows, true)
	if p.scrolling == scrollsIfSmall {
		p.kept.KeepBytes = smallCursorBytes
	}
	return err
}

func (r *reader) nextBatch() (batch.Rows, error) {
	if r.kept == nil {
		return r.rows.Next()
	}
	next, err := r.kept.After(r.position)
	r.out.Columns = next.Columns
	return next.Rows, err
}

// finish frees what is not needed after the last row.
func (r *reader) finish() {
	if r.kept == nil || !r.kept.Scrolls() {
		r.release()
		return
	}
	r.rows.Close()
	r.rows = newTextRows(0, nil)
}

// scrollsFor reports whether a FETCH or MOVE needs the rows that the cursor has kept, and it has them.
func (p *Portal) scrollsFor(n *pg.FetchStmt) bool {
	steps, relative := stepsOf(n)
	if relative && steps > 0 || !relative && (steps == 0 || steps > p.position) {
		return false
	}
	if p.kept == nil {
		return p.scrolling >= scrollsIfSmall && !p.atEnd
	}
	return p.kept.Scrolls()
}

var directions = map[pg.FetchDirection]rowstore.Direction{
	pg.FetchDirection_FETCH_FORWARD: rowstore.Forward, pg.FetchDirection_FETCH_BACKWARD: rowstore.Backward,
	pg.FetchDirection_FETCH_ABSOLUTE: rowstore.Absolute, pg.FetchDirection_FETCH_RELATIVE: rowstore.Relative,
}

// scroll runs a FETCH, or with no visitor a MOVE, and returns its count.
func (s statement) scroll(p *Portal, n *pg.FetchStmt, visit visitor) (int64, error) {
	count, err := s.running(p, 1, func() (int64, error) {
		if err := p.kept.SetPlace(p.position, p.atEnd); err != nil {
			return 0, err
		}
		count, err := p.kept.Move(directions[n.GetDirection()], n.GetHowMany(), visit)
		if err != nil && !p.kept.Scrolls() && sqlstate.Is(err, rowstore.ErrForwardOnly.Code) {
			err = errBackward
		}
		p.position, p.atEnd = p.kept.Place()
		p.pending = nil
		return count, err
	})
	return count, withoutPosition(err)
}
