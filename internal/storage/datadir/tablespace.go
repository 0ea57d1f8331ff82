package datadir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// tablespace is a link in pg_tblspc.
type tablespace struct {
	// name is the link's, target is what it says, and location is where the files are read from.
	name, target, location string
	// trusted is set if the user named the location, or it lies inside the data directory.
	trusted bool
	// listed is set if there is no link yet, only a line in tablespace_map.
	listed bool

	once    sync.Once
	problem error
}

// readTablespaces finds the links. A tablespace that is a plain folder needs no entry.
func (d *Directory) readTablespaces(mapping map[string]string) error {
	folder := filepath.Join(d.root, source.TablespacesFolder)
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return source.FileError(folder, err)
	}
	links := map[string]*tablespace{}
	for _, entry := range entries {
		link := filepath.Join(folder, entry.Name())
		if target, err := os.Readlink(link); err == nil {
			links[entry.Name()] = &tablespace{name: entry.Name(), target: filepath.Clean(target), location: link, trusted: isInside(d.root, link)}
		}
	}
	// A backup that was unpacked from tar files has no links until a server makes them from this list.
	if list, err := d.ReadFile(backup.TablespaceMap); err == nil {
		for name, target := range backup.Tablespaces(string(list)) {
			if _, err := os.Lstat(filepath.Join(folder, name)); err != nil {
				links[name] = &tablespace{name: name, target: filepath.Clean(target), location: target, listed: true}
			}
		}
	}
	for old, location := range mapping {
		found := false
		for _, t := range links {
			if t.target == filepath.Clean(old) {
				t.location, t.trusted, found = location, true, true
			}
		}
		if !found {
			return unknownTablespace(old, links)
		}
	}
	d.tablespaces = links
	return nil
}

func unknownTablespace(old string, links map[string]*tablespace) error {
	unknown := sqlstate.Errorf(sqlstate.InvalidParameterValue, "no tablespace of this cluster is at %q", old)
	var targets []string
	for _, t := range links {
		targets = append(targets, t.target)
	}
	slices.Sort(targets)
	if len(targets) == 0 {
		return unknown.WithHint("Its files have no link in %s, so leave out "+optionname.TablespaceMapping+".", source.TablespacesFolder)
	}
	return unknown.WithHint("In "+optionname.TablespaceMapping+" OLD=NEW, OLD is %s.", listFolders(targets))
}

// TablespaceLocation implements source.Files.
func (d *Directory) TablespaceLocation(oid uint32) (string, error) {
	entry := source.TablespaceEntry(oid)
	if t, _ := d.split(entry); t != nil {
		return t.target, nil
	}
	_, err := d.ReadDir(entry)
	return "", err
}

func isInside(root, path string) bool {
	resolve := func(path string) (string, error) {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return "", err
		}
		return filepath.EvalSymlinks(absolute)
	}
	realRoot, rootErr := resolve(root)
	realPath, pathErr := resolve(path)
	relative, err := filepath.Rel(realRoot, realPath)
	return errors.Join(rootErr, pathErr, err) == nil && filepath.IsLocal(relative)
}

// lacksVersionFolder recognises an empty mount point, or a mapping to the wrong level.
func lacksVersionFolder(location string) bool {
	entries, err := os.ReadDir(location)
	return err == nil && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), "PG_") })
}

const mappingHint = "Say where this cluster's own copy of the tablespace is with " + optionname.TablespaceMapping + " %s=NEW"

// check decides, on first use, whether the tablespace is there, and no server is using it.
func (t *tablespace) check() error {
	t.once.Do(func() { t.problem = t.findProblem() })
	return t.problem
}

func (t *tablespace) findProblem() error {
	info, err := os.Stat(t.location)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// Not UndefinedFile: an absent tablespace must not pass for an absent optional fork.
		return sqlstate.Errorf(sqlstate.IOError, "tablespace %s is missing: %q leads nowhere", t.name, t.location).
			WithHint(mappingHint+".", t.target)
	case err != nil:
		return source.FileError(t.location, err)
	case lacksVersionFolder(t.location):
		return sqlstate.Errorf(sqlstate.IOError, "tablespace %s is missing: %q has no folder whose name starts with PG_", t.name, t.location).
			WithHint(mappingHint+", or mount its disk.", t.target)
	}
	servers, _ := findServers()
	for _, s := range servers {
		if live, err := os.Stat(filepath.Join(s.directory, source.TablespacesFolder, t.name)); err == nil && os.SameFile(info, live) {
			return sqlstate.Errorf(sqlstate.ObjectInUse, "the link of tablespace %s leads to the files of a live cluster (PID %d)", t.name, s.pid).
				WithHint(mappingHint+".", t.target)
		}
	}
	return nil
}

// admit fails for a file that may be another copy's, since it or its folder was written
// after this cluster's last write. status is nil if the file is missing.
func (t *tablespace) admit(inside string, status *unix.Stat_t, evidence func() lastWrite) error {
	if err := t.check(); err != nil || t.trusted {
		return err
	}
	last := evidence()
	if last.unbounded || last.manifested && !t.listed {
		return nil
	}
	written := modified(filepath.Join(t.location, filepath.Dir(inside)))
	if status != nil && time.Unix(status.Mtim.Unix()).After(written) {
		written = time.Unix(status.Mtim.Unix())
	}
	if !written.After(last.at) {
		return nil
	}
	return sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "the link of tablespace %s leads to %q, which may hold another copy's files", t.name, t.target).
		WithDetail("They were written at %s, and this cluster is known only up to %s. A copy's links still lead to the original.",
			written.Format(time.RFC3339), last.at.Format(time.RFC3339)).
		WithHint(mappingHint+", or confirm this place by giving it as NEW.", t.target)
}
