package reach

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// New lists some backups, as yet with no regard to the WAL.
func New(name string, backups []repository.Backup) *Report {
	r := &Report{Repository: name, Backups: []Backup{}, Timelines: []Timeline{}}
	for _, b := range backups {
		status := OK
		if b.Unusable != "" {
			status = Unusable
		}
		r.Backups = append(r.Backups, Backup{
			Label: b.Label, Name: b.Name, Kind: b.Kind, Parent: b.Parent, SystemID: b.SystemID, Timeline: b.Timeline, Start: b.Start, Stop: b.Stop,
			Began: b.Began.UTC(), Ended: b.Ended.UTC(), Size: b.Size, StoredSize: b.StoredSize, Status: status, Reason: b.Unusable,
		})
	}
	slices.SortFunc(r.Backups, func(a, b Backup) int {
		return cmp.Or(a.Began.Compare(b.Began), cmp.Compare(a.Start, b.Start), cmp.Compare(a.Label, b.Label))
	})
	return r
}

// Cluster is the usable backups that have one system identifier, and their WAL.
type Cluster struct {
	Backups []repository.Backup
	Log     *wal.Log
	// HaveOwnWAL says that the backups need none of the Log to be consistent.
	HaveOwnWAL bool
	// Followed is the timeline that a command would follow, and Others are the rest.
	Followed uint32
	Others   []uint32
	// Leads reports whether the WAL of a timeline goes through all of a backup.
	Leads func(b repository.Backup, timeline uint32) bool
	// Warn receives the damage that is met.
	Warn func(*sqlstate.Error)
}

// Add works out a cluster's timelines, and the status of its backups.
func (r *Report) Add(c Cluster) error {
	for _, b := range c.Backups {
		if !c.Leads(b, c.Followed) {
			r.mark(b, Abandoned, fmt.Sprintf("timeline %d does not go through it; give "+optionname.Timeline+" %d", c.Followed, b.Timeline))
		}
	}
	var shown []*wal.Log
	for _, timeline := range append([]uint32{c.Followed}, c.Others...) {
		log, err := c.Log.Along(timeline)
		if err != nil {
			return err
		}
		l := line{Cluster: c, log: log, stretches: log.Stretches()}
		l.Backups = slices.DeleteFunc(slices.Clone(c.Backups), func(b repository.Backup) bool { return b.Start == 0 || !c.Leads(b, timeline) })
		slices.SortFunc(l.Backups, func(a, b repository.Backup) int { return cmp.Compare(stopOf(a), stopOf(b)) })
		if len(l.Backups) == 0 || slices.ContainsFunc(shown, l.isPartOf) {
			continue
		}
		if err := r.addLine(l); err != nil {
			return err
		}
		shown = append(shown, log)
	}
	return nil
}

func (r *Report) mark(b repository.Backup, status Status, reason string) {
	marked := &r.Backups[slices.IndexFunc(r.Backups, func(listed Backup) bool { return listed.Label == b.Label })]
	marked.Status, marked.Reason = status, reason
}

func stopOf(b repository.Backup) walrecord.LSN { return max(b.Start, b.Stop) }

// endOf returns a moment by which a backup had ended, if that is known. pgBackRest drops the fraction of the second.
func endOf(b repository.Backup) time.Time {
	ended := b.Ended.UTC()
	if !ended.IsZero() && ended.Nanosecond() == 0 {
		return ended.Add(time.Second)
	}
	return ended
}

// line is a timeline and its ancestors, with only the backups that lie on them, in order.
type line struct {
	Cluster
	log       *wal.Log
	stretches []wal.Stretch
}

// isPartOf reports whether the line has nothing that another lacks. After a
// failover, the old timeline has only the segment in which the new one starts.
func (l line) isPartOf(other *wal.Log) bool {
	last := stopOf(l.Backups[len(l.Backups)-1])
	if len(l.stretches) > 0 {
		end := l.stretches[len(l.stretches)-1].To
		last = max(last, (end-1)&^(l.log.SegmentSize()-1)+1)
	}
	return l.log.TimelineAt(last) == other.TimelineAt(last)
}

