package basebackup

import (
	"context"
	"errors"
	"path"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
)

const (
	versionFile = "PG_VERSION"
	// maxWholeFile bounds what is read into memory, of which the largest is a manifest of millions of files.
	maxWholeFile = 1 << 30
)

// DataDirectory is the mount of all that lies in no other.
const DataDirectory = "."

// Layout says where the parts of one backup lie. Its maps are by mount: DataDirectory, pg_wal or pg_tblspc/OID.
type Layout struct {
	// Key is the data directory or, if that is in Tars, the folder that has them and any manifest, or the only one itself.
	Key  string
	Tars map[string][]blob.Object
	// Folders has the keys of plain tablespaces that lie outside the data directory.
	Folders map[string]string
	// Locations has where the server kept its tablespaces. With nil, the backup's own files say.
	Locations map[string]string
	// Label, if set, is the text of the backup_label.
	Label string
}

// volume is a folder, or the tar files that stand for one.
type volume interface {
	Path(name string) string
	List(ctx context.Context, folder string) ([]string, error)
	Open(ctx context.Context, name string) (repository.File, error)
	Close() error
}

// tree is one backup's files as they are stored.
type tree struct {
	Layout
	// beside is the folder of the Layout's Key.
	beside *folder
	mounts map[string]volume
	// absent has the tablespaces that the backup should have, and does not.
	absent map[string]bool
}

func newTree(place repository.Place, layout Layout) *tree {
	t := &tree{Layout: layout, beside: &folder{store: place.Store, key: layout.Key}, absent: map[string]bool{}}
	t.mounts = map[string]volume{DataDirectory: t.beside}
	for mount, key := range layout.Folders {
		t.mounts[mount] = &folder{store: place.Store, key: key}
	}
	for mount, objects := range layout.Tars {
		t.mounts[mount] = openTars(place, objects...)
	}
	return t
}

func (t *tree) isTar() bool { return t.Tars[DataDirectory] != nil }

// findTablespaces completes Locations, and finds those that are absent.
func (t *tree) findTablespaces(ctx context.Context) (err error) {
	if t.Locations == nil {
		if err := t.readLocations(ctx); err != nil {
			return err
		}
	}
	for mount := range t.Locations {
		if t.mounts[mount] == nil {
			t.absent[mount], err = t.lacks(ctx, mount)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tree) readLocations(ctx context.Context) (err error) {
	if packed, isTar := t.mounts[DataDirectory].(*tars); isTar {
		t.Locations, err = packed.findCluster(ctx)
	} else {
		t.Locations, err = t.beside.links(ctx)
	}
	if err != nil {
		return err
	}
	list, err := readFile(ctx, t, backup.TablespaceMap)
	if err != nil && !source.IsMissing(err) {
		return err
	}
	for oid, location := range backup.Tablespaces(string(list)) {
		t.Locations[path.Join(source.TablespacesFolder, oid)] = location
	}
	return nil
}

// lacks reports whether a tablespace that has no mount is not in pg_tblspc either.
func (t *tree) lacks(ctx context.Context, mount string) (bool, error) {
	if t.isTar() {
		return true, nil
	}
	entries, err := t.beside.start(ctx, mount)
	if err != nil || len(entries) > 0 {
		return false, err
	}
	// A bucket has no empty folders. A manifest tells, file by file, whether something is lost.
	_, err = t.beside.find(ctx, backup.ManifestFile)
	if source.IsMissing(err) {
		return true, nil
	}
	return false, err
}

// locate returns the volume that would hold a name, and the name there.
func (t *tree) locate(name string) (volume, string, error) {
	for mount := name; mount != DataDirectory && mount != "/"; mount = path.Dir(mount) {
		if t.absent[mount] {
			// Not UndefinedFile: an absent tablespace must not pass for an absent optional fork.
			return nil, "", sqlstate.Errorf(sqlstate.IOError, "tablespace %s is missing from the backup %q", path.Base(mount), t.Path("")).
				WithHint("Copy it again from the original backup: as %s.tar beside the other tar files, or else into the folder %s.", path.Base(mount), mount)
		}
		if v := t.mounts[mount]; v != nil {
			return v, path.Join(".", strings.TrimPrefix(name, mount)), nil
		}
	}
	return t.mounts[DataDirectory], name, nil
}

func (t *tree) Path(name string) string {
	if name == "" || name == DataDirectory || name == backup.ManifestFile {
		return t.beside.Path(name)
	}
	v, inside, err := t.locate(name)
	if err != nil {
		return t.beside.Path(name)
	}
	return v.Path(inside)
}

func (t *tree) List(ctx context.Context, folder string) ([]string, error) {
	v, inside, err := t.locate(folder)
	if err != nil {
		return nil, err
	}
	return v.List(ctx, inside)
}

func (t *tree) Open(ctx context.Context, name string) (repository.File, error) {
	if name == backup.LabelFile && t.Label != "" {
		return text(t.Label), nil
	}
	// pg_basebackup writes the manifest beside base.tar.
	if name == backup.ManifestFile && t.isTar() {
		if file, err := t.beside.Open(ctx, name); !source.IsMissing(err) {
			return file, err
		}
	}
	v, inside, err := t.locate(name)
	if err != nil {
		return nil, err
	}
	return v.Open(ctx, inside)
}

func (t *tree) TablespaceLocation(oid uint32) string { return t.Locations[source.TablespaceEntry(oid)] }

func (t *tree) Close() (err error) {
	for _, v := range t.mounts {
		err = errors.Join(err, v.Close())
	}
	return err
}

func readFile(ctx context.Context, v volume, name string) ([]byte, error) {
	file, err := v.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	if file.Size() > maxWholeFile {
		return nil, damaged(v.Path(name), sqlstate.Corrupt("it cannot have %d bytes", file.Size()))
	}
	return readSpan(ctx, file, repository.Span{Length: file.Size()})
}

// text is a File in memory.
type text []byte

func (t text) Size() int64 { return int64(len(t)) }

func (t text) Fetch(_ context.Context, _ []repository.Span, put func(offset int64, data []byte) error) error {
	return put(0, t)
}
