package basebackup

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
)

const chainHint = "An incremental backup needs each earlier one, back to a full backup. Put them back, or choose another with " + optionname.Backup + "."

// chain is an incremental backup as pg_combinebackup would write it. Its links lead from that backup to a full one.
type chain struct{ links []*link }

// Open returns the files of a backup. If it is incremental, the layouts that follow are those of its parent, and so on to a full backup.
func Open(ctx context.Context, place repository.Place, layouts ...Layout) (repository.Tree, error) {
	links := make([]*link, len(layouts))
	group, reading := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for i, layout := range layouts {
		links[i] = &link{tree: newTree(place, layout)}
		group.Go(func() error {
			if err := links[i].findTablespaces(reading); err != nil || len(links) == 1 {
				return err
			}
			return links[i].identify(reading)
		})
	}
	c := chain{links}
	err := group.Wait()
	if err == nil && len(links) == 1 {
		return links[0].tree, nil
	}
	if err == nil {
		err = c.checkLinks()
	}
	if err != nil {
		return nil, errors.Join(repository.Lost(err), c.Close())
	}
	return c, nil
}

func (c chain) checkLinks() error {
	newest := c.links[0]
	for i, child := range c.links[:len(c.links)-1] {
		parent := c.links[i+1]
		refusal := func(reason string) *sqlstate.Error {
			return sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "the backup %q cannot build on %q: %s", child.Path(""), parent.Path(""), reason).
				WithHint(chainHint)
		}
		switch {
		case parent.cluster.SystemID != child.cluster.SystemID:
			return refusal("that is of another cluster")
		case !buildsOn(child.label, parent.label):
			return refusal("that is not the one that its backup_label names")
		case newest.cluster.Checksums && !parent.cluster.Checksums:
			return refusal("data checksums were turned on in between").
				WithHint("Combine the backups with pg_combinebackup, run \"pg_checksums --disable\" on the result once it has been recovered, and give pgsift that.")
		}
	}
	if oldest := c.links[len(c.links)-1]; oldest.label.Incremental {
		return sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "the backup that %q builds on is missing", oldest.Path("")).WithHint(chainHint)
	}
	return nil
}

func buildsOn(child, parent backup.Label) bool {
	return child.Incremental && child.ParentStart == parent.Start && child.ParentTimeline == parent.Timeline
}

func (c chain) Path(name string) string { return c.links[0].Path(name) }

func (c chain) TablespaceLocation(oid uint32) string { return c.links[0].TablespaceLocation(oid) }

// Layers implements repository.Layered.
func (c chain) Layers() (layers []repository.Tree) {
	for _, l := range c.links {
		layers = append(layers, l.tree)
	}
	return layers
}

func (c chain) Close() (err error) {
	for _, l := range c.links {
		err = errors.Join(err, l.Close())
	}
	return err
}

// List goes by the newest backup alone, which has no trace of a dropped table.
func (c chain) List(ctx context.Context, folder string) ([]string, error) {
	stored, err := c.links[0].List(ctx, folder)
	var names []string
	for _, name := range stored {
		if path.Join(folder, name) != backup.ManifestFile {
			names = append(names, strings.TrimPrefix(name, backup.IncrementPrefix))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func (c chain) Open(ctx context.Context, name string) (repository.File, error) {
	newest := c.links[0]
	switch {
	case name == backup.ManifestFile:
		// It describes the stored files, which are held to it here.
		return nil, source.FileError(c.Path(name), fs.ErrNotExist)
	case name == backup.LabelFile:
		return text(backup.CombinedLabel(newest.labelText)), nil
	case !source.HoldsData(name):
		return newest.Open(ctx, name)
	}
	names, err := c.storedNames(ctx, name)
	if err != nil {
		return nil, err
	}
	editions := make([]edition, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for i, stored := range names {
		group.Go(func() (err error) {
			editions[i], err = c.links[i].edition(ctx, stored, stored != name)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if editions[0].increment == nil {
		return editions[0].File, nil
	}
	file := rebuilt{blocks: editions[0].increment.Length()}
	// Bits are cleared without WAL that names the map's page, so an increment can miss that. A map with none set promises nothing.
	if !isVisibilityMap(name) {
		file.editions = editions
	}
	return file, nil
}

func isVisibilityMap(name string) bool {
	fork, _, _ := strings.Cut(path.Base(name), ".")
	return strings.HasSuffix(fork, string(source.VisibilityFork))
}

// storedNames returns what a file is called in each backup, back to the one that has all of it.
func (c chain) storedNames(ctx context.Context, name string) (names []string, err error) {
	for i, l := range c.links {
		stored, err := l.storedName(ctx, name)
		if i > 0 && source.IsMissing(err) {
			return nil, sqlstate.Corrupt("the backup %q has only the changes to %q, and %q does not have that file", c.links[i-1].Path(""), name, l.Path("")).
				WithHint(source.RestoreHint)
		} else if err != nil {
			return nil, err
		}
		names = append(names, stored)
		if stored == name || isVisibilityMap(name) {
			return names, nil
		}
	}
	return nil, damaged(c.links[len(names)-1].Path(names[len(names)-1]), sqlstate.Corrupt("it is incremental, but lies in a full backup"))
}
