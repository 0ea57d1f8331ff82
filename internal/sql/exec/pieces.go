package exec

import (
	"errors"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// PostgreSQL computes a row only when it is asked for, so a row that would fail does no harm to a
// reader that stops before it: LIMIT, EXISTS, FETCH, or Execute with a row limit. Beneath such a reader,
// an operator whose batch fails gives the rows before the failing one first, and the error at the next call.

// pieces is an operator's input. It finds the first row that fails by halving the batch.
type pieces struct {
	input operator
	who   participant
	// piece is the rows that take gave last, and rest what is left of their batch.
	piece, rest batch.Rows
	// repeatable is set if the work keeps nothing from row to row, as a subquery does. Then
	// rows whose results do not fit in memory together are tried again a few at a time.
	repeatable bool
	// most is 0, or the most rows of a piece.
	most int
}

// take returns the next rows to work on.
func (p *pieces) take() (_ batch.Rows, err error) {
	if len(p.rest) == 0 {
		p.piece, err = p.input.next()
		if p.most > 0 && len(p.piece) > p.most {
			p.piece, p.rest = p.piece[:p.most], p.piece[p.most:]
		}
		return p.piece, err
	}
	size := min(len(p.piece), len(p.rest))
	p.piece, p.rest = p.rest[:size], p.rest[size:]
	return p.piece, nil
}

// failed returns what the operator gives when its work on the last piece has failed.
func (p *pieces) failed(err error) (batch.Rows, error) {
	tooMany := p.repeatable && errors.Is(err, memctx.ErrLimit)
	if !p.who.mayStop && !tooMany || len(p.piece) == 1 {
		return nil, err
	}
	// The rest follows the piece in the same array.
	p.rest = p.piece[:len(p.piece)+len(p.rest)]
	if tooMany {
		// What reads the results needs room too, and from now on no piece is larger.
		p.most = max(len(p.piece)/8, 1)
		p.piece = p.piece[:p.most]
	} else {
		p.piece = p.piece[:len(p.piece)/2]
	}
	return noRows, nil
}

func (p *pieces) rewind() {
	p.rest = nil
	p.input.rewind()
}

// postponed is for an operator that makes its batch a row at a time.
type postponed struct {
	mayStop bool
	// failure is what the next call returns, until a rewind.
	failure error
}

// failAfter returns what the operator gives when it has failed after making some rows.
func (p *postponed) failAfter(made batch.Rows, err error) (batch.Rows, error) {
	if !p.mayStop || len(made) == 0 {
		return nil, err
	}
	p.failure = err
	return made, nil
}
