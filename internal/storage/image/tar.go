package image

import (
	"cmp"
	"errors"
	"path/filepath"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/storage/fetched"
	"github.com/pgsift/pgsift/internal/storage/repository/basebackup"
	"github.com/pgsift/pgsift/internal/storage/source"
)

func (o Options) isTarBackup(path string) bool {
	_, isTar := basebackup.LocalTars(o.Context, path)
	return isTar
}

// watchedTars are the files in some tar files on this host, which must stay as they are.
type watchedTars struct {
	source.Files
	folder source.Files
}

func openTars(path string, layout basebackup.Layout, options Options) (source.Files, error) {
	base := blob.Local.URL(layout.Tars[basebackup.DataDirectory][0].Key)
	folder := datadir.WatchedFolder(filepath.Dir(base), func(string) bool { return true })
	for _, tars := range layout.Tars {
		_, _ = folder.Size(tars[0].Name()) // This starts its watch. Whoever reads it reports why it cannot be.
	}
	place := options.place(blob.Local, path)
	if options.Salvage {
		place.NoteCut, place.Cache = options.cuts.add, nil
	}
	tree, err := basebackup.Open(options.Context, place, layout)
	if sqlstate.Is(err, sqlstate.DataCorrupted) && !options.Salvage {
		err = source.WithSalvageHint(err)
	}
	if err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return watchedTars{fetched.Backup(options.demand, tree, fetched.Options{Temp: TempFolder(path, options)}), folder}, nil
}

func (w watchedTars) CheckUnchanged() error {
	return cmp.Or(w.folder.CheckUnchanged(), w.Files.CheckUnchanged())
}

func (w watchedTars) Close() error { return errors.Join(w.Files.Close(), w.folder.Close()) }
