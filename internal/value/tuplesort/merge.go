package tuplesort

import (
	"context"
	"math"

	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/value/spill"
)

// cursor is a sorted input to a merge: entries in memory, or a run on disk.
type cursor struct {
	rest   []entry
	reader *spill.Reader
}

// exhausted is the head of an input that has ended. It loses to every row.
var exhausted = entry{prefix: math.MaxUint64}

// contender is an input's first row.
type contender struct {
	entry
	input int
}

// merger is a tree of losers over its inputs. Earlier inputs win ties.
type merger struct {
	*order
	inputs []cursor
	// losers holds the winner at 0. The children of n are 2n and 2n+1, and input i is the leaf len(inputs)+i.
	losers     []contender
	given      int
	prefetcher simd.Prefetcher
}

func newMerger(o *order, inputs []cursor) *merger {
	return &merger{order: o, inputs: inputs, losers: make([]contender, len(inputs))}
}

// next returns the next row, or one with no address at the end. A row from disk lives until the next call.
func (m *merger) next(ctx context.Context) (_ entry, err error) {
	if m.given%pollRows == 0 {
		if err := ctx.Err(); err != nil {
			return entry{}, err
		}
	}
	m.given++
	if m.given == 1 {
		m.losers[0], err = m.build(1)
		return m.losers[0].entry, err
	}
	winner := contender{input: m.losers[0].input}
	if winner.entry, err = m.advance(&m.inputs[winner.input]); err != nil {
		return entry{}, err
	}
	for node := (len(m.losers) + winner.input) >> 1; node > 0; node >>= 1 {
		if loser := &m.losers[node]; loser.prefix < winner.prefix || loser.prefix == winner.prefix && m.beats(*loser, winner) {
			*loser, winner = winner, *loser
		}
	}
	m.losers[0] = winner
	return winner.entry, nil
}

// build plays the matches beneath a node, and returns their winner.
func (m *merger) build(node int) (contender, error) {
	if input := node - len(m.inputs); input >= 0 {
		head, err := m.advance(&m.inputs[input])
		return contender{head, input}, err
	}
	winner, err := m.build(2 * node)
	if err != nil {
		return winner, err
	}
	loser, err := m.build(2*node + 1)
	if err == nil && m.beats(loser, winner) {
		winner, loser = loser, winner
	}
	m.losers[node] = loser
	return winner, err
}

func (m *merger) advance(c *cursor) (entry, error) {
	if len(c.rest) > 0 {
		if left := len(c.rest); left%rowsAhead == 0 && left >= 2*rowsAhead && len(m.undecided(c.rest[0].prefix)) > 0 {
			prefetchRows(&m.prefetcher, c.rest[rowsAhead:2*rowsAhead])
		}
		head := c.rest[0]
		c.rest = c.rest[1:]
		return head, nil
	}
	if c.reader == nil {
		return exhausted, nil
	}
	row, err := c.reader.ReadRow()
	if row == nil {
		return exhausted, err
	}
	return entry{m.keys[0].prefixOf(row), addressOf(row)}, nil
}

// beats reports whether a comes before b.
func (o *order) beats(a, b contender) bool {
	if a.row == 0 || b.row == 0 {
		return a.row != 0
	}
	result := o.compare(a.entry, b.entry)
	return result < 0 || result == 0 && a.input < b.input
}
