// Package overlay is a cluster as it would be after replaying its WAL, made
// without changing or copying its files.
//
// A Base has the files and the index of the WAL, and shows any number of moments. For each, it applies
// at once what concerns transactions and the whole cluster. A page that the WAL changes is
// rebuilt when it is first read; any other is read from its file as usual.
//
// So a moment's cost follows the transactions before it and the pages that are read, not the cluster's size. Take a backup at 0/100, and a DELETE
// at 0/180 that commits at 0/200. At 0/1C0 its page is rebuilt with the row's xmax set, but that transaction has no outcome, and the row is live.
package overlay

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
	"github.com/pgsift/pgsift/internal/storage/walindex"
	"github.com/pgsift/pgsift/internal/value/spill"
)

const maxMemory = 256 << 20

// Options adjusts At. Only ShowTime must be given.
type Options struct {
	Target  Target
	Standby Standby
	// Earliest stops as soon as the files are consistent.
	Earliest bool
	// Salvage, unless it is nil, goes on past proof that WAL is lost, or that the files are not from one moment. It has the losses so far.
	Salvage *source.Salvage
	// ShowTime spells a moment in a message.
	ShowTime func(time.Time) string
}

// Overlay is a source.Source.
type Overlay struct {
	// Files are held to the backup's manifest, if it has one. unchecked is the same without that, for salvage.
	source.Files
	unchecked source.Files
	control   control.File
	log       *wal.Log
	base      *Base
	// index goes at least as far as reached.
	index *walindex.Index
	// arena holds the rebuilt pages and the changed files.
	arena *spill.Arena
	// moving is held to move the arena's bytes, and shared to write to them.
	moving sync.RWMutex
	// reached is the end of the last record that was replayed.
	reached walrecord.LSN
	// lastCommit is the last transaction to commit before that, if any did.
	lastCommit walrecord.TransactionEnd

	// heldBack says that there are later ones, which a standby had not applied.
	heldBack bool
	// salvage is nil unless the options ask for it.
	salvage *source.Salvage
	parents *wal.Parents

	// began is when the starting checkpoint did. It is zero until its record has been read.
	began time.Time

	folders folders
	status  status
	commits commits
	// prepared has the state of each transaction that the WAL prepares and does not end.
	prepared map[uint32][]byte
	// preparedNames lists pg_twophase as the replay left it.
	preparedNames []string
	// locations has those of the tablespaces that the WAL creates.
	locations map[uint32]string
	// replaced has, by name, the files other than relations that the WAL changed.
	replaced map[string]smallFile

	// walHasGrown is nil unless the cluster seemed to have crashed.
	walHasGrown func() bool
	// lacksNextSegment says that such a cluster's WAL ends where a file may have been lost.
	lacksNextSegment bool

	mu        sync.Mutex
	relations map[source.Locator]*source.Relation
	// forks has each *fork that has been looked up, by its locator.
	forks sync.Map
}

// At replays the WAL up to a target or, with none, to its end. It fails unless that gives a consistent state.
func (b *Base) At(options Options) (*Overlay, error) {
	o := b.newOverlay(b.chain.Index())
	p := pass{Overlay: o, start: b.start, options: options}
	if options.Salvage != nil {
		o.salvage = &source.Salvage{Losses: slices.Clone(options.Salvage.Losses), LostWAL: options.Salvage.LostWAL}
	}
	err := source.Guard(p.run)
	if !options.Target.isSet() && IsSalvageable(err) {
		err = p.overlookLostWAL(sqlstate.From(err))
	}
	if err == nil && o.salvage.HasLostWAL() && !options.Target.isSet() {
		err = source.Guard(p.replayRest)
	}
	// A label or a pg_control that is not the backup's explains any other failure.
	if damage := b.checkManifest(); damage != nil {
		err = cmp.Or(p.overlook(sqlstate.From(damage)), err)
	}
	if err == nil {
		err = o.publish()
	}
	if err != nil {
		_ = o.Close() // Nothing has used it.
		return nil, err
	}
	return o, nil
}

// newOverlay returns the files as they are where the replay starts.
func (b *Base) newOverlay(index *walindex.Index) *Overlay {
	arena := b.arena.Sibling()
	return &Overlay{
		Files:     b.files,
		unchecked: b.log.Files(),
		control:   *b.start.control,
		log:       b.log,
		base:      b,
		index:     index,
		arena:     arena,
		reached:   b.start.redo,
		folders:   newFolders(),
		status:    newStatus(b.files, arena),
		commits:   commits{first: b.start.control.NextXID &^ (walindex.GroupSize - 1)},
		prepared:  map[uint32][]byte{},
		locations: map[uint32]string{},
		relations: map[source.Locator]*source.Relation{},
	}
}

// publish makes what has been applied ready to be read.
func (o *Overlay) publish() error {
	stored := o.base.start.control
	o.control.Wrapped = o.control.Wrapped || o.control.NextXID < stored.NextXID
	// A shutdown checkpoint has none running.
	o.control.OldestActiveXID = cmp.Or(o.control.OldestActiveXID, stored.NextXID)
	o.parents = o.log.NewParents(o.reached)
	o.publishFiles()
	return o.publishPrepared()
}

// Control returns pg_control, with its counters as the replay left them.
func (o *Overlay) Control() *control.File { return &o.control }

// Replayed is always true.
func (*Overlay) Replayed() bool { return true }

// Salvage returns what Options.Salvage went on past.
func (o *Overlay) Salvage() *source.Salvage { return o.salvage }

// Outcomes also reads the WAL from before the replay's start.
func (o *Overlay) Outcomes(visit func(xid uint32, committed bool)) error {
	return o.log.Outcomes(o.reached, !o.salvage.HasLostWAL(), visit)
}

// TopLevel also reads the WAL from before the replay's start.
func (o *Overlay) TopLevel(xid uint32) (uint32, error) { return o.parents.Of(xid) }

// MemoryShare returns the most of the process's memory limit that a replay keeps outside its temporary file.
func MemoryShare(limit int64) int64 { return min(limit/4, maxMemory) }

// ShareMemory moves to the temporary file what a limit leaves no room for.
func (o *Overlay) ShareMemory(limit int64) int64 {
	o.moving.Lock()
	defer o.moving.Unlock()
	o.base.arena.Fit(MemoryShare(limit))
	return o.arena.Fit(MemoryShare(limit))
}

// CheckUnchanged also fails if a crashed cluster's WAL has grown. A server in another
// container or on another host writes that before it changes anything else.
func (o *Overlay) CheckUnchanged() error {
	if err := o.Files.CheckUnchanged(); err != nil || o.walHasGrown == nil {
		return err
	}
	return source.Guard(func() error {
		if o.walHasGrown() {
			return o.inUse()
		}
		return nil
	})
}

func (o *Overlay) inUse() error {
	return sqlstate.Errorf(sqlstate.ObjectInUse, "the WAL in %q is growing: a server is running on this directory", o.Path("")).
		WithDetail("Any rows that this statement has printed may be wrong.").WithHint(source.SnapshotHint)
}

// Close frees the rebuilt pages.
func (o *Overlay) Close() error { return o.arena.Close() }

// Reached returns the end of the last record that was replayed.
func (o *Overlay) Reached() walrecord.LSN { return o.reached }
