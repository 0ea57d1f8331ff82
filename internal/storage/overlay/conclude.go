package overlay

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/slru"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

const moreWALHint = "Give the folders that hold more of the WAL to --wal-archive: the server's archive, and a copy of its pg_wal."

func refuse(format string, args ...any) *sqlstate.Error {
	return sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, format, args...)
}

// concludeAtTarget decides whether the state at which the target stopped the replay may be shown.
func (p *pass) concludeAtTarget() error {
	if err := p.findOwnEnd(); err != nil {
		return err
	}
	if p.consistent.at != 0 && !p.precedesStart() {
		return p.accept()
	}
	if err := p.readOn(); err != nil {
		return err
	}
	if p.consistent.at == 0 {
		return p.endsTooEarly()
	}
	return p.targetTooEarly()
}

// findOwnEnd takes back a crashed cluster's consistency, unless the replay has passed all of its own WAL.
func (p *pass) findOwnEnd() (err error) {
	if !p.start.crashed {
		return nil
	}
	if p.crash, err = p.start.findCrashEnd(p.log, p.reached); p.crash.at > p.reached {
		p.consistent = moment{}
	} else if p.consistent.at != 0 && !p.log.HasArchives() {
		p.consistent = p.read
	}
	return err
}

// concludeAtEnd decides whether the state at which the WAL ended or broke off may be shown.
func (p *pass) concludeAtEnd() error {
	target, end := p.options.Target, p.reader.End()
	if p.consistent.at == 0 {
		return p.endsTooEarly()
	}
	if p.start.crashed {
		if err := p.narrowToOwnEnd(); err != nil {
			return err
		}
	}
	if p.precedesStart() || target.BeforeXID != 0 && p.status.hasEnded(target.BeforeXID, p.control.NextXID) {
		return p.targetTooEarly()
	}
	// PostgreSQL needs a record beyond the target, but the very end of the range that errors offer is known too.
	atTarget := target.LSN != 0 && target.LSN <= p.reached || p.anyEnded && target.Time.Truncate(time.Microsecond).Equal(p.read.time)
	if atTarget && !p.start.crashed {
		return p.accept()
	}
	resumes, err := p.reader.Resume()
	switch {
	case err != nil:
		return err
	case resumes != 0 && !atTarget:
		return p.breaksOff(end, resumes)
	case target.BeforeXID != 0 && int32(target.BeforeXID-p.control.NextXID) < 0:
		return refuse("transaction %d neither commits nor aborts in the WAL", target.BeforeXID).
			WithDetail("It was still open or prepared where the WAL ends, or a crash ended it. %s", p.available()).
			WithHint("%s Without a target, pgsift reads to the end, and none of its changes show.", moreWALHint)
	case target.isSet() && !atTarget:
		return refuse("%s is past the end of the WAL", p.describeTarget()).
			WithDetail("The WAL ends at %s: %s. %s", end.At, end.Reason, p.available()).
			WithHint("%s Without a target, pgsift reads to the end.", moreWALHint)
	case resumes != 0 && p.crash.at > p.reached:
		p.options.Warn(sqlstate.Errorf(sqlstate.Warning, "the files may hold changes from beyond %s, where their WAL breaks off", end.At).
			WithDetail("Pages that show it give an error, but not every change shows."))
	case end.Absent && p.start.crashed && !p.log.HasArchives() && end.At%walrecord.LSN(p.control.WALSegmentSize) != 0:
		p.options.Warn(sqlstate.Errorf(sqlstate.Warning, "the WAL ends at %s, where %s", end.At, end.Reason).
			WithDetail("A crash seldom leaves it so. If WAL was lost, the files may hold later changes, and not every one shows.").WithHint(moreWALHint))
	case end.Damaged && !p.start.crashed:
		p.options.Warn(sqlstate.Errorf(sqlstate.Warning, "the WAL ends at %s, where %s", end.At, end.Reason).
			WithHint("That is usual in a copy of a segment that was being written. Otherwise, later changes are lost."))
	}
	return p.accept()
}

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
	if p.consistent = p.read; p.crash.at < p.reached {
		p.consistent = moment{at: p.crash.at}
	}
	r, err := p.reader.Next()
	if r != nil && p.crash.at > p.reached {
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
	passed := refuse("the checkpoint has been passed")
	_ = p.log.WalkFrom(from, func(r *walrecord.Record) error { // WAL that cannot be read proves nothing.
		if r.Start >= p.start.redo {
			return passed
		} else if r.Kind.EndsTransaction() {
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
	if p.crash.assumed {
		p.options.Warn(sqlstate.Errorf(sqlstate.Warning, "the files' own pg_wal is lost, so they may hold changes from beyond %s, where the archives end", p.reached).
			WithDetail("Pages that show it give an error, but not every change shows.").WithHint(moreWALHint))
	}
	return p.checkCommitLog()
}

// checkCommitLog fails if pg_xact has a commit that the WAL has not.
func (p *pass) checkCommitLog() error {
	first := slru.StatusPlace(p.control.NextXID).Segment
	for xid := p.control.NextXID; slru.StatusPlace(xid).Segment == first; xid++ {
		if status, known := p.status.of(xid); !known || xid-p.control.NextXID > commitsChecked {
			break
		} else if status == slru.Committed {
			return refuse("the WAL ends too early, at %s: pg_xact says that the later transaction %d committed", p.reached, xid).
				WithDetail("Some WAL is lost, or the files were copied from a running server without pg_basebackup.").WithHint(moreWALHint)
		}
	}
	return nil
}

// commitsChecked is how many transactions past the last known one checkCommitLog looks at.
const commitsChecked = 1024

func (p *pass) endsTooEarly() error {
	end := p.reader.End()
	var needed string
	switch {
	case p.read.at == p.start.redo:
		return refuse("the WAL that %q starts from, at %s, cannot be read: %s", p.Path(""), end.At, end.Reason).
			WithDetail("The files are not consistent without it, so no moment is available.").WithHint("%s", p.findWALHint())
	case p.start.backup != 0 && !p.backupEnded:
		needed = "the record that marks the end of the backup"
	default:
		needed = max(p.start.checkpoint, p.start.minimum, p.crash.at).String()
	}
	return refuse("the WAL ends too early, at %s: %s", end.At, end.Reason).
		WithDetail("It can be read from %s to there, but the files are not consistent before %s. No moment is available.", p.start.redo, needed).
		WithHint(moreWALHint)
}

// findWALHint is the next step for files whose first WAL is absent.
func (p *pass) findWALHint() string {
	files := p.log.Files()
	names, _ := files.ReadDir(".") // Without the list, the general hint will do.
	_, err := files.ReadDir("pg_wal")
	packed := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, "pg_wal.tar") })
	switch {
	case packed >= 0:
		return fmt.Sprintf("Unpack %q into a folder of its own, and give that to --wal-archive.", files.Path(names[packed]))
	case source.IsMissing(err) && slices.Contains(names, "pg_wal"):
		return "Its pg_wal is a link that leads nowhere. Give the folder that holds that WAL to --wal-archive."
	case p.start.crashed:
		return moreWALHint + ` If it is lost for good, run "pg_resetwal -f" on a copy of the directory, and read that: ` +
			"the changes since the last checkpoint are then lost or half done."
	}
	return moreWALHint
}

