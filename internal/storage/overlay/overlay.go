// Package overlay is a cluster as it would be after replaying its WAL, made
// without changing or copying its files.
//
// Open reads the WAL once. It applies what concerns transactions and whole files
// at once, and only notes which records name each page. A page is rebuilt from
// those when it is first read; any other is read from its file as usual.
package overlay

import (
	"cmp"
	"sync"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/manifest"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
	"github.com/pgsift/pgsift/internal/value/spill"
)

const maxMemory = 256 << 20

// Options adjusts Open. Only Target, Standby and Salvage may be left out.
type Options struct {
	Target  Target
	Standby Standby
	// Salvage goes on past proof that WAL is lost, or that the files are not from one moment.
	Salvage bool
	// Arena holds the index, rebuilt pages and decompressed WAL.
	Arena *spill.Arena
	// ShowTime spells a moment in a message.
	ShowTime func(time.Time) string
	// Progress is told now and then how many bytes of WAL have been read.
	Progress func(bytes int64)
}

// Overlay is a source.Source.
type Overlay struct {
	// Files are held to the backup's manifest, if it has one. unchecked is the same without that, for salvage.
	source.Files
	unchecked source.Files
	control   control.File
	log       *wal.Log
	records   *wal.Kept
	arena     *spill.Arena
	// moving is held to move the arena's bytes, and shared to write to them.
	moving sync.RWMutex
	// reached is the end of the last record that was replayed.
	reached walrecord.LSN
	// lastCommit is the last transaction to commit before that, if any did.
	lastCommit walrecord.TransactionEnd

	// heldBack says that there are later ones, which a standby had not applied.
	heldBack bool
	losses   []error
	parents  *wal.Parents

	// began is when the starting checkpoint did. It is zero until its record has been read.
	began time.Time

	index   index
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
}

// Open replays a cluster's WAL up to a target or, with none, to its end. It fails
// unless that gives a consistent state. The Overlay owns the arena if Open succeeds.
func Open(start *Start, log *wal.Log, options Options) (*Overlay, error) {
	files, checkManifest := log.Files(), func() error { return nil }
	if start.isBackup {
		held := manifest.Hold(files, start.control, uint64(start.redo))
		files, checkManifest = held, held.Check
	}
	o := &Overlay{
		Files:     files,
		unchecked: log.Files(),
		control:   *start.control,
		log:       log,
		records:   log.NewKept(options.Arena),
		arena:     options.Arena,
		reached:   start.redo,
		index:     newIndex(options.Arena),
		status:    newStatus(files, options.Arena),
		commits:   commits{first: start.control.NextXID},
		prepared:  map[uint32][]byte{},
		locations: map[uint32]string{},
		relations: map[source.Locator]*source.Relation{},
	}
	p := pass{Overlay: o, start: start, options: options}
	err := source.Guard(o.Files, p.run)
	// A label or a pg_control that is not the backup's explains any other failure.
	if damage := checkManifest(); damage != nil {
		err = cmp.Or(p.overlook(sqlstate.From(damage)), err)
	}
	if err != nil {
		return nil, err
	}
	o.control.Wrapped = o.control.Wrapped || o.control.NextXID < start.control.NextXID
	// A shutdown checkpoint has none running.
	o.control.OldestActiveXID = cmp.Or(o.control.OldestActiveXID, start.control.NextXID)
	o.parents = log.NewParents(o.reached)
	o.publishFiles()
	if err := o.publishPrepared(); err != nil {
		return nil, err
	}
	return o, nil
}

// Control returns pg_control, with its counters as the replay left them.
func (o *Overlay) Control() *control.File { return &o.control }

// Replayed is always true.
func (*Overlay) Replayed() bool { return true }

// Losses returns what Options.Salvage went on past.
func (o *Overlay) Losses() []error { return o.losses }

// TopLevel also reads the WAL from before the replay's start.
func (o *Overlay) TopLevel(xid uint32) (uint32, error) { return o.parents.Of(xid) }

// MemoryShare returns the most of the process's memory limit that a replay keeps outside its temporary file.
func MemoryShare(limit int64) int64 { return min(limit/4, maxMemory) }

// ShareMemory moves to the temporary file what a limit leaves no room for.
func (o *Overlay) ShareMemory(limit int64) int64 {
	o.moving.Lock()
	defer o.moving.Unlock()
	return o.arena.Fit(MemoryShare(limit))
}

// CheckUnchanged also fails if a crashed cluster's WAL has grown. A server in another
// container or on another host writes that before it changes anything else.
func (o *Overlay) CheckUnchanged() error {
	if err := o.Files.CheckUnchanged(); err != nil || o.walHasGrown == nil {
		return err
	}
	return source.Guard(o.Files, func() error {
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
