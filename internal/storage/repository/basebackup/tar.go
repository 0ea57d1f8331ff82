package basebackup

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/repository/tarparts"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// tars is a volume of the files under a root in some tar files.
type tars struct {
	*tarparts.Tree
	root string
}

func openTars(place repository.Place, objects ...blob.Object) *tars {
	var parts []tarparts.Part
	for _, object := range objects {
		parts = append(parts, tarparts.Part{Object: object, IsNamedByUser: !tarName().MatchString(object.Name())})
	}
	return &tars{Tree: tarparts.NewTree(place, parts)}
}

func (t *tars) Path(name string) string { return t.Tree.Path(path.Join(t.root, name)) }

func (t *tars) List(ctx context.Context, folder string) ([]string, error) {
	return t.Tree.List(ctx, path.Join(t.root, folder))
}

func (t *tars) Open(ctx context.Context, name string) (repository.File, error) {
	return t.Tree.Open(ctx, path.Join(t.root, name))
}

// LocalTars returns the layout of a backup in tar format on this host: a folder that has base.tar, that file, or any
// other file. It returns false for any other path.
func LocalTars(ctx context.Context, location string) (Layout, bool) {
	store, key, err := blob.Open(ctx, location, blob.Settings{})
	if err != nil || store != blob.Local {
		return Layout{}, false
	}
	named, err := store.Stat(ctx, key)
	isFile := err == nil
	if isFile && !strings.HasPrefix(named.Name(), "base.tar") {
		return Layout{Key: key, Tars: map[string][]blob.Object{DataDirectory: {named}}}, true
	}
	if isFile {
		key = repository.ParentOf(key)
	} else if _, err := store.Stat(ctx, path.Join(key, control.Path)); err == nil {
		return Layout{}, false
	}
	entries, _ := blob.ListAll(ctx, store, key) // A folder that cannot be listed holds none.
	if isFile {
		entries = slices.Insert(entries, 0, blob.Object{Key: path.Join(key, "base.tar")})
	}
	tars := TarsIn(entries)
	if isFile {
		tars[DataDirectory] = []blob.Object{named}
	}
	return Layout{Key: key, Tars: tars}, tars != nil
}

// findCluster moves the root to the data directory, which people often wrap
// in a folder, and returns where its links in pg_tblspc lead.
func (t *tars) findCluster(ctx context.Context) (links map[string]string, err error) {
	members, err := t.Members(ctx, 0)
	if err != nil {
		return nil, err
	}
	var roots []string
	for _, m := range members {
		if root, found := strings.CutSuffix("/"+m.Name, "/"+control.Path); found {
			roots = append(roots, path.Join(".", root))
		}
	}
	// pg_basebackup writes pg_control last, so it is the first thing that a cut loses.
	if len(roots) == 0 {
		roots = rootsOfDatabases(members)
	}
	if slices.Contains(roots, ".") {
		roots = []string{"."}
	}
	if len(roots) != 1 {
		return nil, sqlstate.Errorf(sqlstate.WrongObjectType, "%q holds %d PostgreSQL data directories, not one", strings.TrimSuffix(t.Path(""), "/"), len(roots)).
			WithHint("Give the folder that pg_basebackup wrote, or its base.tar; unpack any tar file that is wrapped around them. %s", tarparts.DumpHint)
	}
	t.root, links = roots[0], map[string]string{}
	for _, m := range members {
		if m.Link != "" && path.Dir(m.Name) == path.Join(t.root, source.TablespacesFolder) {
			links[path.Join(source.TablespacesFolder, path.Base(m.Name))] = m.Link
		}
	}
	return links, nil
}

var catalogMember = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.*/)?base/[0-9]+/[0-9]+$`) })

func rootsOfDatabases(members []tarparts.Member) (roots []string) {
	for _, m := range members {
		if found := catalogMember().FindStringSubmatch(m.Name); found != nil && !slices.Contains(roots, path.Clean(found[1])) {
			roots = append(roots, path.Clean(found[1]))
		}
	}
	return roots
}
