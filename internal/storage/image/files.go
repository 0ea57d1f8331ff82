package image

import (
	"errors"
	"fmt"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/storage/live"
	"github.com/pgsift/pgsift/internal/storage/repository/basebackup"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// locate returns either a local copy that is read where it lies, or a repository.
func locate(path string, options Options) (*cluster, *Repository, error) {
	isLocal := path != "" && !blob.IsURL(path)
	isChosen := options.Stanza != "" || options.Backup != "" || options.RepositoryConfig != ""
	if isLocal && !isChosen && (datadir.Holds(path) || datadir.HoldsRemains(path) || options.isTarBackup(path)) {
		c, err := openLocal(path, options)
		if err != nil || !c.isIncremental() {
			return c, nil, err
		}
		if err := c.files.Close(); err != nil {
			return nil, nil, err
		}
	}
	r, err := findRepository(path, options)
	switch {
	case err == nil && len(options.TablespaceMapping) > 0:
		return nil, nil, errors.Join(mappingDoesNotApply("a repository", "the backup's own copy"), r.store.Close())
	case !errors.Is(err, errNoRepository):
		return nil, r, err
	case isChosen:
		return nil, nil, sqlstate.From(notRecognised(path)).WithDetail(optionname.Stanza + ", " + optionname.Backup + " and " + optionname.RepoConfig + " choose within a repository.")
	}
	// Its error says what the path is instead.
	c, err := openLocal(path, options)
	return c, nil, err
}

func mappingDoesNotApply(kind, place string) error {
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, "a mapping of tablespaces does not apply to %s", kind).
		WithHint("Leave it out: each tablespace is read from %s.", place)
}

func openLocal(path string, options Options) (*cluster, error) {
	var files source.Files
	var err error
	layout, isTar := basebackup.LocalTars(options.Context, path)
	switch {
	case !isTar:
		files, err = openDirectory(path, options)
	case len(options.TablespaceMapping) > 0:
		return nil, mappingDoesNotApply("a backup in tar format", "its own tar file, beside base.tar")
	default:
		files, err = openTars(path, layout, options)
	}
	if err != nil {
		return nil, err
	}
	return newCluster(path, files, options)
}

func openDirectory(path string, options Options) (source.Files, error) {
	if !options.Live || !datadir.MayBeRunning(path) {
		return datadir.OpenFiles(path, datadir.Options{TablespaceMapping: options.TablespaceMapping, IsBackup: options.isTarBackup, Salvage: options.Salvage, Warn: options.Warn})
	}
	if len(options.TablespaceMapping) > 0 {
		return nil, mappingDoesNotApply("a running server's directory", "where the server keeps it")
	}
	options.Notice(fmt.Sprintf("a server is using %q: copying its WAL and catalogs aside", path))
	return live.Copy(options.Context, datadir.Folder(path), TempFolder(path, options), options.Progress)
}

func (c *cluster) isIncremental() bool {
	text, _ := c.files.ReadFile(backup.LabelFile) // The replay reports a label that cannot be read.
	label, _ := backup.DecodeLabel(string(text))
	return label.Incremental
}
