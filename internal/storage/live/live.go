// Package live takes from a running server's directory what a reader of its WAL needs, in the order of a base backup.
//
// pg_control comes first, and names a checkpoint. The catalogs and the commit log follow, torn as they may be.
// The WAL comes last, so it has every change that they hold, and an image of each page that was written meanwhile.
// The result reads as a cluster that crashed at the end of that WAL.
//
// Tables are not copied, since the WAL has their changed pages. Any other page is copied when it is first
// read, and keeps those bytes. If the server has changed it since, its position in the WAL gives it away.
package live

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/relmap"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/spill"
)

const (
	// controlAttempts is how often pg_control is read, since the server overwrites it in place.
	controlAttempts = 10
)

// statusFolders say what became of transactions.
var statusFolders = []string{"pg_xact", "pg_multixact/offsets", "pg_multixact/members", "pg_twophase"}

// Copy returns the files of a directory that a server is using, which it closes in the end. progress is told of the WAL's bytes.
func Copy(ctx context.Context, directory source.Files, temp *spill.Folder, progress func(task string, done, total int64)) (source.Files, error) {
	s := &snapshot{Files: directory, ctx: ctx, space: temp.NewSparse(), files: map[string]*file{}, folders: map[string][]string{}}
	if err := s.copyAll(progress); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *snapshot) copyAll(progress func(task string, done, total int64)) error {
	cluster, err := s.copyControl()
	if err != nil {
		return err
	}
	// An exclusive backup's label is for its copy.
	s.files[backup.LabelFile] = &file{failure: source.FileError(s.Path(backup.LabelFile), fs.ErrNotExist)}
	folders, err := s.databaseFolders(cluster)
	if err != nil {
		return err
	}
	for _, folder := range folders {
		if err := s.copyCatalogs(folder, cluster); err != nil {
			return err
		}
	}
	for _, folder := range statusFolders {
		if err := s.copyFolder(folder, func(string) bool { return true }); err != nil {
			return err
		}
	}
	return s.copyWAL(cluster, progress)
}

func (s *snapshot) copyControl() (*control.File, error) {
	for attempt := 1; ; attempt++ {
		delete(s.files, control.Path)
		cluster, err := source.ReadControl(s)
		if !sqlstate.Is(err, sqlstate.DataCorrupted) || attempt == controlAttempts {
			return cluster, err
		}
	}
}

func (s *snapshot) databaseFolders(cluster *control.File) ([]string, error) {
	tablespaces, err := s.ReadDir(source.TablespacesFolder)
	if err != nil {
		return nil, err
	}
	parents := []string{"base"}
	for _, name := range tablespaces {
		parents = append(parents, path.Join(source.TablespacesFolder, name, cluster.Release.TablespaceFolder()))
	}
	folders := []string{"global"}
	for _, parent := range parents {
		names, err := s.ReadDir(parent)
		if err != nil && !source.IsMissing(err) {
			return nil, err
		}
		for _, name := range names {
			if _, isDatabase := leadingNumber(name); isDatabase {
				folders = append(folders, path.Join(parent, name))
			}
		}
	}
	return folders, nil
}

func leadingNumber(name string) (uint32, bool) {
	digits, _, _ := strings.Cut(strings.ReplaceAll(name, ".", "_"), "_")
	number, err := strconv.ParseUint(digits, 10, 32)
	return uint32(number), err == nil
}

// copyCatalogs copies the files that initdb made, and those that the folder's relation map names.
func (s *snapshot) copyCatalogs(folder string, cluster *control.File) error {
	stored, _ := s.ReadFile(path.Join(folder, relmap.FileName)) // Only a database's own folder has one.
	mapped, _ := relmap.Decode(stored, cluster.Release)
	isMapped := map[uint32]bool{}
	for _, number := range mapped {
		isMapped[number] = true
	}
	return s.copyFolder(folder, func(name string) bool {
		number, isRelation := leadingNumber(name)
		return isRelation && (number < transam.FirstNormalObjectID || isMapped[number]) && !strings.Contains(name, string(source.FreeSpaceFork))
	})
}

// copyFolder passes over what the server removes meanwhile.
func (s *snapshot) copyFolder(folder string, isWanted func(name string) bool) error {
	names, err := s.ReadDir(folder)
	if source.IsMissing(err) {
		return nil
	} else if err != nil {
		return err
	}
	// So a visibility map comes before its heap, which then has every page that it marks.
	slices.Sort(names)
	for _, name := range slices.Backward(names) {
		if !isWanted(name) {
			continue
		}
		f := s.file(path.Join(folder, name))
		if err := f.copyWhole(); err != nil && !source.IsMissing(err) {
			return err
		}
	}
	return nil
}
