package hashjoin

import "github.com/pgsift/pgsift/internal/value/batch"

// join does a batch's worth of the work on the pending rows.
func (p *Prober) join() (batch.Rows, error) {
	switch {
	case p.kind.FiltersProbe():
		return p.filterProbe()
	case p.kind.FiltersBuild() && p.residual == nil:
		p.markChains()
		return batch.First(0), nil
	case p.block.unique && p.disk == nil && !p.kind.FiltersBuild():
		return p.joinInPlace()
	}
	outer := p.kind.keepsUnmatchedProbe()
	n := p.pair(outer)
	candidates := batch.First(n)
	if outer || p.kind.FiltersBuild() {
		candidates = p.worthTesting(n)
	}
	passed, err := p.test(n, candidates)
	if err != nil {
		return nil, err
	}
	if p.kind.MarksBuild() {
		for _, i := range passed {
			p.marked[p.buildRows[i]] = true
		}
	}
	switch {
	case outer:
		return p.addUnmatched(n, passed), nil
	case p.kind.FiltersBuild():
		return batch.First(0), nil
	}
	return passed, nil
}

// joinInPlace is for probe rows that have one match at most. They stay where they are, and the build rows come to them.
func (p *Prober) joinInPlace() (passed batch.Rows, err error) {
	rows, n := p.pending[:min(len(p.pending), p.limit)], 0
	p.pending = p.pending[len(rows):]
	for _, row := range rows {
		p.probeRows[n%batch.Capacity] = row
		n += int(min(p.heads[row%batch.Capacity], 1))
	}
	passed = p.probeRows[:n]
	p.showProbe()
	for i, v := range p.buildColumns() {
		if v != nil {
			p.block.rows.GatherAt(p.table.build.places[i], p.heads, passed, v)
		}
	}
	if p.residual != nil && n > 0 {
		if passed, err = p.residual(passed); err != nil {
			return nil, err
		}
	}
	for i := 0; i < len(passed) && p.kind.MarksBuild(); i++ {
		p.marked[p.heads[passed[i]]] = true
	}
	switch {
	case p.kind.keepsUnmatchedProbe():
		setNull(p.buildColumns(), rows.AppendExcept(p.chosen[:0], passed))
		return rows, nil
	case passed == nil:
		return batch.First(0), nil
	}
	return passed, nil
}

// pair lists the next candidates in order, and returns how many. If outer is
// set, a row that has none is paired with noRow, to keep its place.
func (p *Prober) pair(outer bool) (n int) {
	heads, probeRows, buildRows := p.heads, p.probeRows, p.buildRows
	next, limit := p.block.next, p.limit
	for len(p.pending) > 0 && n < limit {
		row := p.pending[0]
		head := heads[row]
		if head == noRow && outer {
			probeRows[n], buildRows[n] = row, noRow
			n++
		}
		for ; head != noRow && n < limit; head = next[head] {
			probeRows[n], buildRows[n] = row, head
			n++
		}
		heads[row] = head
		if head == noRow {
			p.pending = p.pending[1:]
		}
	}
	return n
}

// worthTesting leaves out the pairs that only keep a place, and those whose outcome can change nothing.
func (p *Prober) worthTesting(n int) batch.Rows {
	kept, once := p.tested[:0], p.kind.FiltersBuild()
	for i, row := range p.buildRows[:n] {
		if row != noRow && (!once || !p.marked[row]) {
			kept = append(kept, uint16(i))
		}
	}
	return kept
}

// test fills the output with n pairs, and returns the candidates among them that match. That is never nil.
func (p *Prober) test(n int, candidates batch.Rows) (batch.Rows, error) {
	p.gatherProbe(p.probeRows[:n])
	p.gatherBuild(n)
	if p.residual == nil || len(candidates) == 0 {
		return candidates, nil
	}
	passed, err := p.residual(candidates)
	if passed == nil {
		passed = batch.First(0)
	}
	return passed, err
}

// addUnmatched turns the last pair of each row that ends with no match into that row with NULLs.
func (p *Prober) addUnmatched(n int, passed batch.Rows) batch.Rows {
	// probeRows is reused for the positions to fill with NULLs, behind the place being read.
	chosen, unmatched := p.chosen[:0], batch.Rows(p.probeRows[:0])
	for i, row := range p.probeRows[:n] {
		if len(passed) > 0 && int(passed[0]) == i {
			p.matched[row], chosen, passed = true, append(chosen, uint16(i)), passed[1:]
			continue
		}
		hasMore := i+1 < n && p.probeRows[i+1] == row || len(p.pending) > 0 && p.pending[0] == row
		if p.lastBlock && !hasMore && !p.matched[row] {
			chosen, unmatched = append(chosen, uint16(i)), append(unmatched, uint16(i))
		}
	}
	setNull(p.buildColumns(), unmatched)
	return chosen
}

// markChains marks all the build rows that have the key of a pending row.
func (p *Prober) markChains() {
	for _, row := range p.pending {
		for head := p.heads[row]; head != noRow && !p.marked[head]; head = p.block.next[head] {
			p.marked[head] = true
		}
	}
	p.pending = nil
}

// filterProbe gives a Semi or Anti join's rows once all of the batch are decided.
func (p *Prober) filterProbe() (batch.Rows, error) {
	if p.residual == nil {
		for _, row := range p.pending {
			p.matched[row] = p.heads[row] != noRow
		}
		p.pending = nil
	} else if err := p.testRound(); err != nil || len(p.pending) > 0 {
		return batch.First(0), err
	}
	n := 0
	if wanted := p.kind == Semi; wanted || p.lastBlock {
		for _, row := range p.rows {
			p.probeRows[n] = row
			n += batch.Bit(p.matched[row] == wanted)
		}
	}
	p.showProbe()
	return p.probeRows[:n], nil
}

// testRound tests a few more candidates of the undecided rows. The number
// doubles each round, so a row costs at most twice the tests up to its first match.
func (p *Prober) testRound() error {
	n := 0
	for _, row := range p.pending {
		head := p.heads[row]
		for end := min(n+p.stride, p.limit); head != noRow && n < end; head = p.block.next[head] {
			p.probeRows[n], p.buildRows[n] = row, head
			n++
		}
		p.heads[row] = head
	}
	passed, err := p.test(n, batch.First(n))
	if err != nil {
		return err
	}
	for _, i := range passed {
		p.matched[p.probeRows[i]] = true
	}
	undecided := p.chosen[:0]
	for _, row := range p.pending {
		if !p.matched[row] && p.heads[row] != noRow {
			undecided = append(undecided, row)
		}
	}
	p.pending, p.stride = undecided, min(2*p.stride, p.limit/max(len(undecided), 1)+1)
	return nil
}
