package datadir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// tablespace is a link in pg_tblspc.
type tablespace struct {
	// target is what the link says, and location is where the files are read from.
	target, location string
	// trusted is set if the user named the location, or it lies inside the data directory.
	trusted bool

	once    sync.Once
	problem error
}

// readTablespaces returns the links by their names. A tablespace that is a
// plain folder needs no entry.
func readTablespaces(root string, mapping map[string]string) (map[string]*tablespace, error) {
	folder := filepath.Join(root, source.TablespacesFolder)
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, source.FileError(folder, err)
	}
	links := map[string]*tablespace{}
	for _, entry := range entries {
		link := filepath.Join(folder, entry.Name())
		if target, err := os.Readlink(link); err == nil {
			links[entry.Name()] = &tablespace{target: filepath.Clean(target), location: link, trusted: isInside(root, link)}
		}
	}
	// A backup that was unpacked from tar files has no links until a server makes them from this list.
	if list, err := readFile(filepath.Join(root, backup.TablespaceMap)); err == nil {
		for name, target := range backup.Tablespaces(string(list)) {
			if _, err := os.Lstat(filepath.Join(folder, name)); err != nil {
				links[name] = &tablespace{target: filepath.Clean(target), location: target}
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
			return nil, unknownTablespace(old, links)
		}
	}
	return links, nil
}

func unknownTablespace(old string, links map[string]*tablespace) error {
	unknown := sqlstate.Errorf(sqlstate.InvalidParameterValue, "no tablespace of this cluster is at %q", old)
	var targets []string
	for _, t := range links {
		targets = append(targets, t.target)
	}
	if slices.Sort(targets); len(targets) == 0 {
		return unknown.WithHint("Its files have no link in %s, so leave out --tablespace-mapping.", source.TablespacesFolder)
	}
	return unknown.WithHint("In --tablespace-mapping OLD=NEW, OLD is %s.", listFolders(targets))
}

func (d *directory) TablespaceLocation(oid uint32) (string, error) {
	entry := source.TablespaceEntry(oid)
	if t, _, _ := d.split(entry); t != nil {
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

// check decides, on first use, whether the tablespace may be read. A copied
// directory's link still leads to the original's files.
func (t *tablespace) check(name string, warn func(*sqlstate.Error)) error {
	t.once.Do(func() {
		const hint = "Say where this cluster's own copy of the tablespace is with --tablespace-mapping %s=NEW"
		info, err := os.Stat(t.location)
		if errors.Is(err, fs.ErrNotExist) {
			// Not UndefinedFile: an absent tablespace must not pass for an absent optional fork.
			t.problem = sqlstate.Errorf(sqlstate.IOError, "tablespace %s is missing: %q leads nowhere", name, t.location).
				WithHint(hint+".", t.target)
			return
		} else if err != nil {
			t.problem = source.FileError(t.location, err)
			return
		}
		if lacksVersionFolder(t.location) {
			t.problem = sqlstate.Errorf(sqlstate.IOError, "tablespace %s is missing: %q has no folder whose name starts with PG_", name, t.location).
				WithHint(hint+", or mount its disk.", t.target)
			return
		}
		servers, _ := findServers()
		for _, s := range servers {
			if live, err := os.Stat(filepath.Join(s.directory, source.TablespacesFolder, name)); err == nil && os.SameFile(info, live) {
				t.problem = sqlstate.Errorf(sqlstate.ObjectInUse,
					"the link of tablespace %s leads to the files of a live cluster (PID %d)", name, s.pid).WithHint(hint+".", t.target)
				return
			}
		}
		if !t.trusted {
			warn(sqlstate.Errorf(sqlstate.Warning,
				"the link of tablespace %s leaves the data directory for %q, which may hold a live cluster's files", name, t.target).
				WithHint(hint+", or confirm this place by giving it as NEW.", t.target))
		}
	})
	return t.problem
}
