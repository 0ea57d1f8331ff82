package basebackup

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/compressed"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
)

const (
	// A manifest has its system identifier, and its ranges of WAL, within manifestEdge bytes of its two ends.
	manifestEdge = 2048
	// maxLabel is several times what a server writes.
	maxLabel   = 8192
	unfinished = "it is unfinished"
)

// tarName matches what pg_basebackup writes: the data directory, the WAL, and each tablespace by its OID.
var tarName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(base|pg_wal|[0-9]+)\.tar(?:` + compressed.Suffixes + `)?$`)
})

// TarsIn returns, by their mounts, the tar files that pg_basebackup wrote to a folder, or nil if it has no base.tar.
func TarsIn(entries []blob.Object) map[string][]blob.Object {
	tars := map[string][]blob.Object{}
	for _, entry := range entries {
		fields := tarName().FindStringSubmatch(entry.Name())
		if fields == nil || entry.IsFolder {
			continue
		}
		mount := fields[1]
		if mount == "base" {
			mount = DataDirectory
		} else if mount != walFolderName {
			mount = path.Join(source.TablespacesFolder, mount)
		}
		// A plain one sorts first, and is preferred.
		if tars[mount] == nil {
			tars[mount] = []blob.Object{entry}
		}
	}
	if tars[DataDirectory] == nil {
		return nil
	}
	return tars
}

// entry is a backup in a folder of its own.
type entry struct {
	repository.Backup
	layout Layout
	// label is zero if it has none.
	label backup.Label
}

func find(entries []blob.Object, name string) (blob.Object, bool) {
	for _, entry := range entries {
		if entry.Name() == name {
			return entry, true
		}
	}
	return blob.Object{}, false
}

// survey describes the backup or data directory that a place is, from a few small reads. It returns nil if it is neither.
func survey(ctx context.Context, place repository.Place) (*entry, error) {
	e := &entry{Backup: repository.Backup{Label: path.Base(place.Store.URL(place.Key)), Kind: repository.Full}, layout: Layout{Key: place.Key}}
	// Either will do, so that a cluster that lost the other is told which file is missing.
	isPlain := place.Has("base") && (place.Has("global") || place.Has(versionFile)) || place.Has(backup.LabelFile) && TarsIn(place.Entries) == nil
	if !isPlain {
		e.layout.Tars = TarsIn(place.Entries)
		if e.layout.Tars == nil {
			return nil, nil
		}
	}
	for _, tars := range e.layout.Tars {
		e.StoredSize += tars[0].Size
	}
	if place.Has(backup.ManifestFile + ".tmp") {
		e.Unusable, e.MayBeSound = unfinished, true
		return e, nil
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return e.readLabel(ctx, place) })
	manifest, hasManifest := find(place.Entries, backup.ManifestFile)
	edge := min(manifest.Size, manifestEdge)
	var head, tail []byte
	if hasManifest && edge > 0 {
		group.Go(func() (err error) {
			head, err = blob.ReadAll(ctx, place.Store, manifest, 0, edge)
			return err
		})
		group.Go(func() (err error) {
			tail, err = blob.ReadAll(ctx, place.Store, manifest, manifest.Size-edge, edge)
			return err
		})
	}
	if isPlain {
		group.Go(func() error { return e.readSystemID(ctx, place) })
	}
	if err := group.Wait(); err != nil {
		return nil, repository.Lost(err)
	}
	// A cluster keeps the manifest that it was restored from, which ends before any later backup starts.
	if stop := walrecord.LSN(backup.ManifestEnd(string(tail))); e.Start != 0 && stop > e.Start {
		e.Stop = stop
		e.SystemID = cmp.Or(e.SystemID, backup.ManifestSystemID(string(head)))
	}
	return e, nil
}

// readSystemID takes the first field of pg_control. Without that file, which is copied last, opening the backup fails.
func (e *entry) readSystemID(ctx context.Context, place repository.Place) error {
	data, err := blob.ReadAll(ctx, place.Store, blob.Object{Key: path.Join(place.Key, control.Path)}, 0, int64(binary.Size(e.SystemID)))
	if blob.IsMissing(err) {
		return nil
	} else if err != nil {
		return err
	}
	e.SystemID = binary.LittleEndian.Uint64(data)
	return nil
}

func (e *entry) readLabel(ctx context.Context, place repository.Place) error {
	data, err := e.labelText(ctx, place)
	if source.IsMissing(err) {
		return nil
	} else if err == nil {
		e.label, err = backup.DecodeLabel(string(data))
	}
	if sqlstate.Is(err, sqlstate.DataCorrupted) {
		e.Unusable = "its backup_label cannot be read: " + err.Error()
		return nil
	}
	e.Start, e.Timeline, e.Began = walrecord.LSN(e.label.Start), e.label.Timeline, parseBegan(e.label.Began)
	if e.label.Incremental {
		e.Kind = repository.Incremental
	}
	return err
}

// labelText reads only the start of a base.tar, whose first member it is.
func (e *entry) labelText(ctx context.Context, place repository.Place) (data []byte, err error) {
	if e.layout.Tars == nil {
		object, found := find(place.Entries, backup.LabelFile)
		if !found {
			return nil, source.FileError(backup.LabelFile, fs.ErrNotExist)
		}
		return blob.ReadAll(ctx, place.Store, object, 0, min(object.Size, maxLabel))
	}
	// So little is not worth an entry for each backup in a folder.
	place.Cache, place.Progress = nil, nil
	base := openTars(place, e.layout.Tars[DataDirectory]...)
	defer func() { err = errors.Join(err, base.Close()) }()
	file, err := base.OpenIn(ctx, 0, backup.LabelFile)
	if err != nil {
		return nil, err
	}
	return file.ReadAll(ctx, 0, min(file.Size(), maxLabel))
}

// parseBegan gives no time for a zone's abbreviation that is not this host's, since it may mean several.
func parseBegan(text string) time.Time {
	for _, zone := range []string{"-0700", "-07"} {
		if began, err := time.Parse(time.DateTime+" "+zone, text); err == nil {
			return began
		}
	}
	began, _ := time.Parse(time.DateTime+" MST", text)
	if began.Location() == time.Local || began.Location() == time.UTC || strings.HasSuffix(text, " GMT") {
		return began
	}
	return time.Time{}
}
