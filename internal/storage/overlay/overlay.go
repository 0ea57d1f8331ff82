// Package overlay is a cluster as it would be after replaying its WAL, made
// without changing or copying its files.
//
// Open reads the WAL once. It applies what concerns transactions and whole files
// at once, and only notes which records name each page. A page is rebuilt from
// those when it is first read; any other is read from its file as usual.
package overlay

import (
	"errors"
	"sync"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
	"github.com/pgsift/pgsift/internal/value/spill"
)

const maxMemory = 256 << 20

// Options adjusts Open. Only Target may be left out.
type Options struct {
	Target Target
	// Arena holds the index, rebuilt pages and decompressed WAL.
	Arena *spill.Arena
	// ShowTime spells a moment in a message.
	ShowTime func(time.Time) string
	// Warn may be called after Open returns, from any goroutine.
	Warn func(*sqlstate.Error)
	// Progress is told now and then how many bytes of WAL have been read.
	Progress func(bytes int64)
}

// Overlay is a source.Source.
type Overlay struct {
	source.Files
	control control.File
	log     *wal.Log
	records *wal.Kept
	arena   *spill.Arena
	// moving is held to move the arena's bytes, and shared to write to them.
	moving sync.RWMutex
	// reached is the end of the last record that was replayed.
	reached walrecord.LSN
	// lastCommit is the last transaction to commit before that, if any did.
	lastCommit walrecord.TransactionEnd

	// began is when the starting checkpoint did. It is zero until its record has been read.
	began time.Time

	index  index
	status status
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

	warnUnlogged func()
	mu           sync.Mutex
	relations    map[source.Locator]*source.Relation
}

// Open replays a cluster's WAL up to a target or, with none, to its end. It fails
// unless that gives a consistent state. The Overlay owns the log and the arena if Open succeeds.
func Open(start *Start, log *wal.Log, options Options) (*Overlay, error) {
	o := &Overlay{
		Files:     log.Files(),
		control:   *start.control,
		log:       log,
		records:   log.NewKept(options.Arena),
		arena:     options.Arena,
		reached:   start.redo,
		index:     newIndex(options.Arena),
		status:    newStatus(log.Files(), options.Arena),
		prepared:  map[uint32][]byte{},
		locations: map[uint32]string{},
		relations: map[source.Locator]*source.Relation{},
		warnUnlogged: sync.OnceFunc(func() {
			options.Warn(sqlstate.Errorf(sqlstate.Warning, "unlogged tables and sequences read as newly created, as after any recovery"))
		}),
	}
	p := pass{Overlay: o, start: start, options: options}
	if err := source.Guard(o.Files, p.run); err != nil {
		return nil, err
	}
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

// Close frees the rebuilt pages, and closes the files.
func (o *Overlay) Close() error { return errors.Join(o.arena.Close(), o.log.Close()) }
