package overlay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

const moreWALHint = "Give the folders that hold more of the WAL to " + optionname.WALArchive + ": the server's archive, and a copy of its pg_wal."

func refuse(format string, args ...any) *sqlstate.Error {
	return sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, format, args...)
}

// concludeAtTarget decides whether the state at which the target stopped the replay may be shown.
func (p *pass) concludeAtTarget() error {
	if err := p.findOwnEnd(); err != nil {
		return err
	}
	if p.isConsistent() && !p.precedesStart() {
		return p.accept()
	}
	if err := p.readOn(); err != nil {
		return err
	}
	if p.consistent.at == 0 {
		return p.endsTooEarly()
	}
	return earlyError{p.targetTooEarly()}
}

// findOwnEnd takes back a crashed cluster's consistency, unless the replay has passed all of its own WAL.
func (p *pass) findOwnEnd() (err error) {
	if !p.start.crashed {
		return nil
	}
	p.crash, err = p.start.findCrashEnd(p.log, p.reached)
	if p.crash.at > p.reached {
		p.consistent = moment{}
	} else if p.isConsistent() && !p.log.HasArchives() {
		p.consistent = p.read
	}
	return err
}

// concludeAtEnd decides whether the state at which the WAL ended or broke off may be shown.
func (p *pass) concludeAtEnd() error {
	target, end := p.options.Target, p.base.chain.End()
	if p.consistent.at == 0 {
		return p.endsTooEarly()
	}
	if p.start.crashed {
		if err := p.narrowToOwnEnd(); err != nil {
			return err
		}
	}
	if p.precedesStart() || target.xid() != 0 && p.status.hasEnded(target.xid(), p.control.NextXID) {
		return earlyError{p.targetTooEarly()}
	}
	// PostgreSQL needs a record beyond the target, but the very end of the range that errors offer is known too.
	atTarget := target.LSN != 0 && target.LSN <= p.reached || p.anyEnded && target.Time.Truncate(time.Microsecond).Equal(p.read.time)
	if atTarget && !p.start.crashed {
		return p.accept()
	}
	beyond, err := p.base.chain.Resume()
	if err != nil {
		return err
	}
	// The files of a crashed cluster may hold what its own WAL has lost, so no target helps there.
	if loss := p.findLoss(beyond.End, beyond.At); loss != nil && (!atTarget || p.crashedAfter()) {
		if target.isSet() && !atTarget {
			return loss
		}
		overlook := p.overlook
		if p.crashedAfter() {
			overlook = p.overlookLostWAL
		}
		if err := overlook(loss); err != nil {
			return err
		}
		p.crash = crashEnd{}
	}
	switch {
	case target.xid() != 0 && transam.Precedes(target.xid(), p.control.NextXID):
		return refuse("transaction %d neither commits nor aborts in the WAL", target.xid()).
			WithDetail("It was still open or prepared where the WAL ends, or a crash ended it. %s", p.available()).
			WithHint("%s Without a target, pgsift reads to the end, and none of its changes show.", moreWALHint)
	case target.Point != "":
		return earlyError{refuse("the WAL has no restore point %q", target.Point).WithDetail("%s", p.available()).WithHint(moreWALHint)}
	case target.isSet() && !atTarget:
		return refuse("%s is past the end of the WAL", p.describeTarget()).
			WithDetail("The WAL ends at %s: %s. %s", end.At, end.Reason, p.available()).
			WithHint("%s Without a target, pgsift reads to the end.", moreWALHint)
	}
	p.lacksNextSegment = p.start.crashed && end.Absent && !p.salvage.HasLostWAL()
	return p.accept()
}

// crashedAfter reports whether the files may hold changes from beyond the place that the replay reached.
func (p *pass) crashedAfter() bool {
	return p.crash.at > p.reached || p.crash.assumed || p.crash.own.IsLoss() && !p.log.HasArchives()
}

