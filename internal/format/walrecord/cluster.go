package walrecord

import (
	"strings"
	"time"
)

// Layout: catalog/pg_control.h, catalog/storage_xlog.h, commands/dbcommands_xlog.h, commands/tablespace.h and utils/relmapper.h.

// Checkpoint is the state of the cluster's counters at a checkpoint.
type Checkpoint struct {
	// Redo is where replay from this checkpoint starts.
	Redo               LSN
	NextXID, NextMulti uint32
	NextMultiOffset    uint64
	// OldestActiveXID is the oldest transaction that was running, or 0.
	OldestActiveXID uint32
	// Time is in whole seconds.
	Time time.Time
}

// IsCheckpoint reports whether records of the kind are a Checkpoint.
func (k Kind) IsCheckpoint() bool { return k == ShutdownCheckpoint || k == OnlineCheckpoint }

// Checkpoint decodes a record whose kind IsCheckpoint.
func (r *Record) Checkpoint() (p Checkpoint, err error) {
	layout := r.facts.Checkpoint
	if len(r.Main) < layout.Size {
		return p, errShort
	}
	at := func(offset int) *Cursor { return new(Read(r.Main[offset:])) }
	return Checkpoint{
		Redo:            LSN(at(0).uint64()),
		NextXID:         at(layout.NextXID).Uint32(),
		OldestActiveXID: at(layout.OldestActiveXID).Uint32(),
		NextMulti:       at(layout.NextMulti).Uint32(),
		NextMultiOffset: r.multiOffset(at(layout.NextMultiOffset)),
		Time:            time.Unix(int64(at(layout.Time).uint64()), 0).UTC(),
	}, nil
}

// Position decodes a BackupEnd record, which gives where that backup started, or an
// OverwriteContinuation record, which gives the start of the record that was cut short.
func (r *Record) Position() (LSN, error) {
	c := Read(r.Main)
	return LSN(c.uint64()), c.Err()
}

// MinimalLevel decodes a ParameterChange record: whether wal_level is now minimal.
func (r *Record) MinimalLevel() (bool, error) {
	c := Read(r.Main)
	c.Skip(r.facts.ParameterChangeLevelAt)
	return c.Uint32() == 0, c.Err()
}

// FileCreation decodes a FileCreate record.
func (r *Record) FileCreation() (File, Fork, error) {
	c := Read(r.Main)
	return c.file(), Fork(c.Uint32()), c.Err()
}

// FileTruncation shortens some of a relation's forks, to suit a main fork of Blocks pages.
type FileTruncation struct {
	File                        File
	Blocks                      uint32
	Main, Visibility, FreeSpace bool
}

const (
	smgrTruncateHeap = 1 << 0 // SMGR_TRUNCATE_HEAP
	smgrTruncateVM   = 1 << 1 // SMGR_TRUNCATE_VM
	smgrTruncateFSM  = 1 << 2 // SMGR_TRUNCATE_FSM
)

// FileTruncation decodes a FileTruncate record, an xl_smgr_truncate.
func (r *Record) FileTruncation() (FileTruncation, error) {
	c := Read(r.Main)
	t := FileTruncation{Blocks: c.Uint32(), File: c.file()}
	forks := c.Uint32()
	t.Main, t.Visibility, t.FreeSpace = forks&smgrTruncateHeap != 0, forks&smgrTruncateVM != 0, forks&smgrTruncateFSM != 0
	return t, c.Err()
}

// Folder is a database's folder in a tablespace.
type Folder struct{ Database, Tablespace uint32 }

// Folder returns the one that a file lies in.
func (f File) Folder() Folder { return Folder{f.Database, f.Tablespace} }

func (c *Cursor) folder() Folder { return Folder{c.Uint32(), c.Uint32()} }

// DatabaseCreation decodes a DatabaseCreate record, which makes an empty folder,
// or a DatabaseCopy record, which replaces it with a copy of the template.
func (r *Record) DatabaseCreation() (created, template Folder, err error) {
	c := Read(r.Main)
	created = c.folder()
	if r.Kind == DatabaseCopy {
		template = c.folder()
	}
	return created, template, c.Err()
}

// DatabaseRemoval decodes a DatabaseDrop record: the database's folders in those
// tablespaces go. Moving a database to another tablespace writes one too.
func (r *Record) DatabaseRemoval() (database uint32, tablespaces []uint32, err error) {
	c := Read(r.Main)
	if !r.facts.ListedTablespaces {
		return c.Uint32(), []uint32{c.Uint32()}, c.Err()
	}
	return c.Uint32(), counted(&c, 4, (*Cursor).Uint32), c.Err()
}

// TablespaceCreation decodes a TablespaceCreate record. The location is "" for a folder inside pg_tblspc.
func (r *Record) TablespaceCreation() (oid uint32, location string, err error) {
	c := Read(r.Main)
	return c.Uint32(), strings.TrimSuffix(string(c.Rest()), "\x00"), c.Err()
}

// RelationMap decodes a RelationMapUpdate record: the whole of a folder's new pg_filenode.map.
func (r *Record) RelationMap() (Folder, []byte, error) {
	c := Read(r.Main)
	return c.folder(), c.Bytes(int(c.Uint32())), c.Err()
}
