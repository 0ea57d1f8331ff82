// Package archive reads a backup in tar format as a tree of files. A plain tar
// file is mapped where it lies. A compressed one can only be read from its start,
// so the members that are asked for are unpacked into a cache, and kept.
//
// No member's name ever becomes a path on disk.
package archive

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/storage/cache"
	"github.com/pgsift/pgsift/internal/storage/compressed"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Options adjusts Open. Only Cache may be left out.
type Options struct {
	Cache cache.Options
	// Notice says where a compressed file is unpacked, when it is first read.
	Notice func(string)
	// Progress follows the reading of a compressed file. Its last call for a task has done equal to total.
	Progress func(task string, done, total int64)
}

const (
	baseName  = "base"
	walFolder = "pg_wal"
	dumpHint  = "A dump from pg_dump needs pg_restore or psql instead."
)

// tarName matches what pg_basebackup writes: the data directory, the WAL, and each tablespace by its OID.
var tarName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(base|pg_wal|[0-9]+)\.tar(?:` + compressed.Suffixes + `)?$`)
})

// tarsIn returns a folder's tar files by what they hold. A plain one is preferred.
func tarsIn(folder string) map[string]string {
	tars := map[string]string{}
	entries, _ := os.ReadDir(folder) // A folder that cannot be listed holds none.
	for _, entry := range entries {
		if fields := tarName().FindStringSubmatch(entry.Name()); fields != nil {
			tars[fields[1]] = cmp.Or(tars[fields[1]], entry.Name())
		}
	}
	return tars
}

// Holds reports whether a path is for this package to open: any file, whatever its name, or a folder that IsBackup.
func Holds(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.Mode().IsRegular() || IsBackup(path))
}

// IsBackup reports whether a folder has base.tar, and is not a data directory itself.
func IsBackup(path string) bool {
	_, err := os.Stat(filepath.Join(path, control.Path))
	return err != nil && tarsIn(path)[baseName] != ""
}

// tree implements source.Files.
type tree struct {
	// Files is the folder that the tar files are in.
	source.Files
	label string
	base  *tarFile
	// root is the data directory's place in base.
	root string
	// mounts has the other tar files, by the folder that each stands for, and nil for a tablespace that is not at hand.
	mounts map[string]*tarFile
	// locations has where the server kept each tablespace, by the same names.
	locations map[string]string
}

// Open returns the files of a path that Holds a backup.
func Open(location string, options Options) (source.Files, error) {
	location = filepath.Clean(location)
	folder, tars := location, tarsIn(location)
	if len(tars) == 0 {
		name := filepath.Base(location)
		if folder = filepath.Dir(location); strings.HasPrefix(name, baseName+".tar") {
			tars = tarsIn(folder)
		}
		tars[baseName] = name
	}
	t := &tree{Files: datadir.WatchedFolder(folder, func(string) bool { return true }), label: location, mounts: map[string]*tarFile{}, locations: map[string]string{}}
	for content, name := range tars {
		switch file := newTarFile(t.Files, name, options); content {
		case baseName:
			t.base = file
		case walFolder:
			t.mounts[walFolder] = file
		default:
			t.mounts[path.Join(source.TablespacesFolder, content)] = file
		}
	}
	if err := t.findCluster(); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// findCluster finds the data directory in the base file, and the tablespaces that lie outside it.
func (t *tree) findCluster() error {
	contents, err := t.base.contents()
	if err != nil {
		return err
	}
	var roots []string
	for name := range contents.members {
		if root, found := strings.CutSuffix("/"+name, "/"+control.Path); found {
			roots = append(roots, strings.TrimPrefix(root, "/"))
		}
	}
	if slices.Contains(roots, "") {
		roots = []string{""}
	}
	if len(roots) != 1 {
		return sqlstate.Errorf(sqlstate.UndefinedFile, "%q holds %d PostgreSQL data directories, not one", t.base.path(), len(roots)).
			WithHint("Give the folder that pg_basebackup wrote, or its base.tar; unpack any tar file that is wrapped around them. %s", dumpHint)
	}
	t.root = roots[0]
	list, err := t.ReadFile(backup.TablespaceMap)
	if err != nil && !source.IsMissing(err) {
		return err
	}
	for _, oid := range contents.folders[path.Join(t.root, source.TablespacesFolder)] {
		if link := contents.members[path.Join(t.root, source.TablespacesFolder, oid)].Link; link != "" {
			t.expect(oid, link)
		}
	}
	for oid, location := range backup.Tablespaces(string(list)) {
		t.expect(oid, location)
	}
	return nil
}

func (t *tree) TablespaceLocation(oid uint32) (string, error) {
	return t.locations[source.TablespaceEntry(oid)], nil
}

// expect notes a tablespace that lies outside the data directory.
func (t *tree) expect(oid, location string) {
	mount := path.Join(source.TablespacesFolder, oid)
	t.locations[mount] = location
	if _, found := t.mounts[mount]; !found {
		t.mounts[mount] = nil
	}
}

// locate returns the tar file that would hold a name, and the member's name there.
func (t *tree) locate(name string) (*tarFile, string, error) {
	for mount := name; mount != "." && mount != "/"; mount = path.Dir(mount) {
		switch file, found := t.mounts[mount]; {
		case found && file == nil:
			// Not UndefinedFile: an absent tablespace must not pass for an absent optional fork.
			return nil, "", sqlstate.Errorf(sqlstate.IOError, "tablespace %s is missing from the backup %q", path.Base(mount), t.label).
				WithHint("Put its file, %s.tar, beside base.tar.", path.Base(mount))
		case found:
			return file, path.Join(".", name[len(mount):]), nil
		}
	}
	return t.base, path.Join(".", t.root, name), nil
}

func (t *tree) Path(name string) string {
	file, inside, err := t.locate(name)
	if name == "" || err != nil {
		return filepath.Join(t.label, name)
	}
	return filepath.Join(file.path(), inside)
}

func (t *tree) find(name string) (*tarFile, member, error) {
	file, inside, err := t.locate(name)
	if err != nil {
		return nil, member{}, err
	}
	contents, err := file.contents()
	if err != nil {
		return nil, member{}, err
	}
	m, found := contents.members[inside]
	if !found || m.Link != "" {
		return nil, member{}, source.FileError(t.Path(name), fs.ErrNotExist)
	}
	return file, m, nil
}

func (t *tree) ReadDir(name string) ([]string, error) {
	file, inside, err := t.locate(name)
	if err != nil {
		return nil, err
	}
	contents, err := file.contents()
	if err != nil {
		return nil, err
	}
	return slices.Clone(contents.folders[inside]), nil
}

func (t *tree) Size(name string) (int64, error) {
	_, m, err := t.find(name)
	return m.Size, err
}

func (t *tree) Open(name string) (source.File, error) {
	file, m, err := t.find(name)
	if err != nil || m.Size == 0 {
		return source.File{}, err
	}
	return file.mapMember(m)
}

func (t *tree) ReadFile(name string) (data []byte, err error) {
	file, err := source.OpenWhole(t, name)
	mapped := file.Bytes
	// pg_basebackup writes the manifest beside base.tar.
	if name == backup.ManifestFile && source.IsMissing(err) && strings.HasPrefix(t.base.name, baseName+".tar") {
		return t.Files.ReadFile(name)
	} else if err != nil {
		return nil, err
	}
	err = source.Guard(t, func() error {
		data = slices.Clone(mapped)
		return nil
	})
	return data, err
}

// CheckUnchanged also fails if what has been checked in a cache was written to since.
func (t *tree) CheckUnchanged() error {
	err := cmp.Or(t.Files.CheckUnchanged(), t.base.checkCache())
	for _, file := range t.mounts {
		if file != nil {
			err = cmp.Or(err, file.checkCache())
		}
	}
	return err
}

func (t *tree) Close() error {
	err := errors.Join(t.Files.Close(), t.base.close())
	for _, file := range t.mounts {
		if file != nil {
			err = errors.Join(err, file.close())
		}
	}
	return err
}