// findLoss returns the error for a place that is not the end of the WAL, though nothing further can be replayed. It may be nil.
func (p *pass) findLoss(end wal.End, resumes walrecord.LSN) *sqlstate.Error {
	var loss *sqlstate.Error
	switch {
	case resumes != 0:
		loss = refuse("the WAL has a gap from %s to %s: %s", end.At, resumes, end.Reason).WithHint("%s", cmp.Or(end.Remedy, moreWALHint))
	case end.IsLoss():
		loss = end.Refusal()
	default:
		loss = p.log.Unread(p.start.redo)
	}
	switch {
	case loss == nil:
		return nil
	case p.crashedAfter():
		return loss.WithDetail(crashedLater)
	}
	return loss.WithDetail("%s", p.available()).WithHint("%s To stop there, give "+optionname.UntilLSN+" %s.", loss.Hint, end.At)
}

const crashedLater = "The cluster crashed after that, so its files may hold later changes, and not every one shows."

// narrowToOwnEnd moves the first moment that messages offer for a crashed cluster to the
// end of its own WAL. It also starts to watch that end, for the cluster may only seem to have crashed.
func (p *pass) narrowToOwnEnd() error {
	from := p.reached
	if p.log.HasArchives() && p.options.Target.isSet() {
		from = p.start.redo
	}
	own, err := p.log.Own(p.log.Timeline())
	if err != nil {
		return err
	}
	p.walHasGrown = own.Watch(p.reached)
	if p.crash, err = p.start.findCrashEnd(p.log, from); err != nil {
		return err
	}
	p.consistent = p.read
	if p.crash.at < p.reached {
		p.consistent = moment{at: p.crash.at}
	}
	hasGrown, err := p.base.chain.HasGrown()
	if hasGrown && p.crash.at > p.reached {
		return p.inUse()
	}
	return err
}

// precedesStart reports whether a target lies before the starting checkpoint,
// although no record in the replayed WAL says so.
func (p *pass) precedesStart() (precedes bool) {
	if position := p.options.Target.LSN; position != 0 {
		return position < p.start.redo
	}
	target := p.options.Target.Time
	if target.IsZero() || p.anyEnded || !target.Before(p.began.Add(time.Second)) {
		return false
	} else if target.Before(p.began) {
		return true
	}
	// A checkpoint's time is in whole seconds, so ask the transactions just before it, if they are at hand.
	from := p.start.redo - min(p.start.redo, walrecord.LSN(p.control.WALSegmentSize))
	_, _ = p.log.WalkBetween(from, p.start.redo, func(r *walrecord.Record) error { // WAL that cannot be read proves nothing.
		if r.Kind.EndsTransaction() {
			if end, err := r.TransactionEnd(); err == nil && end.Time.After(target) {
				precedes, p.consistent.time = true, end.Time
			}
		}
		return nil
	}, func(wal.Gap) {})
	return precedes
}

// accept ends a pass whose state is consistent by the WAL, unless the files show otherwise.
func (p *pass) accept() error {
	var loss *sqlstate.Error
	switch {
	case p.crash.assumed:
		loss = refuse("the newest part of the files' own pg_wal is lost, and the archives end at %s", p.reached).WithHint(moreWALHint)
	case p.crash.own.IsLoss() && !p.log.HasArchives():
		loss = p.crash.own.Refusal()
	}
	if loss != nil {
		if err := p.overlookLostWAL(loss.WithDetail(crashedLater)); err != nil {
			return err
		}
	}
	if p.salvage.HasLostWAL() {
		return nil
	}
	if err := p.checkCommitLog(); err != nil {
		return err
	}
	if p.start.isBackup || p.start.control.State == control.ShutDown || p.start.control.State == control.ShutDownInRecovery {
		return nil
	}
	return p.checkFlushed()
}

func (p *pass) endsTooEarly() error {
	end := p.base.chain.End()
	var needed string
	switch {
	case p.read.at == p.start.redo:
		return refuse("the WAL that %q starts from, at %s, cannot be read: %s", p.Path(""), end.At, end.Reason).
			WithDetail("The files are not consistent without it, so no moment is available.").WithHint("%s", p.findWALHint(end))
	case p.start.backup != 0 && !p.backupEnded:
		needed = "the record that marks the end of the backup"
	default:
		needed = max(p.start.checkpoint, p.start.minimum, p.crash.at).String()
	}
	return refuse("the WAL ends too early, at %s: %s", end.At, end.Reason).
		WithDetail("It can be read from %s to there, but the files are not consistent before %s. No moment is available.", p.start.redo, needed).
		WithHint("%s", p.moreWALHint(end))
}

