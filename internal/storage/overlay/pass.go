package overlay

import (
	"slices"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// progressStep is how much WAL is read between reports.
const progressStep = 16 << 20

// Target is where to stop, by PostgreSQL's rules. At most one field is set.
type Target struct {
	// Time stops before the first transaction that ends after it.
	Time time.Time
	// LSN stops after the first record that starts at or after it.
	LSN walrecord.LSN
	// BeforeXID stops before that transaction or subtransaction ends.
	BeforeXID uint32
	// AfterXID stops after it.
	AfterXID uint32
	// Point stops after the first restore point of that name.
	Point string
}

func (t Target) isSet() bool { return t != Target{} }

func (t Target) xid() uint32 { return t.BeforeXID | t.AfterXID }

func (t Target) stopsBefore(end *walrecord.TransactionEnd) bool {
	if t.BeforeXID != 0 {
		return end.XID == t.BeforeXID || slices.Contains(end.Subtransactions, t.BeforeXID)
	}
	return !t.Time.IsZero() && end.Time.After(t.Time)
}

// moment is a position, with the time of the last transaction to end before it, or else of the first checkpoint.
type moment struct {
	at   walrecord.LSN
	time time.Time
}

// pass is the one reading of the WAL. If the target proves to be too early, it
// reads on without applying, to find the range that could be asked for.
type pass struct {
	*Overlay
	start   *Start
	options Options
	reader  *wal.Reader

	// read is how far the reading has come, and consistent is the first moment that may be shown, once known.
	read, consistent moment
	backupEnded      bool
	// crash is zero unless the cluster crashed, and until it has been looked for.
	crash crashEnd
	// stopped says that the target was met, and anyEnded that a transaction ended before it.
	stopped, anyEnded bool
	hold              hold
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
	p.reader = p.log.NewReader(p.start.redo)
	defer p.reader.Close()
	p.reader.Keep = p.records
	for reportAt := p.start.redo + progressStep; !p.stopped; {
		r, err := p.reader.Next()
		if err != nil {
			return err
		} else if r == nil {
			return p.concludeAtEnd()
		}
		if p.holdsBefore(r) {
			return p.concludeAtHold()
		}
		if err := p.step(r); err != nil {
			return p.log.Damage(r.Start, err)
		}
		if r.End >= reportAt {
			p.options.Progress(int64(r.End - p.start.redo))
			reportAt = r.End + progressStep
		}
	}
	return p.concludeAtTarget()
}

// step replays a record, unless the target lies before it.
func (p *pass) step(r *walrecord.Record) (err error) {
	var isLast bool
	if r.Kind == walrecord.RestorePoint {
		name, _ := r.RestorePointName()
		isLast = name != "" && name == p.options.Target.Point
	}
	if r.Kind.EndsTransaction() {
		var end walrecord.TransactionEnd
		if end, err = r.TransactionEnd(); err != nil {
			return err
		}
		if p.stopped = p.options.Target.stopsBefore(&end); p.stopped {
			return nil
		}
		p.read.time, p.anyEnded = end.Time, true
		isLast = end.XID == p.options.Target.AfterXID || slices.Contains(end.Subtransactions, p.options.Target.AfterXID)
		err = p.endTransaction(&end, r.Kind == walrecord.CommitPrepared || r.Kind == walrecord.AbortPrepared)
	} else {
		err = p.apply(r)
	}
	if err != nil {
		return err
	}
	p.reached, p.stopped = r.End, isLast || p.options.Target.LSN != 0 && r.Start >= p.options.Target.LSN
	return p.observe(r)
}

// observe follows the way to consistency.
func (p *pass) observe(r *walrecord.Record) error {
	if p.read.at = r.End; p.consistent.at != 0 {
		return nil
	}
	if r.Start == p.start.checkpoint {
		checkpoint, err := r.Checkpoint()
		if !r.Kind.IsCheckpoint() || err != nil || checkpoint.Redo != p.start.redo {
			return sqlstate.Corrupt("the WAL at %s is not the checkpoint that %q starts from", r.Start, p.Path("")).
				WithHint("backup_label, pg_control and the WAL must all come from the same server and backup.")
		}
		if p.began = checkpoint.Time; p.read.time.IsZero() {
			p.read.time = checkpoint.Time
		}
	} else if r.Kind == walrecord.BackupEnd {
		started, err := r.Position()
		if err != nil {
			return err
		}
		p.backupEnded = p.backupEnded || started == p.start.backup
	}
	if !p.began.IsZero() && (p.start.backup == 0 || p.backupEnded) && r.End >= max(p.start.minimum, p.crash.at) {
		p.consistent = p.read
	}
	return nil
}

// readOn reads the rest of the WAL without applying it.
func (p *pass) readOn() error {
	p.reader = p.log.NewReader(p.read.at)
	defer p.reader.Close()
	for {
		r, err := p.reader.Next()
		if r == nil {
			return err
		}
		if r.Kind.EndsTransaction() {
			var end walrecord.TransactionEnd
			end, err = r.TransactionEnd()
			p.read.time = end.Time
		}
		if err == nil {
			err = p.observe(r)
		}
		if err != nil {
			return p.log.Damage(r.Start, err)
		}
	}
}

// checkLevel allows wal_level=minimal only where PostgreSQL does: in a crashed cluster's own WAL.
func (p *pass) checkLevel() error {
	if !p.control.MinimalWAL || p.start.crashed && !p.log.HasArchives() {
		return nil
	}
	if p.start.control.Reset && p.reached == p.start.redo {
		return refuse("pg_resetwal has been run on %q, so no WAL leads on from its files", p.Path("")).
			WithHint("Leave out --wal-archive and any target, or use a copy that it was not run on, or a backup taken after the server was started again.")
	}
	refusal := sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "the WAL from %s on was written with wal_level=minimal", p.reached).
		WithDetail("Such WAL leaves out bulk loads and new tables, so it can only repair the very files that it was written for.")
	if p.consistent.at == 0 {
		return refusal.WithHint("Leave out --wal-archive and any target, or use a backup taken with a higher wal_level.")
	}
	return refusal.WithHint("Stop before it, or use a backup taken after wal_level was raised again. %s", p.available())
}
