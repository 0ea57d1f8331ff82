// Package basebackup reads PostgreSQL's own backups from a store: plain or in tar format, full or
// incremental, one or a folder of them. It also reads a stopped data directory, and a folder of WAL.
package basebackup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

// collection is some backups that lie side by side.
type collection struct {
	place   repository.Place
	entries []*entry
}

// Format is a repository.Format. It takes any object for a tar file, and looks into each subfolder, so the others go first.
func Format(ctx context.Context, place repository.Place) (r repository.Repository, label string, err error) {
	if len(place.Entries) == 0 {
		object, err := place.Store.Stat(ctx, place.Key)
		if blob.IsMissing(err) {
			return nil, "", nil
		} else if err != nil {
			return nil, "", err
		}
		if TarsIn([]blob.Object{object}) == nil {
			layout := Layout{Key: place.Key, Tars: map[string][]blob.Object{DataDirectory: {object}}}
			lone := &entry{Backup: repository.Backup{Label: object.Name(), Kind: repository.Full, StoredSize: object.Size}, layout: layout}
			return &collection{place, []*entry{lone}}, lone.Label, nil
		}
		place, err = place.At(ctx, repository.ParentOf(place.Key))
		if err != nil {
			return nil, "", err
		}
	}
	own, err := survey(ctx, place)
	if err != nil {
		return nil, "", err
	}
	if own != nil {
		c, err := withParents(ctx, place, own)
		return c, own.Label, err
	}
	entries, err := surveyFolders(ctx, place)
	if len(entries) == 0 {
		return nil, "", ctx.Err()
	} else if err != nil {
		// The one that cannot be read may be the newest.
		return nil, "", err
	}
	c := newCollection(place, entries)
	return c, c.damagedNewest(), nil
}

// damagedNewest returns the label of a finished backup that cannot be read, and may be the newest. There
// is no archive from which an older one could catch up, so that must not quietly answer in its place.
func (c *collection) damagedNewest() string {
	newest := c.entries[len(c.entries)-1].Start
	for _, e := range c.entries {
		if e.Unusable != "" && e.Unusable != unfinished && (e.Start == 0 || e.Start == newest) {
			return e.Label
		}
	}
	return ""
}

// surveyFolders returns the backups directly in a folder, and the first failure. A data
// directory with no label is left out: it is no backup, and a server may be using it.
func surveyFolders(ctx context.Context, place repository.Place) ([]*entry, error) {
	objects, err := blob.ListAll(ctx, place.Store, place.Key)
	entries := make([]*entry, len(objects))
	var group errgroup.Group
	group.SetLimit(requestsAtOnce)
	for i, object := range objects {
		if !object.IsFolder || object.Name() == "lost+found" {
			continue
		}
		group.Go(func() error {
			inner, err := place.At(ctx, object.Key)
			if err == nil {
				entries[i], err = survey(ctx, inner)
			}
			return err
		})
	}
	err = cmp.Or(err, group.Wait())
	return slices.DeleteFunc(entries, func(e *entry) bool { return e == nil || e.Start == 0 && e.Unusable == "" }), err
}

// withParents looks beside an incremental backup for those that it builds on.
func withParents(ctx context.Context, place repository.Place, own *entry) (repository.Repository, error) {
	if !own.label.Incremental || place.Key == "" {
		return newCollection(place, []*entry{own}), nil
	}
	place.Key = repository.ParentOf(place.Key)
	siblings, err := surveyFolders(ctx, place)
	siblings = slices.DeleteFunc(siblings, func(e *entry) bool { return e.Label == own.Label })
	c := newCollection(place, append(siblings, own))
	if own.Unusable != "" && err != nil {
		return nil, err
	}
	c.entries = c.chainOf(own.Label)
	return c, nil
}

// newCollection finds each backup's parent.
func newCollection(place repository.Place, entries []*entry) *collection {
	// Parents start earlier. A full backup that was combined from a chain starts where that does, and is preferred.
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Kind, b.Kind)) })
	for i, e := range entries {
		if !e.label.Incremental {
			continue
		}
		parent := slices.IndexFunc(entries[:i], func(p *entry) bool {
			return buildsOn(e.label, p.label) && p.Unusable == "" && (p.SystemID == e.SystemID || p.SystemID == 0 || e.SystemID == 0)
		})
		if parent >= 0 {
			e.Parent = entries[parent].Label
		} else {
			e.Unusable = fmt.Sprintf("it builds on a backup that starts at %s on timeline %d, and no folder beside it holds a usable one",
				walrecord.LSN(e.label.ParentStart), e.label.ParentTimeline)
		}
	}
	// Times that only some have would put them in the wrong order.
	if slices.ContainsFunc(entries, func(e *entry) bool { return e.Began.IsZero() && e.Unusable == "" }) {
		for _, e := range entries {
			e.Began = time.Time{}
		}
	}
	return &collection{place, entries}
}

func (c *collection) chainOf(label string) (chain []*entry) {
	for _, e := range slices.Backward(c.entries) {
		if e.Label == label {
			chain, label = append(chain, e), e.Parent
		}
	}
	slices.Reverse(chain)
	return chain
}

func (c *collection) Describe() string { return strconv.Quote(c.place.Store.URL(c.place.Key)) }

func (c *collection) Backups(context.Context) (backups []repository.Backup, _ error) {
	for _, e := range c.entries {
		backups = append(backups, e.Backup)
	}
	return backups, nil
}

func (c *collection) Files(ctx context.Context, label string) (repository.Tree, error) {
	var layouts []Layout
	for _, e := range slices.Backward(c.chainOf(label)) {
		if e.Unusable != "" {
			return nil, Unusable(c.place.Store.URL(e.layout.Key), e.Unusable)
		}
		layouts = append(layouts, e.layout)
	}
	if layouts == nil {
		return nil, Unusable(label, "there is none of that name")
	}
	return Open(ctx, c.place, layouts...)
}

// Unusable is the error for asking for the files of a backup that cannot give them.
func Unusable(name, reason string) error {
	return sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "the backup %q cannot be read: %s", name, reason).
		WithHint("List the others with \"pgsift backups\", and choose one with " + optionname.Backup + ".")
}

func (c *collection) Archive(context.Context, string) (repository.Archive, error) { return nil, nil }
