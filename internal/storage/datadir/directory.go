package datadir

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/storage/mapped"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// controlSize covers all of pg_control that a server writes.
const controlSize = 512

// Directory implements source.Files. It opens and maps files for reading only.
type Directory struct {
	root        string
	tablespaces map[string]*tablespace
	// lastWrite is when the cluster last wrote to its tablespaces.
	lastWrite func() lastWrite

	// control is pg_control, mapped. A server rewrites that before it changes anything else.
	control, controlAtOpen []byte
	// watch is nil if the files may change. Otherwise it has those that isWatched accepts.
	watch     *watch
	isWatched func(name string) bool

	mu       sync.Mutex
	mappings []*mapped.File
}

// Folder returns the files under any folder, with none of the checks that a data directory gets.
func Folder(path string) *Directory {
	return &Directory{root: filepath.Clean(path)}
}

// WatchedFolder is Folder for files that must stay as they are now, if isWatched accepts their names.
func WatchedFolder(path string, isWatched func(name string) bool) *Directory {
	d := Folder(path)
	d.watch, d.isWatched = newWatch(d.root), isWatched
	return d
}

// split returns the tablespace link that a name lies behind, if any, and the rest of the name.
func (d *Directory) split(name string) (t *tablespace, rest string) {
	inside, found := strings.CutPrefix(name, source.TablespacesFolder+"/")
	if !found {
		return nil, ""
	}
	link, rest, _ := strings.Cut(inside, "/")
	return d.tablespaces[link], rest
}

// Path implements source.Files.
func (d *Directory) Path(name string) string {
	if t, rest := d.split(name); t != nil {
		return filepath.Join(t.location, rest)
	}
	return filepath.Join(d.root, name)
}

var errNotRegular = errors.New("it is not a regular file")

// admit decides whether a name's file may be used, given the outcome of examining it.
func (d *Directory) admit(name string, status *unix.Stat_t, failure error) error {
	if failure != nil {
		status = nil
	}
	if d.watch != nil && d.isWatched(name) {
		if err := d.watch.admit(name, d.Path, status); err != nil {
			return err
		}
	}
	if t, rest := d.split(name); t != nil {
		if err := t.admit(rest, status, d.lastWrite); err != nil {
			return err
		}
	}
	if failure != nil {
		return source.FileError(d.Path(name), failure)
	}
	// A pipe or a device might never end.
	if status.Mode&unix.S_IFMT != unix.S_IFREG {
		return source.FileError(d.Path(name), errNotRegular)
	}
	return nil
}

// withFile opens a file for the length of a call.
func (d *Directory) withFile(name string, use func(*os.File, *unix.Stat_t) error) error {
	var status unix.Stat_t
	// Opening a pipe would wait.
	file, err := os.OpenFile(d.Path(name), os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err == nil {
		defer file.Close() //nolint:errcheck // Nothing was written.
		err = unix.Fstat(int(file.Fd()), &status)
	}
	if err := d.admit(name, &status, err); err != nil {
		return err
	}
	if err := use(file, &status); err != nil {
		return source.FileError(d.Path(name), err)
	}
	return nil
}

// ReadFile implements source.Files.
func (d *Directory) ReadFile(name string) (data []byte, err error) {
	err = d.withFile(name, func(file *os.File, status *unix.Stat_t) error {
		data = make([]byte, status.Size)
		_, err := io.ReadFull(file, data)
		return err
	})
	return data, err
}

// ReadDir implements source.Files.
func (d *Directory) ReadDir(name string) ([]string, error) {
	if t, _ := d.split(name); t != nil {
		if err := t.check(); err != nil {
			return nil, err
		}
	}
	entries, err := os.ReadDir(d.Path(name))
	if err != nil {
		return nil, source.FileError(d.Path(name), err)
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, nil
}

// Size implements source.Files.
func (d *Directory) Size(name string) (int64, error) {
	var status unix.Stat_t
	var failure error = unix.EINTR
	for errors.Is(failure, unix.EINTR) {
		failure = unix.Stat(d.Path(name), &status)
	}
	if err := d.admit(name, &status, failure); err != nil {
		return 0, err
	}
	return status.Size, nil
}

func (d *Directory) watchControl() error {
	file, err := d.Open(control.Path)
	if source.IsMissing(err) {
		return d.explainMissingControl(err)
	} else if err != nil {
		return err
	}
	d.control = file.Bytes[:min(len(file.Bytes), controlSize)]
	return source.Guard(func() error {
		d.controlAtOpen = bytes.Clone(d.control)
		return nil
	})
}

func (d *Directory) explainMissingControl(missing error) error {
	const renamed = control.Path + ".old"
	if _, err := os.Stat(d.Path(renamed)); errors.Is(err, fs.ErrNotExist) {
		return missing
	}
	return sqlstate.From(missing).
		WithDetail("It has %s: pg_upgrade renames that when the new cluster takes over the old one's files.", renamed).
		WithHint("Give " + optionname.Source + " the new cluster. If that has never been started, a copy of this directory can be read once its pg_control.old is renamed pg_control.")
}

// CheckUnchanged implements source.Files.
func (d *Directory) CheckUnchanged() error {
	if err := source.Guard(d.compareControl); err != nil || d.watch == nil {
		return err
	}
	return d.watch.check()
}

func (d *Directory) compareControl() error {
	if bytes.Equal(d.control, d.controlAtOpen) {
		return nil
	}
	return sqlstate.Errorf(sqlstate.ObjectInUse, "pg_control in %q has changed: a server has been running on this directory", d.root).
		WithDetail("Any rows that this statement has printed may be wrong.").
		WithHint(source.SnapshotHint)
}
