package barman

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/compressed"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/repository/basebackup"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// maxInfo leaves room for thousands of tablespaces.
const maxInfo = 1 << 20

// server implements repository.Repository.
type server struct {
	// place is its folder.
	place repository.Place
	// base is the key of the folder that has a folder for each of ids.
	base string
	ids  []string

	mu sync.Mutex
	// infos is nil until it has been read. It is in the order of the IDs, which is that of time.
	infos []*info
}

func (s *server) name() string { return path.Base(s.place.Store.URL(s.place.Key)) }

func (s *server) Describe() string {
	return fmt.Sprintf("Barman server %q", cmp.Or(s.place.Stanza, s.name()))
}

// folder returns the key of one of its folders, which its configuration may have moved.
func (s *server) folder(name string) string {
	return cmp.Or(strings.Trim(s.place.Variable(folderVariables[name]), "/"), path.Join(s.place.Key, name))
}

func (s *server) catalog(ctx context.Context) ([]*info, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.infos != nil {
		return s.infos, nil
	}
	infos := make([]*info, len(s.ids))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for i, id := range s.ids {
		group.Go(func() (err error) {
			infos[i], err = s.readInfo(ctx, id)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	usable := map[string]bool{}
	for _, i := range infos {
		if i.Unusable == "" && i.Parent != "" && !usable[i.Parent] {
			i.Unusable = fmt.Sprintf("it builds on backup %s, which is missing or cannot be read", i.Parent)
		}
		usable[i.Label] = i.Unusable == ""
	}
	s.infos = infos
	return infos, nil
}

// readInfo looks in meta, and then in the backup's own folder, where barman-cloud and Barman before 3.13.2 write it.
func (s *server) readInfo(ctx context.Context, id string) (*info, error) {
	keys := []string{path.Join(s.base, id, infoFile)}
	if s.place.Has(metaFolder) {
		keys = slices.Insert(keys, 0, path.Join(s.place.Key, metaFolder, id+"-"+infoFile))
	}
	for _, key := range keys {
		body, err := s.place.Store.Read(ctx, blob.Object{Key: key}, 0, blob.ToEnd)
		if blob.IsMissing(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		text, err := io.ReadAll(io.LimitReader(body, maxInfo))
		return decodeInfo(id, string(text)), cmp.Or(err, body.Close())
	}
	return &info{Backup: repository.Backup{Label: id, Kind: repository.Full, Unusable: unfinished + ": it has no " + infoFile, MayBeSound: true}}, nil
}

func (s *server) Backups(ctx context.Context) (backups []repository.Backup, err error) {
	infos, err := s.catalog(ctx)
	for _, i := range infos {
		backups = append(backups, i.Backup)
	}
	return backups, err
}

func (s *server) Files(ctx context.Context, label string) (repository.Tree, error) {
	infos, err := s.catalog(ctx)
	if err != nil {
		return nil, err
	}
	var chain []*info
	next := label
	for _, i := range slices.Backward(infos) {
		if i.Label == next {
			chain, next = append(chain, i), i.Parent
		}
	}
	if chain == nil {
		return nil, basebackup.Unusable(label, "there is none of that name")
	} else if chain[0].Unusable != "" {
		return nil, basebackup.Unusable(label, chain[0].Unusable)
	}
	layouts := make([]basebackup.Layout, len(chain))
	group, listing := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for n, i := range chain {
		group.Go(func() (err error) {
			layouts[n], err = s.layout(listing, i)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return basebackup.Open(ctx, s.place, layouts...)
}

// partName matches what barman-cloud writes. Its groups are "data" or a tablespace's OID, and the number of any part but the first.
var partName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(data|[0-9]+)(?:_([0-9]+))?\.tar(?:` + compressed.Suffixes + `)?$`)
})

func isPart(object blob.Object) bool { return partName().MatchString(object.Name()) }

func (s *server) layout(ctx context.Context, i *info) (basebackup.Layout, error) {
	key := path.Join(s.base, i.Label)
	layout := basebackup.Layout{Key: key, Tars: map[string][]blob.Object{}, Folders: map[string]string{}, Locations: i.locations}
	entries, err := blob.ListAll(ctx, s.place.Store, key)
	if err != nil {
		return layout, err
	}
	for _, entry := range entries {
		mount := path.Join(source.TablespacesFolder, entry.Name())
		switch fields := partName().FindStringSubmatch(entry.Name()); {
		case fields != nil:
			mount = path.Join(source.TablespacesFolder, fields[1])
			if fields[1] == dataFolder {
				mount = basebackup.DataDirectory
			}
			number, _ := strconv.Atoi(fields[2])
			if number != len(layout.Tars[mount]) {
				return layout, basebackup.Unusable(s.place.Store.URL(key), fmt.Sprintf("the part before %s is missing, or is there twice", entry.Name()))
			}
			layout.Tars[mount] = append(layout.Tars[mount], entry)
		case entry.Name() == dataFolder:
			layout.Key = entry.Key
		case entry.IsFolder && i.locations[mount] != "":
			// The links in pg_tblspc are absent, or break when the repository moves.
			layout.Folders[mount] = entry.Key
		}
	}
	switch {
	case layout.Tars[basebackup.DataDirectory] != nil:
		layout.Label = i.label
	case layout.Key == key:
		return layout, basebackup.Unusable(s.place.Store.URL(key), "its files are missing, so it may have expired")
	case i.isCompressed:
		entries, err = blob.ListAll(ctx, s.place.Store, layout.Key)
		layout.Tars = basebackup.TarsIn(entries)
	}
	return layout, err
}

func (s *server) Archive(context.Context, string) (repository.Archive, error) {
	a := &archive{store: s.place.Store, filed: basebackup.WALFolder(s.place.Store, s.folder(walsFolder))}
	for _, name := range []string{incomingFolder, streamingFolder} {
		if s.place.Has(name) || s.place.Variable(folderVariables[name]) != "" {
			a.waiting = append(a.waiting, basebackup.WALFolder(s.place.Store, s.folder(name)))
		}
	}
	return a, nil
}
