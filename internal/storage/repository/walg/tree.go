package walg

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/tarscan"
)

// tree is a backup with those that it builds on. The first alone says which files exist.
type tree struct {
	layers []*layer
	// folders has the files in each, if there is a list.
	folders map[string][]string
}

func (p *prefix) Files(ctx context.Context, label string) (repository.Tree, error) {
	entries, err := p.catalog(ctx)
	if err != nil {
		return nil, err
	}
	const hint = "List the backups with \"pgsift backups\", and choose one with " + optionname.Backup + "."
	if entries[label] == nil {
		return nil, sqlstate.Errorf(sqlstate.UndefinedObject, "%s has no backup %q", p.Describe(), label).WithHint(hint)
	}
	chain, fault := chainOf(entries, entries[label])
	if fault != "" {
		return nil, sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "backup %s cannot be read: %s", label, fault).WithHint(hint)
	}
	t := &tree{layers: make([]*layer, len(chain))}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for i, e := range chain {
		group.Go(func() (err error) {
			t.layers[i], err = p.openLayer(ctx, e)
			return err
		})
	}
	// A layer holds nothing to close until a file is opened.
	if err := group.Wait(); err != nil {
		return nil, err
	}
	t.folders = sortIntoFolders(t.layers[0].files)
	return t, nil
}

// sortIntoFolders leaves out the folders themselves, which the list does not mark.
func sortIntoFolders(files map[string]description) map[string][]string {
	folders := map[string][]string{}
	for name := range files {
		folders[path.Dir(name)] = append(folders[path.Dir(name)], path.Base(name))
	}
	for folder, names := range folders {
		folders[folder] = slices.DeleteFunc(names, func(name string) bool {
			_, hasEntries := folders[path.Join(folder, name)]
			return hasEntries || isStandardFolder(folder, name)
		})
		slices.Sort(folders[folder])
	}
	return folders
}

// isStandardFolder knows those of PostgreSQL's own that may be empty.
func isStandardFolder(parent, name string) bool {
	switch parent {
	case ".":
		return strings.HasPrefix(name, "pg_") && path.Ext(name) == "" || name == "log"
	case "base", "pg_multixact":
		return true
	case "pg_logical":
		return name == "mappings" || name == "snapshots"
	}
	// Files lie in pg_tblspc/OID/VERSION/DATABASE.
	return strings.HasPrefix(parent, source.TablespacesFolder) && strings.Count(parent, "/") < 3
}

func (t *tree) Path(name string) string { return t.layers[0].url + "/" + name }

func (t *tree) List(ctx context.Context, folder string) ([]string, error) {
	if t.layers[0].files == nil {
		return t.layers[0].tars.List(ctx, folder)
	}
	return slices.Clone(t.folders[path.Clean(folder)]), nil
}

func (t *tree) Open(ctx context.Context, name string) (repository.File, error) {
	name = tarscan.CleanName(name)
	incremented, whole, err := t.resolve(name)
	if err != nil {
		return nil, err
	}
	if len(incremented) > 0 {
		return openDelta(ctx, name, incremented, whole)
	}
	file, err := whole.open(ctx, name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// resolve returns the backups that have an increment of a file, newest first, and the one that has it whole.
func (t *tree) resolve(name string) (incremented []*layer, whole *layer, _ error) {
	for i, l := range t.layers {
		d, isListed := l.files[name]
		switch {
		case l.files != nil && !isListed && i == 0:
			return nil, nil, l.missing(name)
		case !isListed && i > 0:
			return nil, nil, l.damaged("a delta of it needs %q", name)
		case d.IsSkipped:
		case d.IsIncremented:
			incremented = append(incremented, l)
		default:
			return incremented, l, nil
		}
	}
	return nil, nil, t.layers[len(t.layers)-1].damaged("it is a full backup, yet has only the changes to %q", name)
}

func (t *tree) TablespaceLocation(oid uint32) string {
	var tablespace struct{ Loc string }
	_ = json.Unmarshal(t.layers[0].sentinel.Spec[strconv.FormatUint(uint64(oid), 10)], &tablespace) // Without it, none is known.
	return tablespace.Loc
}

func (t *tree) Close() (err error) {
	for _, l := range t.layers {
		err = errors.Join(err, l.tars.Close())
	}
	return err
}
