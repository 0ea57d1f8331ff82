package basebackup

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// folder is a volume of files that lie in a store as they are.
type folder struct {
	store blob.Store
	key   string
	// listings has the *listing of each folder in it.
	listings sync.Map
}

// listing is the start of a folder, which answers for all the files that are opened there, and all that are not there.
// A file further on in a larger folder is asked for by its name.
type listing struct {
	mu      sync.Mutex
	isRead  bool
	objects []blob.Object
}

func (f *folder) Path(name string) string { return f.store.URL(path.Join(f.key, name)) }

func (f *folder) Close() error { return nil }

// keyOf is path.Join, but for a store's root, which is "".
func (f *folder) keyOf(name string) string { return path.Join("/", f.key, name)[1:] }

func (f *folder) start(ctx context.Context, name string) ([]blob.Object, error) {
	shared, _ := f.listings.LoadOrStore(name, new(listing))
	l := shared.(*listing)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.isRead {
		return l.objects, nil
	}
	place, err := repository.Place{Store: f.store}.At(ctx, f.keyOf(name))
	l.objects, l.isRead = place.Entries, err == nil
	return l.objects, err
}

func (f *folder) List(ctx context.Context, name string) (names []string, err error) {
	objects, err := f.start(ctx, name)
	if len(objects) == repository.EntriesAtMost {
		objects, err = blob.ListAll(ctx, f.store, f.keyOf(name))
	}
	for _, object := range objects {
		if !object.IsFolder {
			names = append(names, object.Name())
		}
	}
	return names, err
}

func (f *folder) Open(ctx context.Context, name string) (repository.File, error) {
	object, err := f.find(ctx, name)
	if err != nil {
		return nil, err
	}
	return whole(f.store, object), nil
}

func whole(store blob.Store, object blob.Object) repository.File {
	return repository.Stored{Store: store, Extent: repository.Extent{Object: object, Span: repository.Span{Length: object.Size}}}
}

func (f *folder) find(ctx context.Context, name string) (blob.Object, error) {
	objects, err := f.start(ctx, path.Dir(name))
	if err != nil {
		return blob.Object{}, err
	}
	key := f.keyOf(name)
	i, found := slices.BinarySearchFunc(objects, key, func(o blob.Object, key string) int { return strings.Compare(o.Key, key) })
	switch {
	case i == repository.EntriesAtMost:
		return f.store.Stat(ctx, key)
	case !found || objects[i].IsFolder:
		return blob.Object{}, source.FileError(f.Path(name), fs.ErrNotExist)
	case objects[i].Size == 0 && objects[i].Version == "":
		// The listing could not examine it, so it may not be empty.
		object, err := f.store.Stat(ctx, key)
		return object, repository.Lost(err)
	}
	return objects[i], nil
}

// links returns where the entries of a data directory's pg_tblspc lead. Only this host can say, and otherwise it is "".
func (f *folder) links(ctx context.Context) (map[string]string, error) {
	entries, err := f.start(ctx, source.TablespacesFolder)
	links := map[string]string{}
	for _, entry := range entries {
		mount := path.Join(source.TablespacesFolder, entry.Name())
		links[mount] = ""
		if !blob.IsURL(f.Path(mount)) {
			links[mount], _ = os.Readlink(f.Path(mount)) // It may be a folder.
		}
	}
	return links, err
}
