package hashjoin

import (
	"context"
	"sync"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/spill"
)

// meeting is where the Probers of a join that marks its build rows put together what they know. None waits
// for another: each leaves its part, and the last to come goes on with all of them.
type meeting struct {
	mu sync.Mutex
	// absent counts those that have yet to come. It stays 0 if there is only one.
	absent int
	marked []bool
	runs   []spill.Run
}

// Share says that the probe side is divided among some Probers, each of which runs once and to its end.
func (t *Table) Share(probers int) {
	t.probers = probers
	if probers > 1 && t.config.Kind.MarksBuild() {
		t.meeting = &meeting{absent: probers}
	}
}

// leaveMarks returns everyone's marks to the last who leaves some, and nil to the others.
func (m *meeting) leaveMarks(marked []bool) []bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for row, isMarked := range m.marked {
		marked[row] = marked[row] || isMarked
	}
	m.marked = marked
	m.absent--
	if m.absent > 0 {
		return nil
	}
	return marked
}

// leaveRuns is leaveMarks for the probe rows of a table that has spilled.
func (m *meeting) leaveRuns(runs []spill.Run) []spill.Run {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.runs = append(m.runs, runs...)
	m.absent--
	if m.absent > 0 {
		return nil
	}
	return m.runs
}

// takeOverRuns returns the partitions of all Probers' rows to the last that has written its own, and nil to the others.
func (p *Prober) takeOverRuns(ctx context.Context, own []spill.Run) ([]spill.Run, error) {
	d, runs := p.disk, p.table.meeting.leaveRuns(own)
	if runs == nil {
		return nil, nil
	}
	together := p.newDivider(p.table.probe, 0)
	for _, run := range runs {
		if run.Rows == 0 {
			continue
		}
		reader := run.NewReader(d.mem)
		if err := together.drain(ctx, d.probeColumns, func() (batch.Rows, error) { return reader.Read(d.probeColumns) }); err != nil {
			return nil, err
		}
	}
	return together.Finish()
}
