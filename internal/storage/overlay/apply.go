package overlay

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/slru"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/redo"
)

// firstNormalXID follows the three that are never handed out.
const firstNormalXID = 3

// raise moves a counter that wraps around up to a value, if it is behind.
func raise(counter *uint32, to uint32) {
	if int32(*counter-to) < 0 {
		*counter = to
	}
}

func (o *Overlay) noteXID(xid uint32) {
	if xid >= firstNormalXID {
		raise(&o.control.NextXID, max(xid+1, firstNormalXID))
	}
}

// apply takes in any record that does not end a transaction.
func (p *pass) apply(r *walrecord.Record) error {
	p.noteXID(r.XID)
	switch redo.Replays(r) {
	case redo.Rebuilds:
		return p.index.add(r)
	case redo.Spoils:
		p.index.spoil(r)
		return nil
	case redo.NoPages:
		return p.applyToCluster(r)
	}
	return sqlstate.Unsupported("replaying the WAL record at %s, %s,", r.Start, r.Kind).
		WithHint("An extension may have written it. Stop before it with --until-lsn, or recover a copy with PostgreSQL.")
}

func (p *pass) applyToCluster(r *walrecord.Record) (err error) {
	switch r.Kind {
	case walrecord.ShutdownCheckpoint, walrecord.OnlineCheckpoint:
		checkpoint, err := r.Checkpoint()
		raise(&p.control.NextXID, uint32(checkpoint.NextXID))
		raise(&p.control.NextMulti, checkpoint.NextMulti)
		raise(&p.control.NextMultiOffset, checkpoint.NextMultiOffset)
		return err
	case walrecord.ParameterChange:
		if p.control.MinimalWAL, err = r.MinimalLevel(); err != nil {
			return err
		}
		return p.checkLevel()
	case walrecord.Prepare:
		prepared, err := r.Prepared()
		p.prepared[prepared.XID] = prepared.StateFile
		return err
	case walrecord.CLogZero:
		return p.clearPage(r, slru.CommitLog)
	case walrecord.MultiXactZeroOffsets:
		return p.clearPage(r, slru.MultiOffsets)
	case walrecord.MultiXactZeroMembers:
		return p.clearPage(r, slru.MultiMembers)
	case walrecord.MultiXactCreate:
		return p.createMultiXact(r)
	}
	return p.applyToFiles(r)
}

func (p *pass) applyToFiles(r *walrecord.Record) error {
	switch r.Kind {
	case walrecord.FileCreate:
		file, fork, err := r.FileCreation()
		p.index.fork(forkID{file, fork}).created = true
		return err
	case walrecord.FileTruncate:
		truncation, err := r.FileTruncation()
		if err != nil {
			return err
		}
		return p.index.truncate(truncation)
	case walrecord.DatabaseCopy:
		created, template, err := r.DatabaseCreation()
		if err != nil {
			return err
		}
		return p.index.copyFolder(created, template)
	case walrecord.DatabaseDrop:
		database, tablespaces, err := r.DatabaseRemoval()
		for _, tablespace := range tablespaces {
			p.index.dropFolder(walrecord.Folder{Database: database, Tablespace: tablespace})
		}
		return err
	case walrecord.TablespaceCreate:
		// All that it holds is then in the WAL, and a backup's link to it would lead to the server's own files.
		oid, location, err := r.TablespaceCreation()
		p.index.newTablespaces[oid], p.locations[oid] = !p.control.MinimalWAL, location
		return err
	case walrecord.RelationMapUpdate:
		at, contents, err := r.RelationMap()
		changed := p.index.folder(at)
		changed.relationMap = bytes.Clone(contents)
		p.index.folders[at] = changed
		return err
	}
	return nil
}

func (o *Overlay) setOutcome(xid uint32, outcome slru.Status) error {
	o.noteXID(xid)
	if outcome == slru.Committed {
		o.commits.add(xid)
	}
	return o.status.set(xid, outcome)
}

func (o *Overlay) endTransaction(end *walrecord.TransactionEnd, wasPrepared bool) error {
	outcome := slru.Aborted
	if end.Committed {
		outcome, o.lastCommit = slru.Committed, *end
	}
	if wasPrepared {
		delete(o.prepared, end.XID)
	}
	for _, file := range end.Dropped {
		o.index.dropFile(file)
	}
	for _, xid := range end.Subtransactions {
		if err := o.setOutcome(xid, outcome); err != nil {
			return err
		}
	}
	return o.setOutcome(end.XID, outcome)
}

func (o *Overlay) clearPage(r *walrecord.Record, area slru.Area) error {
	number, err := r.StatusPage()
	if err != nil {
		return err
	}
	return o.status.clearPage(slru.PagePlace(area, number))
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
	raise(&o.control.NextMultiOffset, multi.Offset+uint32(len(multi.Members)))
	return o.status.addMultiXact(multi)
}
