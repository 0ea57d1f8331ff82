package image

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// Lines has each timeline's ancestors, oldest first, by its history file.
type Lines map[uint32][]backup.Ancestor

// Leads reports whether the WAL of a timeline goes through all of a backup.
func (l Lines) Leads(b repository.Backup, timeline uint32) bool {
	return b.Timeline == timeline || b.Timeline == 0 || slices.ContainsFunc(l[timeline], func(a backup.Ancestor) bool {
		return a.Timeline == b.Timeline && a.End >= uint64(max(b.Start, b.Stop))
	})
}

// Newest returns the newest timeline that one of a cluster's backups leads to.
func (l Lines) Newest(backups []repository.Backup) (newest uint32) {
	for _, b := range backups {
		newest = max(newest, b.Timeline)
		for timeline := range l {
			if l.Leads(b, timeline) {
				newest = max(newest, timeline)
			}
		}
	}
	return newest
}

// afterAllSegments is a name from which an archive lists only its history files.
const afterAllSegments = "FFFFFFFFFFFFFFFFFFFFFFFF"

// Lines reads the history files in the archive of a backup's cluster.
func (r *Repository) Lines(label string) (Lines, error) {
	files, err := r.archiveOf(label, repository.Segments{From: afterAllSegments})
	if files == nil {
		return nil, err
	}
	defer files.Close() //nolint:errcheck // They are only read.
	return wal.Histories(files)
}

// usable returns the backups that may be read, newest first, or else says why there are none.
func (r *Repository) usable() ([]repository.Backup, error) {
	all, err := r.Backups(r.options.Context)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, newestFirst)
	chosen := all
	if r.Label != "" && !strings.EqualFold(r.Label, "latest") {
		chosen = slices.DeleteFunc(slices.Clone(all), func(b repository.Backup) bool { return !r.isNamed(b) })
	}
	usable := slices.DeleteFunc(slices.Clone(chosen), func(b repository.Backup) bool { return b.Unusable != "" })
	switch {
	case len(all) == 0:
		return nil, sqlstate.Errorf(sqlstate.UndefinedFile, "%s has no backup", r.Describe()).WithHint("Check the path and the stanza.")
	case len(chosen) == 0:
		return nil, sqlstate.Errorf(sqlstate.UndefinedFile, "%s has no backup %q", r.Describe(), r.Label).
			WithDetail("It may have expired.").WithHint("%s", offer(all))
	case len(usable) == 0:
		return nil, sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "backup %s of %s cannot be read: %s", chosen[0].Label, r.Describe(), chosen[0].Unusable).
			WithHint("%s", offer(all))
	case r.Label != "":
		return usable[:1], nil
	}
	return usable, nil
}

func newestFirst(a, b repository.Backup) int {
	return cmp.Or(b.Began.Compare(a.Began), cmp.Compare(b.Start, a.Start), strings.Compare(b.Label, a.Label))
}

func (r *Repository) isNamed(b repository.Backup) bool {
	return strings.EqualFold(b.Label, r.Label) || b.Name == r.Label
}

func offer(backups []repository.Backup) string {
	const most = 10
	var labels []string
	for _, b := range backups {
		if b.Unusable == "" && len(labels) < most {
			labels = append(labels, b.Label)
		}
	}
	if len(labels) == 0 {
		return `"pgsift backups" says what is the matter with each.`
	}
	return fmt.Sprintf(`Choose one with `+optionname.Backup+`: %s. "pgsift backups" lists them all.`, strings.Join(labels, ", "))
}

// candidates returns the backups from which a position or a time, either of which may be zero, might be reached, in the order to try
// them. The times that tools record come from other clocks, and no catalog says where a transaction lies, so only a replay can tell.
func (r *Repository) candidates(backups []repository.Backup, position walrecord.LSN, moment time.Time) ([]repository.Backup, error) {
	if len(backups) == 1 {
		return backups, nil
	}
	if err := r.checkOneLineage(backups); err != nil {
		return nil, err
	}
	endsInTime := func(b repository.Backup) bool {
		return (position == 0 || max(b.Start, b.Stop) <= position) && (moment.IsZero() || !cmp.Or(b.Ended, b.Began).After(moment))
	}
	// A repository may span an upgrade. Only a time means the same in both clusters.
	cluster := backups[0]
	if i := slices.IndexFunc(backups, endsInTime); !moment.IsZero() {
		cluster = backups[(i+len(backups))%len(backups)]
	}
	backups = slices.DeleteFunc(slices.Clone(backups), func(b repository.Backup) bool { return b.SystemID != cluster.SystemID })
	lines, err := r.Lines(cluster.Label)
	if err != nil {
		return nil, err
	}
	timeline := cmp.Or(r.options.Timeline, lines.Newest(backups))
	leading := slices.DeleteFunc(slices.Clone(backups), func(b repository.Backup) bool { return !lines.Leads(b, timeline) })
	if len(leading) == 0 {
		return nil, noSuchLine(r.Describe(), timeline, lines, backups)
	}
	// The oldest is kept in any case, since its refusal says what can be reached.
	first := slices.IndexFunc(leading, endsInTime)
	return leading[(first+len(leading))%len(leading):], nil
}

// checkOneLineage fails for a mere folder that has backups of several clusters. Only a tool's repository says that one succeeded another.
func (r *Repository) checkOneLineage(backups []repository.Backup) error {
	if !slices.ContainsFunc(backups, func(b repository.Backup) bool { return b.SystemID != backups[0].SystemID }) {
		return nil
	}
	if archive, err := r.Archive(r.options.Context, backups[0].Label); archive != nil || err != nil {
		return err
	}
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, "%s has backups of more than one cluster", r.Describe()).WithHint("%s", offer(backups))
}

func noSuchLine(name string, timeline uint32, lines Lines, backups []repository.Backup) error {
	reached := map[uint32]bool{}
	for _, b := range backups {
		reached[b.Timeline] = true
		for other := range lines {
			reached[other] = reached[other] || lines.Leads(b, other)
		}
	}
	maps.DeleteFunc(reached, func(_ uint32, isReached bool) bool { return !isReached })
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, "no backup of %s leads to timeline %d", name, timeline).
		WithHint("Choose one of these with "+optionname.Timeline+": %s.", strings.Trim(fmt.Sprint(slices.Sorted(maps.Keys(reached))), "[]"))
}