// stretchOf returns the index of the one that a backup's replay goes on in, or -1.
func (l line) stretchOf(b repository.Backup) int {
	size, stop := l.log.SegmentSize(), stopOf(b)
	return slices.IndexFunc(l.stretches, func(s wal.Stretch) bool {
		if l.HaveOwnWAL {
			return s.From <= (stop+size-1)&^(size-1) && stop < s.To
		}
		// Barman asks for the position after the backup has switched to a new segment, which may not be archived yet.
		return s.From <= b.Start && b.Start < s.To && stop < s.To+control.WALPageSize
	})
}

func (r *Report) addLine(l line) error {
	t := Timeline{SystemID: l.Backups[0].SystemID, Timeline: l.log.Timeline(), Spans: []Span{}, Gaps: l.gaps()}
	t.Abandoned = t.Timeline != l.Followed
	// within has the index of each span's stretch.
	var within []int
	for _, b := range l.Backups {
		i, ended := l.stretchOf(b), endOf(b)
		switch last := len(within) - 1; {
		case i < 0 && !l.HaveOwnWAL && b.Stop != b.Start: // A stopped server's backup needs none.
			if !t.Abandoned || !l.Leads(b, l.Followed) {
				r.mark(b, NoWAL, fmt.Sprintf("the archive lacks some of its WAL, from %s to %s; unless it holds that itself, it cannot be read", b.Start, stopOf(b)))
			}
		case i >= 0 && last >= 0 && within[last] == i:
			t.Spans[last].ToLSN, t.Spans[last].To = stopOf(b), ended
		default:
			within = append(within, i)
			t.Spans = append(t.Spans, Span{FromLSN: b.Stop, ToLSN: stopOf(b), From: ended, To: ended, Backup: b.Label})
		}
	}
	for n, i := range within {
		// Expiry leaves each old backup just its own WAL, which is not worth a request.
		if i < 0 || n < len(within)-1 && l.stretches[i].To <= t.Spans[n].ToLSN+l.log.SegmentSize() {
			continue
		}
		if err := l.extend(&t.Spans[n], l.stretches[i]); err != nil {
			return err
		}
	}
	for n, span := range t.Spans {
		// A backup's start stood in for its end, but cannot be reached.
		if slices.ContainsFunc(l.Backups, func(b repository.Backup) bool { return b.Stop == 0 && b.Start == span.ToLSN }) {
			t.Spans[n].ToLSN = 0
		}
	}
	r.Timelines = append(r.Timelines, t)
	return nil
}

// extend takes a span on from its last backup to the end of its stretch.
func (l line) extend(span *Span, stretch wal.Stretch) error {
	stretch.From = max(stretch.From, (span.ToLSN-1)&^(l.log.SegmentSize()-1))
	ending, err := l.log.Ending(stretch)
	if err != nil {
		return err
	}
	if ending.Loss != nil {
		l.Warn(ending.Loss)
	} else if ending.LastRecord == 0 {
		ending.LastRecord = stretch.To
	}
	// A backup's end may have been rounded up past a commit that followed it.
	if ending.LastCommit.After(span.To) || ending.LastCommitAt > span.ToLSN {
		span.To = ending.LastCommit.UTC()
		if span.From.After(span.To) {
			span.From = span.To
		}
	} else if ending.IsUnsure {
		span.To = time.Time{}
	}
	span.ToLSN = max(span.ToLSN, ending.LastRecord)
	return nil
}

func (l line) gaps() []Gap {
	gaps, size := []Gap{}, l.log.SegmentSize()
	from := l.Backups[0].Start &^ (size - 1)
	if l.HaveOwnWAL {
		from = (stopOf(l.Backups[0]) + size - 1) &^ (size - 1)
	}
	for _, stretch := range l.stretches {
		if from < stretch.From {
			first := wal.SegmentName(l.log.TimelineAt(from+1), from, uint32(size))
			gaps = append(gaps, Gap{FromLSN: from, ToLSN: stretch.From, FirstSegment: first, Segments: int64((stretch.From - from + size - 1) / size)})
		}
		from = max(from, stretch.To)
	}
	return gaps
}
