// Package vacuum works out what VACUUM would do to a snapshot, and changes nothing.
//
// It runs the same three phases. The first prunes each heap page in memory and
// collects the dead item ids. The second looks up every index entry among them.
// The third walks them to total what becomes free. When they outgrow their
// memory, the last two phases run early and the first goes on.
package vacuum

import (
	"context"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/access/xact"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/memctx"
)

// HorizonQuery gives a value for Options.OldestXmin on a live server, in the same database.
const HorizonQuery = `SELECT xid FROM (
  SELECT unnest(ARRAY[backend_xid, backend_xmin]) FROM pg_stat_activity
    WHERE (datname = current_database() OR datname IS NULL) AND pid <> pg_backend_pid()
      AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
  UNION ALL SELECT transaction FROM pg_prepared_xacts WHERE database = current_database()
  UNION ALL SELECT xmin FROM pg_replication_slots
  UNION ALL SELECT pg_snapshot_xmax(pg_current_snapshot())::xid
) AS held (xid) ORDER BY age(xid) DESC NULLS LAST LIMIT 1;`

// Options adjusts Run.
type Options struct {
	// Tables are vacuumed with their partitions and heirs. With none, every user table is.
	Tables []*catalog.Relation
	// OldestXmin, unless it is 0, replaces the horizon that the files give.
	OldestXmin uint32
	// WorkMem is the size of the dead item ids at which an index pass starts.
	WorkMem int64
	Workers int
	// Progress may be nil.
	Progress *Progress
	// Warn is told of the tables that a report on all must leave out, and of those that replay has emptied.
	Warn func(*sqlstate.Error)
}

// Progress counts pages. It is safe for many goroutines.
type Progress struct{ done, total atomic.Int64 }

// Pages returns how many pages have been read, of how many. The total rises with each extra index pass.
func (p *Progress) Pages() (done, total int64) { return p.done.Load(), p.total.Load() }

// run is what all the tables of one Run share.
type run struct {
	Options
	src   source.Source
	codec *encoding.Encoding
	holds *xact.Holds
	mem   *memctx.Context
	// workers keep their buffers from one table to the next.
	workers []worker
	skipped int
}

// Run reports on a database. Its memory comes from children of mem.
func Run(ctx context.Context, mem *memctx.Context, db *catalog.Database, options Options) (*Report, error) {
	cluster := db.Cluster()
	r := &run{Options: options, src: cluster.Source, codec: db.Codec(), mem: mem, workers: make([]worker, max(options.Workers, 1))}
	if r.Progress == nil {
		r.Progress = new(Progress)
	}
	report := &Report{Database: db.DisplayName(), NextXID: r.src.Control().NextXID, Tables: []Table{}}
	err := source.Guard(func() (err error) {
		if r.holds, err = cluster.Log.Holds(options.OldestXmin == 0); err != nil {
			return err
		}
		targets, err := r.plan(db)
		if err != nil {
			return err
		}
		for _, t := range targets {
			table, err := r.vacuumTable(ctx, t)
			if err != nil {
				return err
			}
			report.Tables = append(report.Tables, table)
		}
		return r.src.CheckUnchanged()
	})
	if err != nil {
		return nil, err
	}
	report.Skipped = r.skipped
	sortWorstFirst(report.Tables)
	return report, nil
}

func (r *run) vacuumTable(ctx context.Context, t *target) (table Table, err error) {
	table.Schema = r.codec.Display(t.relation.Schema())
	if table.Heap, err = r.vacuumHeap(ctx, t); err != nil || t.toast == nil {
		return table, err
	}
	toast, err := r.vacuumHeap(ctx, t.toast)
	table.Toast = &toast
	return table, err
}

func (r *run) horizon(scope xact.Scope) xact.Horizon {
	if r.OldestXmin != 0 {
		return xact.Horizon{XID: r.OldestXmin}
	}
	return r.holds.Horizon(scope)
}