func (p *pass) breaksOff(end wal.End, resumes walrecord.LSN) error {
	gap := refuse("the WAL has a gap from %s to %s: %s", end.At, resumes, end.Reason)
	if p.crash.at > p.reached {
		return gap.WithDetail("The cluster crashed after that, so its files may hold changes from beyond the gap.").
			WithHint("%s To take the gap for the end of the WAL, as PostgreSQL would, give --until-lsn %s.", moreWALHint, end.At)
	}
	return gap.WithDetail("%s", p.available()).WithHint("%s To stop at the gap, give --until-lsn %s.", moreWALHint, end.At)
}

func (p *pass) targetTooEarly() error {
	early := refuse("%s is before the files in %q are consistent", p.describeTarget(), p.Path(""))
	switch {
	case p.crash.lostWAL:
		return early.WithDetail("Their pg_wal is lost, so only the second checkpoint after theirs, or the end of the WAL, shows that the replay has passed them. %s", p.available()).
			WithHint("Put back the pg_wal that belongs with these files, or give -D a base backup.")
	case p.start.crashed:
		return early.WithDetail("A crashed cluster or a snapshot may hold any change in its own pg_wal. %s", p.available()).
			WithHint("Give -D a backup from before the target, and give this cluster's pg_wal to --wal-archive.")
	case p.consistent.at == p.read.at:
		return early.WithDetail("%s", p.available()).
			WithHint("Files cannot be wound back. Give -D a backup from before the target, and give the WAL since then to --wal-archive.")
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
	case target.BeforeXID != 0:
		return fmt.Sprintf("the end of transaction %d", target.BeforeXID)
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
		return text + "; no transaction has committed since the checkpoint of " + showTime(o.began)
	}
	return fmt.Sprintf("%s; the last commit is transaction %d, at %s", text, o.lastCommit.XID, showTime(o.lastCommit.Time))
}
