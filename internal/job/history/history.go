// Package history lists the transactions in a cluster's WAL, with what each did to tables.
//
// The WAL names files, not tables, and the catalog rows that tie the two together
// may come long after a file's first use, or only as the table is dropped. So the
// catalogs' records are picked from the index first, and rows are counted afterwards. Memory
// grows with the catalogs and the open transactions, never with the rows, and
// counts against a pool's cap.
package history

import (
	"errors"
	"slices"
	"time"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/overlay"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/walindex"
	"github.com/pgsift/pgsift/memctx"
)

// Event is what happened to a table as a whole, or to something else in a schema.
type Event uint8

// The events. If a transaction has several for one table, the last in this list is reported.
const (
	noEvent Event = iota
	// Altered to Replaced are only for a SchemaChange. Retyped is for a column, and Replaced for what was dropped and made again.
	Altered
	Retyped
	Renamed
	Replaced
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
	return [...]string{"", "altered", "retyped", "renamed", "replaced", "rewritten", "truncated", "created", "dropped", "removed"}[e]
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
	Before        string         `json:"before"`
	Reachable     bool           `json:"reachable"`
	Changes       []Change       `json:"changes"`
	SchemaChanges []SchemaChange `json:"schema_changes,omitempty"`
}

// RestorePoint is a call of pg_create_restore_point.
type RestorePoint struct {
	Name string        `json:"name"`
	Time time.Time     `json:"time"`
	LSN  walrecord.LSN `json:"lsn"`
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
	// IsCutShort says that any later WAL was not read, since it was not asked for.
	IsCutShort bool `json:"cut_short"`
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

	index     *walindex.Index
	catalogs  *catalogs
	budget    *budget
	points    []RestorePoint
	stretches []stretch
	closeBase func() error
}

// Open follows the catalogs through the WAL. Close the History before the WAL.
func Open(past *overlay.Past, pool *memctx.Pool) (*History, error) {
	x, b := past.Index, &budget{pool: pool}
	h := &History{index: x, budget: b, catalogs: &catalogs{past: past, budget: b, databases: map[uint32]*database{}, pending: map[uint32][]edit{}}}
	var err error
	if h.closeBase, err = h.catalogs.openBase(); err != nil {
		return nil, err
	}
	err = source.Guard(func() error {
		for _, step := range []func() error{h.survey, h.findStretches, h.catalogs.openDecoder, h.catalogs.follow} {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

// Close frees what was rebuilt of the catalogs.
func (h *History) Close() error { return h.closeBase() }

// RestorePoints returns those in a filter's span, in order. There are none among chosen transactions.
func (h *History) RestorePoints(f Filter) []RestorePoint {
	return slices.DeleteFunc(append([]RestorePoint{}, h.points...), func(p RestorePoint) bool { return len(f.XIDs) > 0 || !f.passesMoment(p.LSN, p.Time) })
}

// survey fills in the Range, from the index alone.
func (h *History) survey() error {
	x, past := h.index, h.catalogs.past
	h.Range = Range{Timeline: x.Log().Timeline(), From: x.From, To: x.To, Gaps: []Gap{}, IsCutShort: past.IsCutShort, Minimal: past.Control().MinimalWAL}
	for _, gap := range x.Gaps {
		h.Range.Gaps = append(h.Range.Gaps, Gap(gap))
	}
	for end := range x.Ends(0, walindex.Forever) {
		if end.Committed {
			h.Range.FirstCommit, h.Range.LastCommit = end.Time, h.lastCommitBefore(x.To).Time
			break
		}
	}
	h.Range.findReach(past.Redo, past.Consistent)
	return x.Events(0, walindex.Forever, func(r *walrecord.Record) error {
		switch r.Kind {
		case walrecord.ParameterChange:
			minimal, err := r.MinimalLevel()
			h.Range.Minimal = h.Range.Minimal || minimal && err == nil
		case walrecord.RestorePoint:
			name, at, err := r.RestorePoint()
			h.points = append(h.points, RestorePoint{name, at, r.Start})
			return x.Log().Damage(r.Start, err)
		}
		return nil
	})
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
