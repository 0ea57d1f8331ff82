package image

import (
	"context"
	"errors"
	"sync"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/overlay"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Place is an open folder, tar file or repository. It shows any number of moments at once, and
// those that start from one backup share its files, WAL and index. It is safe for many goroutines.
type Place struct {
	options Options
	// One of these is nil.
	local      *cluster
	repository *Repository

	mu sync.Mutex
	// opened has the repository's backups that are open, by label.
	opened    map[string]*cluster
	nearViews map[string]*nearView
}

// OpenPlace finds out what is at a path, which is as for Open. It leaves the options' Target alone.
func OpenPlace(path string, options Options) (*Place, error) {
	options = options.withDefaults()
	c, r, err := locate(path, options)
	if err != nil {
		return nil, err
	}
	return &Place{options: options, local: c, repository: r, opened: map[string]*cluster{}, nearViews: map[string]*nearView{}}, nil
}

// InMemory returns the Place of a backup and a WAL archive that are on no disk. Nothing of them goes into the cache.
func InMemory(files, archive source.Files, options Options) (*Place, error) {
	options = options.withDefaults()
	c, err := newCluster("", files, options)
	if err != nil {
		return nil, err
	}
	c.archive = func(string) (source.Files, error) { return archive, nil }
	c.isInMemory = true
	return &Place{options: options, local: c}, nil
}

// Image is a cluster at one moment. Every Source that Open and At return is one.
type Image struct {
	source.Source
	Place *Place
	// Reached is where it stands in the WAL: the records that start before that count.
	Reached   walrecord.LSN
	ownsPlace bool
	cluster   *cluster
}

// Of returns the Image that a Source is, if it came from this package.
func Of(src source.Source) (*Image, bool) {
	switch src := src.(type) {
	case *Image:
		return src, true
	case distantImage:
		return src.Image, true
	}
	return nil, false
}

// Close frees what was rebuilt for this moment. After Only it closes the Place too.
func (i *Image) Close() error {
	err := i.Source.Close()
	if i.ownsPlace {
		err = errors.Join(err, i.Place.Close())
	}
	return err
}

// Attend implements source.Interruptible.
func (i *Image) Attend(ctx context.Context) (leave func()) {
	return i.Place.options.demand.Attend(ctx)
}

// distantImage implements source.Distant.
type distantImage struct{ *Image }

func (i distantImage) Fetched() (requests, bytes int64) {
	traffic := i.Place.repository.store.traffic
	return traffic.Requests.Load(), traffic.Bytes.Load()
}

// At returns the cluster at a moment, from the newest backup that reaches it. Close it before the Place.
func (p *Place) At(target moment.Moment) (source.Source, error) {
	image, err := p.imageAt(target)
	if err != nil {
		return nil, err
	}
	image.Place = p
	if p.repository != nil && p.repository.store.traffic != nil {
		return distantImage{image}, nil
	}
	return image, nil
}

// Only is At for a Source that owns the Place. If it fails, the Place is closed.
func (p *Place) Only(target moment.Moment) (source.Source, error) {
	src, err := p.At(target)
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	image, _ := Of(src)
	image.ownsPlace = true
	return src, nil
}

func (p *Place) imageAt(target moment.Moment) (*Image, error) {
	if p.local != nil {
		return p.local.at(target)
	}
	backups, err := p.repository.choose(target)
	if err != nil {
		return nil, err
	}
	for i := 0; ; i++ {
		image, err := p.backupAt(backups[i], target)
		if !overlay.IsTooEarly(err) || i == len(backups)-1 {
			return image, err
		}
	}
}

func (p *Place) openBackup(b repository.Backup) (*cluster, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.opened[b.Label]; c != nil {
		return c, nil
	}
	c, err := p.repository.openBackup(b)
	if err == nil {
		p.opened[b.Label] = c
	}
	return c, err
}

// Close closes the files, and the store that they lie in.
func (p *Place) Close() (err error) {
	if p.local != nil {
		return p.local.close()
	}
	for _, view := range p.nearViews {
		err = errors.Join(err, view.close())
	}
	for _, c := range p.opened {
		err = errors.Join(err, c.close())
	}
	return errors.Join(err, p.repository.Close())
}
