package image

import (
	"fmt"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/overlay"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// A moment for which an old backup was chosen lies before the next one's end, and to list the months of WAL after
// that would take longer than the query. So it is first sought in a view of the backup whose archive stops a little
// later. Nothing that this view says of the WAL's end is believed.

// nearView is a backup's cluster with only the WAL up to end.
type nearView struct {
	*cluster
	end walrecord.LSN
}

// nextEnd returns about where the first backup after one ends, or 0 if there is none.
func (r *Repository) nextEnd(b repository.Backup) (end walrecord.LSN, _ error) {
	all, err := r.Backups(r.options.Context)
	for _, other := range all {
		stop := max(other.Start, other.Stop)
		if other.Unusable == "" && other.SystemID == b.SystemID && other.Start > b.Start && (end == 0 || stop < end) {
			end = stop
		}
	}
	return end, err
}

// near returns nil if no later backup bounds the moments that one is chosen for.
func (p *Place) near(b repository.Backup, whole *cluster) (*nearView, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if view, isKnown := p.nearViews[b.Label]; isKnown || p.repository.Label != "" {
		return view, nil
	}
	end, err := p.repository.nextEnd(b)
	if end == 0 || err != nil {
		return nil, err
	}
	// A segment's name has the upper half of its position, and archives have a folder for each.
	last := uint32(end>>32) + 1
	c := &cluster{path: whole.path, label: whole.label, options: whole.options, files: borrowedFiles{whole.files}, control: whole.control}
	c.archive = func(from string) (source.Files, error) {
		return p.repository.archiveOf(b.Label, repository.Segments{From: from, Horizon: fmt.Sprintf("%08X", last)})
	}
	p.nearViews[b.Label] = &nearView{c, walrecord.LSN(last) << 32}
	return p.nearViews[b.Label], nil
}

// borrowedFiles are closed by their owner.
type borrowedFiles struct{ source.Files }

func (borrowedFiles) Close() error { return nil }

// backupAt returns a moment from one backup.
func (p *Place) backupAt(b repository.Backup, target moment.Moment) (*Image, error) {
	whole, err := p.openBackup(b)
	if err != nil {
		return nil, err
	}
	if !target.IsSet() || target.End {
		return whole.at(target)
	}
	view, err := p.near(b, whole)
	if err != nil {
		return nil, err
	} else if view == nil {
		return whole.at(target)
	}
	image, err := view.at(target)
	if err == nil && image.Reached < view.end || overlay.IsTooEarly(err) {
		return image, err
	}
	if err == nil {
		_ = image.Close() // It was only read.
	}
	return whole.at(target)
}
