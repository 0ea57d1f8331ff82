package image

import (
	"errors"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/storage/archive"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/storage/overlay"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// cluster is a copy's files, which its methods hand over or close.
type cluster struct {
	path    string
	files   source.Files
	control *control.File
	// archive, unless it is nil, opens the WAL that a repository keeps beside the copy, from a segment on. It gives nil if there is none.
	archive func(from string) (source.Files, error)
}

func newCluster(path string, files source.Files) (*cluster, error) {
	stored, err := source.ReadControl(files)
	if err != nil {
		return nil, errors.Join(source.Vital(err), files.Close())
	}
	return &cluster{path: path, files: files, control: stored}, nil
}

// locate returns either a local copy that is read where it lies, or a repository.
func locate(path string, options Options) (*cluster, *Repository, error) {
	isLocal := path != "" && !blob.IsURL(path)
	isChosen := options.Stanza != "" || options.Backup != "" || options.RepositoryConfig != ""
	if isLocal && !isChosen && (archive.Holds(path) || datadir.Holds(path)) {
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
		return nil, nil, sqlstate.From(notRecognised(path)).WithDetail("--stanza, --backup and --repo-config choose within a repository.")
	}
	// Its error says what the path is instead.
	c, err := openLocal(path, options)
	return c, nil, err
}

func mappingDoesNotApply(kind, place string) error {
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, "--tablespace-mapping does not apply to %s", kind).
		WithHint("Leave it out: each tablespace is read from %s.", place)
}

func openLocal(path string, options Options) (*cluster, error) {
	var files source.Files
	var err error
	switch {
	case !archive.Holds(path):
		files, err = datadir.OpenFiles(path, datadir.Options{TablespaceMapping: options.TablespaceMapping, IsBackup: archive.IsBackup, Warn: options.Warn})
	case len(options.TablespaceMapping) > 0:
		return nil, mappingDoesNotApply("a backup in tar format", "its own tar file, beside base.tar")
	default:
		files, err = archive.Open(path, archive.Options{Cache: options.cache(path), Notice: options.Notice, Progress: options.Progress})
	}
	if err != nil {
		return nil, source.Vital(err)
	}
	return newCluster(path, files)
}

func (c *cluster) isIncremental() bool {
	text, _ := c.files.ReadFile(backup.LabelFile) // The replay reports a label that cannot be read.
	label, _ := backup.DecodeLabel(string(text))
	return label.Incremental
}

func (c *cluster) openLog(options Options) (start *overlay.Start, log *wal.Log, err error) {
	var archives []source.Files
	defer func() {
		if err != nil {
			for _, opened := range append(archives, c.files) {
				err = errors.Join(err, opened.Close())
			}
		}
	}()
	if start, err = overlay.ReadStart(c.files, c.control); err != nil {
		return nil, nil, source.Vital(err)
	}
	if c.archive != nil {
		kept, err := c.archive(start.FirstSegment())
		if err != nil {
			return nil, nil, err
		}
		if kept != nil {
			archives = append(archives, kept)
		}
	}
	for _, location := range options.Archives {
		given, err := options.openArchive(location, start.FirstSegment(), c.path)
		if err != nil {
			return nil, nil, err
		}
		archives = append(archives, given)
	}
	if log, err = wal.Open(c.files, c.control, archives); err != nil {
		return nil, nil, err
	}
	log, err = start.Follow(log.Towards(options.Timeline), options.Warn)
	return start, log, err
}

// openWholeLog is openLog for a reader of all the WAL.
func (c *cluster) openWholeLog(options Options) (*wal.Log, error) {
	_, log, err := c.openLog(options)
	if err != nil {
		return nil, err
	}
	if err := log.CheckArchives(); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	return log, nil
}
