// Package history lists the transactions in a cluster's WAL, with what each did to tables.
//
// The WAL names files, not tables, and the catalog rows that tie the two together
// may come long after a file's first use, or only as the table is dropped. So it
// is read twice: once to follow the catalogs, and once to count rows. Memory
// grows with the catalogs and the open transactions, never with the rows, and
// counts against a pool's cap.
package history

import (
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/overlay"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
	"github.com/pgsift/pgsift/memctx"
)

// Event is what happened to a table as a whole.
type Event uint8

// The events. If a transaction has several for one table, the last in this list is reported.
const (
	noEvent Event = iota
	// Rewritten is for a table that keeps its rows in a new file.
	Rewritten
	Truncated
	Created
	Dropped
	// Removed is for a file whose table or index is not known.
	Removed
)

// String returns the event's name, in lower case.
func (e Event) String() string {
	return [...]string{"", "rewritten", "truncated", "created", "dropped", "removed"}[e]
}

// MarshalText returns the event's name.
func (e Event) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// Change is what a transaction did to one table, under the names of that moment.
// It has a File instead of a Table if no catalog row says what that file is, and
// neither if the whole database was dropped.
type Change struct {
	Database string `json:"database"`
	Schema   string `json:"schema,omitempty"`
	Table    string `json:"table,omitempty"`
	File     string `json:"file,omitempty"`
	Inserted int64  `json:"inserted"`
	Updated  int64  `json:"updated"`
	Deleted  int64  `json:"deleted"`
	Event    Event  `json:"event,omitempty"`
}

// Rows returns how many rows were changed in any way.
func (c *Change) Rows() int64 { return c.Inserted + c.Updated + c.Deleted }

// Empties reports whether the change took away all of the rows, without counting them.
func (c *Change) Empties() bool { return c.Event == Truncated || c.Event >= Dropped }

// Transaction is a committed transaction, with its subtransactions.
type Transaction struct {
	XID  uint32    `json:"xid"`
	Time time.Time `json:"time"`
	// LSN is where its commit record starts.
	LSN walrecord.LSN `json:"lsn"`
	// Partial says that it may have changed more: it began in WAL that is not at hand, or wal_level=minimal left rows out.
	Partial bool `json:"partial"`
	// Before is the flag that shows the cluster without it. Reachable says
	// whether replay from these files can stop there.
	Before    string   `json:"before"`
	Reachable bool     `json:"reachable"`
	Changes   []Change `json:"changes"`
}

// Gap is a stretch of WAL that is missing or damaged.
type Gap struct {
	From   walrecord.LSN `json:"from_lsn"`
	To     walrecord.LSN `json:"to_lsn"`
	Reason string        `json:"reason"`
}

// Range is the WAL that is at hand.
type Range struct {
	Timeline uint32        `json:"timeline"`
	From     walrecord.LSN `json:"from_lsn"`
	To       walrecord.LSN `json:"to_lsn"`
	// FirstCommit and LastCommit are zero if there is no commit.
	FirstCommit time.Time `json:"first_commit,omitzero"`
	LastCommit  time.Time `json:"last_commit,omitzero"`
	Gaps        []Gap     `json:"gaps"`
	// Replay from the cluster's files can stop from ReachableFrom to ReachableTo, which are zero if it cannot at all.
	ReachableFrom walrecord.LSN `json:"reachable_from_lsn,omitzero"`
	ReachableTo   walrecord.LSN `json:"reachable_to_lsn,omitzero"`
	// Minimal says that some of it was written under wal_level=minimal, which
	// leaves out the rows that go into a new or truncated table.
	Minimal bool `json:"wal_level_minimal"`
}

// History is a log whose catalog changes are known.
type History struct {
	Range Range

	log      *wal.Log
	catalogs *catalogs
	budget   *budget
}

// progressBytes is how much WAL is read between reports of progress.
const progressBytes = 1 << 24

// Open reads the whole log once, and tells progress how many bytes it has passed.
// The log must stay open while the History is used.
func Open(log *wal.Log, pool *memctx.Pool, progress func(bytes int64)) (*History, error) {
	base, err := source.Unreplayed(log.Files())
	if err != nil {
		return nil, err
	}
	start, err := overlay.ReadStart(base, base.Control())
	if err != nil {
		return nil, err
	}
	redo, consistent, err := start.Reach(log)
	if err != nil {
		return nil, err
	}
	h := &History{log: log, budget: &budget{pool: pool}, Range: Range{Timeline: log.Timeline(), Gaps: []Gap{}, Minimal: base.Control().MinimalWAL}}
	if err := source.Guard(base, func() (err error) { h.catalogs, err = newCatalogs(base, redo, h.budget); return err }); err != nil {
		return nil, err
	}
	end, err := h.walk(func(r *walrecord.Record) error {
		if r.End/progressBytes != h.Range.To/progressBytes && h.Range.To != 0 {
			progress(int64(r.End - h.Range.From))
		}
		return h.survey(r)
	}, func(gap wal.Gap) {
		h.Range.Gaps = append(h.Range.Gaps, Gap(gap))
		h.catalogs.forgetPages(gap.To)
	})
	if err != nil {
		return nil, err
	}
	if h.Range.To == 0 && end.IsLoss() {
		return nil, end.Refusal()
	}
	if h.Range.To == 0 {
		return nil, sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "there is no WAL to read for %q", base.Path("")).
			WithHint("Give --wal-archive the server's archive, or a copy of its pg_wal.")
	}
	h.Range.findReach(redo, consistent)
	return h, nil
}

// walk reads the log within the budget, and says how it ends.
func (h *History) walk(visit func(*walrecord.Record) error, gap func(wal.Gap)) (wal.End, error) {
	return h.log.WalkFrom(0, func(r *walrecord.Record) error {
		// A commit's list of subtransactions is there as it was read, and again decoded.
		return h.budget.during(2*len(r.Main), func() error { return visit(r) })
	}, gap)
}

func (h *History) survey(r *walrecord.Record) error {
	if h.Range.To == 0 {
		h.Range.From = r.Start
		h.catalogs.forgetPages(r.Start)
	}
	h.Range.To = r.End
	switch {
	case r.Kind.EndsTransaction():
		end, err := r.TransactionEnd()
		if err != nil {
			return h.log.Damage(r.Start, err)
		}
		if end.Committed {
			if h.Range.FirstCommit.IsZero() {
				h.Range.FirstCommit = end.Time
			}
			h.Range.LastCommit = end.Time
		}
		h.catalogs.settle(&end, r.Start)
	case r.Kind == walrecord.ParameterChange:
		minimal, err := r.MinimalLevel()
		h.Range.Minimal = h.Range.Minimal || minimal && err == nil
	default:
		h.catalogs.follow(r)
	}
	return nil
}

// findReach notes how far a replay that starts at redo gets, if that is as far as consistent.
func (r *Range) findReach(redo, consistent walrecord.LSN) {
	last := r.To
	for _, gap := range r.Gaps {
		if gap.To > redo {
			last = min(last, gap.From)
		}
	}
	if r.From <= redo && consistent <= last {
		r.ReachableFrom, r.ReachableTo = consistent, last
	}
}
