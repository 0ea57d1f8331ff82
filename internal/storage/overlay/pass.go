package overlay

import (
	"cmp"
	"time"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/walindex"
)

// moment is a position, with the time of the last transaction to end before it, or else of the first checkpoint.
type moment struct {
	at   walrecord.LSN
	time time.Time
}

// pass makes one moment from the index, which it extends no further than it must. If the
// target proves to be too early, it reads on without applying, to find the range that could be asked for.
type pass struct {
	*Overlay
	start   *Start
	options Options

	// read is how far the reading has come, and consistent is the first moment that may be shown, or zero if there is none.
	read, consistent moment
	backupEnded      bool
	// crash is zero unless the cluster crashed, and until it has been looked for.
	crash crashEnd
	// anyEnded says that a transaction ends before the target.
	anyEnded bool
	hold     hold
}

func (p *pass) run() (err error) {
	p.read.at = p.start.redo
	if err := p.log.CheckArchives(); err != nil {
		return p.withRestAvailable(sqlstate.From(err))
	}
	if err := p.checkLevel(); err != nil {
		return err
	}
	if p.hold, err = p.findHold(); err != nil {
		return err
	}
	// What is wrong with a record counts before what is wrong further on.
	stop, failure := p.findStop()
	if err := p.replay(cmp.Or(stop, p.index.To)); err != nil || failure != nil {
		return cmp.Or(err, failure)
	}
	switch {
	case stop == 0:
		return p.concludeAtEnd()
	case p.hold != hold{}:
		return p.concludeAtHold()
	}
	return p.concludeAtTarget()
}

// search extends the index until find gives a position. That sees each stretch once, from a position on. It returns 0 if the WAL ends first.
func (p *pass) search(from walrecord.LSN, find func(x *walindex.Index, from walrecord.LSN) (walrecord.LSN, error)) (walrecord.LSN, error) {
	for {
		if at, err := find(p.index, from); at != 0 || err != nil {
			return at, err
		}
		searched := p.index.To
		from = max(from, searched)
		var err error
		if p.index, err = p.base.chain.Beyond(searched); err != nil || p.index.To == searched {
			return 0, err
		}
	}
}

// findStop returns where the target or the standby's settings stop the replay, or 0 if the WAL's end does.
func (p *pass) findStop() (walrecord.LSN, error) {
	if err := p.findConsistent(); err != nil {
		return 0, err
	}
	find := p.options.Target.Find
	if p.hold != (hold{}) && p.consistent.at != 0 {
		find = func(x *walindex.Index, from walrecord.LSN) (walrecord.LSN, error) {
			return p.hold.find(x, from, p.consistent.at)
		}
	}
	stop, err := p.search(p.start.redo, find)
	if stop == 0 {
		return 0, err
	}
	return max(stop, p.start.redo), err
}

// findConsistent finds the first moment that has passed all that the files may hold.
func (p *pass) findConsistent() error {
	p.consistent, p.backupEnded = moment{}, false
	hasBegun := false
	at, err := p.search(p.start.redo, func(x *walindex.Index, from walrecord.LSN) (walrecord.LSN, error) {
		return findEvent(x, from, func(r *walrecord.Record) (bool, error) {
			if hasBegun || r.Start < p.start.checkpoint {
				p.backupEnded = p.backupEnded || p.start.isEndedBy(r)
				return hasBegun && p.backupEnded, nil
			}
			err := p.noteCheckpoint(r)
			hasBegun = true
			return err == nil && (p.start.backup == 0 || p.backupEnded), err
		})
	})
	if !hasBegun && err == nil && p.index.To > p.start.checkpoint {
		return p.wrongCheckpoint()
	}
	if least := max(p.start.minimum, p.crash.at); at != 0 && at < least {
		at, err = p.search(at, func(x *walindex.Index, _ walrecord.LSN) (walrecord.LSN, error) { return x.EndReaching(least) })
	}
	if at != 0 {
		p.consistent = p.momentAt(at)
	}
	return err
}

func (p *pass) noteCheckpoint(r *walrecord.Record) error {
	checkpoint, err := r.Checkpoint()
	if r.Start != p.start.checkpoint || !r.Kind.IsCheckpoint() || err != nil || checkpoint.Redo != p.start.redo {
		return p.wrongCheckpoint()
	}
	p.began = checkpoint.Time
	return nil
}

func (p *pass) wrongCheckpoint() error {
	return sqlstate.Corrupt("the WAL at %s is not the checkpoint that %q starts from", p.start.checkpoint, p.Path("")).
		WithHint("backup_label, pg_control and the WAL must all come from the same server and backup.")
}

func (p *pass) momentAt(at walrecord.LSN) moment {
	for end := range p.index.EndsBackward(0, at) {
		return moment{at, end.Time}
	}
	return moment{at, p.began}
}

// replay applies what concerns the whole cluster, up to a position.
func (p *pass) replay(stop walrecord.LSN) error {
	err := p.advance(stop, func(r *walrecord.Record) error {
		if err := p.apply(r); err != nil || r.Kind != walrecord.ParameterChange || p.salvage.HasLostWAL() {
			return err
		}
		p.reached = p.log.EndBefore(r.Start)
		p.read = p.momentAt(p.reached)
		return p.checkLevel()
	})
	p.read = p.momentAt(stop)
	for end := range p.index.EndsBackward(0, stop) {
		p.anyEnded = true
		if end.Committed {
			p.lastCommit = end.TransactionEnd
			break
		}
	}
	return err
}

// readOn reads the rest of the WAL without applying it.
func (p *pass) readOn() (err error) {
	if p.index, err = p.base.chain.Beyond(walindex.Forever); err != nil {
		return err
	}
	if p.consistent.at == 0 {
		err = p.findConsistent()
	}
	p.read = p.momentAt(p.index.To)
	return err
}

// isConsistent reports whether the replay has come far enough to be shown.
func (p *pass) isConsistent() bool { return p.consistent.at != 0 && p.consistent.at <= p.reached }

// checkLevel allows wal_level=minimal only where PostgreSQL does: in a crashed cluster's own WAL.
func (p *pass) checkLevel() error {
	if !p.control.MinimalWAL || p.start.crashed && !p.log.HasArchives() {
		return nil
	}
	if p.start.control.Reset && p.reached == p.start.redo {
		return refuse("pg_resetwal has been run on %q, so no WAL leads on from its files", p.Path("")).
			WithHint("Leave out " + optionname.WALArchive + " and any target, or use a copy that it was not run on, or a backup taken after the server was started again.")
	}
	refusal := sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "the WAL from %s on was written with wal_level=minimal", p.reached).
		WithDetail("Such WAL leaves out bulk loads and new tables, so it can only repair the very files that it was written for.")
	if !p.isConsistent() {
		return refusal.WithHint("Leave out " + optionname.WALArchive + " and any target, or use a backup taken with a higher wal_level.")
	}
	return refusal.WithHint("Stop before it, or use a backup taken after wal_level was raised again. %s", p.available())
}
