// Package tarparts shows tar objects in a store as the files of a backup.
//
// A plain tar is walked header by header, and its members are read by ranges. A compressed or encrypted one
// is a stream: it is read no further than the wanted member, and goes on from there for the next.
// What has been passed of a distant lz4 stream can be read again block by block.
//
// Unless a part is encrypted, the cache keeps its listing and the members that were unpacked, for later commands.
// No member's name ever becomes a path on disk.
package tarparts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/tarscan"
)

// maxRunning and maxPaused bound the memory that decoders and fetched ranges take.
const maxRunning, maxPaused = 8, 8

// Part is one tar object. Its compression is found as compressed.ForFile finds it.
type Part struct {
	// Object must have its Size.
	Object blob.Object
	// Folder is where its members belong. It is "" for the data directory.
	Folder string
	// Decrypt may be nil. It is not given a plain tar.
	Decrypt func(io.Reader) (io.Reader, error)
	// MayBeUnclosed is for a writer that leaves out the zeros that end a tar file. Something else must then show a cut.
	MayBeUnclosed bool
	// IsNamedByUser says that it may be a file of another kind altogether.
	IsNamedByUser bool
}

// DumpHint is for a file that is no physical backup.
const DumpHint = "A dump from pg_dump needs pg_restore or psql instead."

// Tree is a repository.Tree. Of several parts that have a name, the last counts.
type Tree struct {
	place     repository.Place
	isLocal   bool
	announced sync.Once
	parts     []*part
	running   chan struct{}
	keeper    *keeper
	recent    blockCache

	mu sync.Mutex
	// paused has the parts with a stream that may go on, the longest unused first.
	paused []*part
}

// NewTree makes no request.
func NewTree(place repository.Place, parts []Part) *Tree {
	isLocal := place.Store == blob.Local
	t := &Tree{place: place, isLocal: isLocal, running: make(chan struct{}, maxRunning), keeper: newKeeper(isLocal)}
	for _, p := range parts {
		t.parts = append(t.parts, newPart(t, p))
	}
	return t
}

// announce says where the first part that is read is unpacked to.
func (t *Tree) announce(p *part) {
	if t.place.Notice == nil {
		return
	}
	t.announced.Do(func() {
		t.place.Notice(fmt.Sprintf("unpacking what is needed from %q into %q, for later commands too", p.url(), p.entry.Dir()))
	})
}

// covering returns the parts that may hold a name, or the files in a folder.
func (t *Tree) covering(name string) (parts []*part) {
	for _, p := range t.parts {
		if p.Folder == "" || strings.HasPrefix(name+"/", p.Folder+"/") {
			parts = append(parts, p)
		}
	}
	return parts
}

// Path implements repository.Tree.
func (t *Tree) Path(name string) string {
	parts := t.covering(name)
	if len(parts) == 0 {
		return t.place.Store.URL(path.Join(t.place.Key, name))
	}
	deepest := slices.MaxFunc(parts, func(a, b *part) int { return len(a.Folder) - len(b.Folder) })
	return deepest.url() + "/" + strings.TrimPrefix(name, deepest.Folder+"/")
}

// listed is covering, once those parts have been read to their ends. Their listings then no longer change.
func (t *Tree) listed(ctx context.Context, name string) ([]*part, error) {
	parts := t.covering(name)
	group, ctx := errgroup.WithContext(ctx)
	for _, p := range parts {
		if !p.isListed.Load() {
			group.Go(func() error { return p.list(ctx) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return parts, nil
}

// List implements repository.Tree.
func (t *Tree) List(ctx context.Context, folder string) ([]string, error) {
	folder = path.Clean(folder)
	parts, err := t.listed(ctx, folder)
	var names []string
	for _, p := range parts {
		names = append(names, p.folders[folder]...)
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// Open implements repository.Tree.
func (t *Tree) Open(ctx context.Context, name string) (repository.File, error) {
	file, err := t.OpenMember(ctx, name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// OpenMember is Open with the file's own type.
func (t *Tree) OpenMember(ctx context.Context, name string) (*File, error) {
	name = tarscan.CleanName(name)
	parts, err := t.listed(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, p := range slices.Backward(parts) {
		if m := p.members[name]; m != nil {
			return &File{p, m}, nil
		}
	}
	return nil, source.FileError(t.Path(name), fs.ErrNotExist)
}

// OpenIn looks in one part, by its index, and reads it only as far as the name.
func (t *Tree) OpenIn(ctx context.Context, part int, name string) (*File, error) {
	p := t.parts[part]
	m, err := p.find(ctx, tarscan.CleanName(name))
	if err != nil {
		return nil, err
	}
	if m == nil {
		return nil, source.FileError(p.url()+"/"+name, fs.ErrNotExist)
	}
	return &File{p, m}, nil
}

// Member is a file, or a symbolic link to Link. Its name includes the part's folder.
type Member struct{ Name, Link string }

// Members reads one part to its end, and returns what it has in the order of the names.
func (t *Tree) Members(ctx context.Context, part int) (members []Member, _ error) {
	p := t.parts[part]
	if err := p.list(ctx); err != nil {
		return nil, err
	}
	for name := range p.members {
		members = append(members, Member{Name: name})
	}
	for name, link := range p.links {
		members = append(members, Member{name, link})
	}
	slices.SortFunc(members, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	return members, nil
}

// TablespaceLocation implements repository.Tree. It knows only the links in parts that have been read to their ends.
func (t *Tree) TablespaceLocation(oid uint32) string {
	name := path.Join(source.TablespacesFolder, strconv.FormatUint(uint64(oid), 10))
	for _, p := range t.parts {
		if p.isListed.Load() && p.links[name] != "" {
			return p.links[name]
		}
	}
	return ""
}

// pause records that a part has been used, and gives up the streams that have waited longest. The caller holds the part.
func (t *Tree) pause(p *part) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.paused = slices.DeleteFunc(t.paused, func(other *part) bool { return other == p })
	if p.stream != nil {
		t.paused = append(t.paused, p)
	}
	for len(t.paused) > maxPaused {
		// One that is in use comes back here.
		if oldest := t.paused[0]; oldest.lock.TryAcquire(1) {
			oldest.stop()
			oldest.lock.Release(1)
		}
		t.paused = t.paused[1:]
	}
}

// Close implements repository.Tree.
func (t *Tree) Close() (err error) {
	for _, p := range t.parts {
		err = errors.Join(err, p.close())
	}
	return err
}