func (p *pass) moreWALHint(end wal.End) string {
	hint := cmp.Or(end.Remedy, moreWALHint)
	if p.start.exclusive {
		hint += " If this is no backup, but the directory of a server that crashed between pg_start_backup and pg_stop_backup, " +
			"its backup_label is left over: remove that from a copy, and read the copy."
	}
	return hint
}

// findWALHint is the next step for files whose first WAL is absent.
func (p *pass) findWALHint(end wal.End) string {
	files := p.log.Files()
	names, _ := files.ReadDir(".") // Without the list, the general hint will do.
	_, err := files.ReadDir("pg_wal")
	packed := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, "pg_wal.tar") })
	switch {
	case packed >= 0:
		return fmt.Sprintf("Unpack %q into a folder of its own, and give that to "+optionname.WALArchive+".", files.Path(names[packed]))
	case source.IsMissing(err) && slices.Contains(names, "pg_wal"):
		return "Its pg_wal is a link that leads nowhere. Give the folder that holds that WAL to " + optionname.WALArchive + "."
	}
	return p.moreWALHint(end)
}

func (p *pass) targetTooEarly() error {
	early := refuse("%s is before the files in %q are consistent", p.describeTarget(), p.Path(""))
	switch {
	case p.crash.lostWAL:
		return early.WithDetail("Their pg_wal is lost, so only the second checkpoint after theirs, or the end of the WAL, shows that the replay has passed them. %s", p.available()).
			WithHint("Put back the pg_wal that belongs with these files, or give " + optionname.Source + " a base backup.")
	case p.start.crashed:
		return early.WithDetail("A crashed cluster or a snapshot may hold any change in its own pg_wal. %s", p.available()).
			WithHint("Give " + optionname.Source + " a backup from before the target, and give this cluster's pg_wal to " + optionname.WALArchive + ".")
	case p.consistent.at == p.read.at:
		return early.WithDetail("%s", p.available()).
			WithHint("Files cannot be wound back. Give " + optionname.Source + " a backup from before the target, and give the WAL since then to " + optionname.WALArchive + ".")
	}
	return early.WithDetail("%s", p.available()).WithHint("Use an earlier backup, or a later target.")
}

// withRestAvailable adds to the refusal of an archive what the rest of the WAL offers.
func (p *pass) withRestAvailable(refusal *sqlstate.Error) error {
	if p.findOwnEnd() != nil || p.readOn() != nil || p.consistent.at == 0 {
		return refusal.WithDetail("%s Without it, no moment is available.", refusal.Detail)
	}
	return refusal.WithDetail("%s %s", refusal.Detail, p.available())
}

func (p *pass) describeTarget() string {
	switch target := p.options.Target; {
	case target.LSN != 0:
		return fmt.Sprintf("the target %s", target.LSN)
	case target.xid() != 0:
		return fmt.Sprintf("the end of transaction %d", target.xid())
	case target.Point != "":
		return fmt.Sprintf("the restore point %q", target.Point)
	default:
		return "the target " + p.options.ShowTime(target.Time)
	}
}

func (p *pass) available() string {
	show := func(m moment) string {
		if m.time.IsZero() {
			return m.at.String()
		}
		return fmt.Sprintf("%s (%s)", p.options.ShowTime(m.time), m.at)
	}
	if p.consistent.at == p.read.at {
		return fmt.Sprintf("The only moment available is %s.", show(p.read))
	}
	return fmt.Sprintf("The range available is from %s to %s.", show(p.consistent), show(p.read))
}

// Describe says which moment the replay reached.
func (o *Overlay) Describe(showTime func(time.Time) string) string {
	text := fmt.Sprintf("replayed the WAL to %s on timeline %d", o.reached, o.log.TimelineAt(o.reached))
	if o.lastCommit.XID == 0 {
		text += "; no transaction has committed since the checkpoint of " + showTime(o.began)
	} else {
		text += fmt.Sprintf("; the last commit is transaction %d, at %s", o.lastCommit.XID, showTime(o.lastCommit.Time))
	}
	if o.heldBack {
		text += "; that is what this standby had applied, and there is more in its WAL: a target, or its pg_wal as " + optionname.WALArchive + ", reads on"
	}
	return text
}
