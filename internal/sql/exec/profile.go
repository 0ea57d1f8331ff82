package exec

import (
	"sync"
	"time"

	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
)

// Counters is the work that one participant did in one step.
type Counters struct {
	Rows int64
	// Time includes the steps beneath.
	Time time.Duration
	// Filtered and Rechecked count the rows that a condition, or an index's recheck, removed.
	Filtered, Rechecked int64
	// Skipped counts those that an index scan passed over, and HeapFetches those for which an index alone did not do.
	Skipped, HeapFetches int64
	// Unmatched counts those that a join's run-time filter removed.
	Unmatched              int64
	ExactPages, LossyPages int64
	Searches, IndexPages   int64
	MemoryBytes, DiskBytes int64

	// Runs counts how often the step started.
	Runs     int64
	Launched int
	Batches  int
	Method   string
}

// Profile holds the counters of a run, for EXPLAIN ANALYZE. Read it after the cursor is closed.
type Profile struct {
	mu     sync.Mutex
	steps  map[*plan.Step][]*Counters
	chosen map[*plan.Scan][]*plan.Leaf
}

// Of returns a step's counters by participant, with nil for one that took no part.
func (p *Profile) Of(step *plan.Step) []*Counters { return p.steps[step] }

// Leaves returns how a scan read its relations the first time that it ran, or else how it was planned to.
func (p *Profile) Leaves(scan *plan.Scan) []*plan.Leaf {
	if p != nil && p.chosen[scan] != nil {
		return p.chosen[scan]
	}
	return scan.Leaves
}

// firstLeaves returns the leaves under which a scan's work is counted, given the ones that it has now.
func (p *Profile) firstLeaves(scan *plan.Scan, leaves []*plan.Leaf) []*plan.Leaf {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.chosen == nil {
		p.chosen = map[*plan.Scan][]*plan.Leaf{}
	}
	if p.chosen[scan] == nil {
		p.chosen[scan] = leaves
	}
	return p.chosen[scan]
}

func (p *Profile) counters(step *plan.Step, participant int) *Counters {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.steps == nil {
		p.steps = map[*plan.Step][]*Counters{}
	}
	all := p.steps[step]
	all = append(all, make([]*Counters, max(participant+1-len(all), 0))...)
	if all[participant] == nil {
		all[participant] = &Counters{}
	}
	p.steps[step] = all
	return all[participant]
}

// countersOr returns a step's counters, or spare if nothing is being counted.
func (p *Profile) countersOr(spare *Counters, step *plan.Step, participant int) *Counters {
	if p == nil {
		return spare
	}
	return p.counters(step, participant)
}

// clock returns the time, or the zero time if nothing is being counted.
func (p *Profile) clock() (now time.Time) {
	if p != nil {
		now = time.Now()
	}
	return now
}

// addTimeSince adds the time since a reading of the clock.
func (c *Counters) addTimeSince(start time.Time) {
	if !start.IsZero() {
		c.Time += time.Since(start)
	}
}

// counted is an operator whose rows and time are counted.
type counted struct {
	operator
	counters *Counters
	started  bool
}

func (c *counted) rewind() {
	c.started = false
	c.operator.rewind()
}

func (c *counted) next() (batch.Rows, error) {
	defer c.counters.addTimeSince(time.Now())
	if !c.started {
		c.started = true
		c.counters.Runs++
	}
	rows, err := c.operator.next()
	c.counters.Rows += int64(len(rows))
	return rows, err
}
