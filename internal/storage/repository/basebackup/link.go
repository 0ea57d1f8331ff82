package basebackup

import (
	"context"
	"path"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/storage/manifest"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// link is one backup of a chain.
type link struct {
	*tree
	labelText string
	label     backup.Label
	cluster   *control.File
	// manifest is nil if it has none.
	manifest *backup.Manifest
}

// identify reads the files that say what the backup is.
func (l *link) identify(ctx context.Context) error {
	var label, major, cluster, listed []byte
	group, reading := errgroup.WithContext(ctx)
	for name, into := range map[string]*[]byte{backup.LabelFile: &label, versionFile: &major, control.Path: &cluster, backup.ManifestFile: &listed} {
		group.Go(func() (err error) {
			*into, err = readFile(reading, l, name)
			if name == backup.ManifestFile && source.IsMissing(err) {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	release, err := control.NamedRelease(major, func() []byte { return cluster })
	if err != nil {
		return damaged(l.Path(versionFile), err)
	}
	l.cluster, err = control.Decode(cluster, release)
	if err != nil {
		return damaged(l.Path(control.Path), err)
	}
	l.labelText = string(label)
	l.label, err = backup.DecodeLabel(l.labelText)
	if err != nil || listed == nil {
		return damaged(l.Path(backup.LabelFile), err)
	}
	l.manifest, err = backup.DecodeManifest(listed)
	if err == nil && l.manifest.Start != l.label.Start {
		err = sqlstate.Corrupt("it is not of the same backup as %s", backup.LabelFile)
	}
	if err != nil {
		return damaged(l.Path(backup.ManifestFile), err)
	}
	file, err := l.hold(backup.LabelFile, text(label))
	if err != nil {
		return err
	}
	_, err = readSpan(ctx, file, repository.Span{Length: file.Size()})
	return err
}

// storedName returns a file's own name if it is whole here, and otherwise that of its increment.
func (l *link) storedName(ctx context.Context, name string) (string, error) {
	increment := path.Join(path.Dir(name), backup.IncrementPrefix+path.Base(name))
	for _, stored := range []string{name, increment} {
		if l.isInManifest(stored) {
			return stored, nil
		}
	}
	_, missing := l.Open(ctx, name)
	if !source.IsMissing(missing) {
		return name, missing
	}
	if _, err := l.Open(ctx, increment); !source.IsMissing(err) {
		return increment, err
	}
	return "", missing
}

func (l *link) isInManifest(stored string) bool {
	if l.manifest == nil {
		return false
	}
	entry, err := l.manifest.Entry(stored)
	return entry != nil || err != nil
}

// hold makes a file fail if it is not as the manifest has it.
func (l *link) hold(stored string, file repository.File) (repository.File, error) {
	if l.manifest == nil {
		return file, nil
	}
	entry, err := l.manifest.Entry(stored)
	switch {
	case err != nil:
		return nil, damaged(l.Path(backup.ManifestFile), err)
	case entry == nil:
		return nil, damaged(l.Path(stored), sqlstate.Corrupt("it is not in the backup's manifest"))
	case entry.Size != file.Size():
		return nil, damaged(l.Path(stored), sqlstate.Corrupt("it has %d bytes, but %d in the backup's manifest", file.Size(), entry.Size))
	case entry.NewHash == nil:
		return file, nil
	}
	return &checked{File: file, path: l.Path(stored), entry: entry, pageChecksums: l.cluster.Checksums}, nil
}

// edition opens what storedName found.
func (l *link) edition(ctx context.Context, stored string, isIncrement bool) (edition, error) {
	file, err := l.Open(ctx, stored)
	if source.IsMissing(err) {
		return edition{}, sqlstate.Corrupt("file %q is missing, but is in the backup's manifest", l.Path(stored)).WithHint(source.RestoreHint)
	} else if err != nil {
		return edition{}, err
	}
	held, err := l.hold(stored, file)
	if err != nil || !isIncrement {
		return edition{File: held}, err
	}
	// A header can pass for a page of zeros, which would have a large file read whole.
	if file.Size() <= manifest.SmallFile {
		file = held
	}
	head, err := readSpan(ctx, file, repository.Span{Length: backup.IncrementHeadBytes(file.Size())})
	if err != nil {
		return edition{}, err
	}
	increment, err := backup.DecodeIncrement(head, file.Size())
	return edition{held, &increment}, damaged(l.Path(stored), err)
}
