package overlay

import (
	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/slru"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/redo"
)

// raise moves a counter that wraps around up to a value, if it is behind.
func raise(counter *uint32, to uint32) {
	if transam.Precedes(*counter, to) {
		*counter = to
	}
}

func (o *Overlay) noteXID(xid uint32) {
	if transam.IsNormal(xid) {
		raise(&o.control.NextXID, transam.Next(xid))
	}
}

func (o *Overlay) noteMultiOffset(next uint64) {
	layout := slru.MultiLayoutOf(o.control.Release)
	o.control.NextMultiOffset = layout.Later(o.control.NextMultiOffset, layout.Wrap(next))
}

// advance replays from where the Overlay has reached to a position. visit applies each event.
func (o *Overlay) advance(to walrecord.LSN, visit func(*walrecord.Record) error) error {
	// Each page of pg_xact is cleared before its transactions end. It comes round again only after billions
	// of them, so within a stretch all the events can go first. Short stretches keep few prepared transactions at hand.
	const stretch = 256 << 20
	for from := o.reached; from < to; from += stretch {
		end := min(from+stretch, to)
		err := o.index.Events(from, end, func(r *walrecord.Record) error { return o.log.Damage(r.Start, visit(r)) })
		if err != nil {
			return err
		}
		if err := o.endTransactions(from, end); err != nil {
			return err
		}
	}
	o.reached = max(o.reached, to)
	highest, err := o.index.HighestXID(to)
	o.noteXID(highest)
	return err
}

func (o *Overlay) endTransactions(from, to walrecord.LSN) error {
	for outcomes := range o.index.Outcomes(from, to) {
		o.commits.add(outcomes)
		if err := o.status.set(outcomes); err != nil {
			return err
		}
	}
	if len(o.prepared) == 0 {
		return nil
	}
	for end := range o.index.Ends(from, to) {
		if end.WasPrepared {
			delete(o.prepared, end.XID)
		}
	}
	return nil
}

// apply takes in one of the index's events.
func (o *Overlay) apply(r *walrecord.Record) (err error) {
	if redo.Replays(r) == redo.Unknown {
		return sqlstate.Unsupported("replaying the WAL record at %s, %s,", r.Start, r.Kind).
			WithHint("An extension may have written it. Stop before it with " + optionname.UntilLSN + ", or recover a copy with PostgreSQL.")
	}
	switch r.Kind {
	case walrecord.ParameterChange:
		o.control.MinimalWAL, err = r.MinimalLevel()
		return err
	case walrecord.Prepare:
		prepared, err := r.Prepared()
		o.prepared[prepared.XID] = prepared.StateFile
		return err
	case walrecord.TablespaceCreate:
		// All that it holds is then in the WAL, and a backup's link to it would lead to the server's own files.
		oid, location, err := r.TablespaceCreation()
		o.folders.newTablespaces[oid], o.locations[oid] = !o.control.MinimalWAL, location
		return err
	case walrecord.DatabaseCopy, walrecord.DatabaseDrop, walrecord.RelationMapUpdate:
		return o.folders.apply(r)
	}
	return o.applyToStatus(r)
}

// applyToStatus takes in the events that concern the counters, pg_xact and pg_multixact.
func (o *Overlay) applyToStatus(r *walrecord.Record) error {
	switch r.Kind {
	case walrecord.ShutdownCheckpoint, walrecord.OnlineCheckpoint:
		checkpoint, err := r.Checkpoint()
		raise(&o.control.NextXID, checkpoint.NextXID)
		raise(&o.control.NextMulti, checkpoint.NextMulti)
		o.noteMultiOffset(checkpoint.NextMultiOffset)
		return err
	case walrecord.CLogZero:
		return o.clearPage(r, slru.CommitLog)
	case walrecord.MultiXactZeroOffsets:
		return o.clearPage(r, slru.MultiOffsets)
	case walrecord.MultiXactZeroMembers:
		return o.clearPage(r, slru.MultiMembers)
	case walrecord.MultiXactCreate:
		return o.createMultiXact(r)
	}
	return nil
}

func (o *Overlay) clearPage(r *walrecord.Record, area slru.Area) error {
	number, err := r.StatusPage()
	if err != nil {
		return err
	}
	return o.status.clearPage(slru.PagePlace(o.control.Release, area, number))
}

func (o *Overlay) createMultiXact(r *walrecord.Record) error {
	multi, err := r.MultiXact()
	if err != nil {
		return err
	}
	for _, member := range multi.Members {
		o.noteXID(member.XID)
	}
	raise(&o.control.NextMulti, multi.ID+1)
	o.noteMultiOffset(multi.Offset + uint64(len(multi.Members)))
	return o.status.addMultiXact(slru.MultiLayoutOf(o.control.Release), multi)
}
