package image

import (
	"errors"
	"path/filepath"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/storage/archive"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/storage/overlay"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

func openFiles(path string, options Options) (files source.Files, cluster *control.File, err error) {
	if archive.Holds(path) {
		if len(options.TablespaceMapping) > 0 {
			return nil, nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "--tablespace-mapping does not apply to a backup in tar format").
				WithHint("Leave it out: each tablespace is read from its own tar file, beside base.tar.")
		}
		files, err = archive.Open(path, archive.Options{
			CacheDir: options.CacheDir,
			Veto:     func(dir string) error { return checkOutside(dir, "cache", "--cache-dir", path, options.Archives) },
			Notice:   options.Notice,
			Progress: options.Progress,
		})
	} else {
		files, err = datadir.OpenFiles(path, datadir.Options{TablespaceMapping: options.TablespaceMapping, IsBackup: archive.IsBackup, Warn: options.Warn})
	}
	if err != nil {
		return nil, nil, source.Vital(err)
	}
	if cluster, err = source.ReadControl(files); err != nil {
		return nil, nil, errors.Join(source.Vital(err), files.Close())
	}
	return files, cluster, nil
}

// openLog hands files over to the log or, if it fails, closes them.
func openLog(files source.Files, cluster *control.File, options Options) (start *overlay.Start, log *wal.Log, err error) {
	var archives []source.Files
	defer func() {
		if err != nil {
			for _, opened := range append(archives, files) {
				err = errors.Join(err, opened.Close())
			}
		}
	}()
	if start, err = overlay.ReadStart(files, cluster); err != nil {
		return nil, nil, source.Vital(err)
	}
	for _, folder := range options.Archives {
		absolute, err := filepath.Abs(folder)
		if err != nil {
			return nil, nil, source.FileError(folder, err)
		}
		archives = append(archives, datadir.Folder(absolute))
	}
	if log, err = wal.Open(files, cluster, archives); err != nil {
		return nil, nil, err
	}
	log, err = start.Follow(log, options.Warn)
	return start, log, err
}
