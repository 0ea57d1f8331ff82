package pgbackrest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

// stanza is a repository.Repository, as it was when it was opened.
type stanza struct {
	store    blob.Store
	tempFile func() (*os.File, error)
	// folder is backup/STANZA, and archiveFolder archive/STANZA.
	folder, archiveFolder string

	catalog
	// present has the labels that have a folder.
	present map[string]bool

	// The backups can be listed even if archive.info cannot be read.
	archives    archives
	archivesErr error
}

// catalog is backup.info.
type catalog struct {
	current map[string]backupEntry
	// clusters is by db-id, which rises with each upgrade.
	clusters map[int]cluster
	cipher   cipherSection
}

type cluster struct {
	SystemID uint64 `json:"db-system-id"`
	Version  string `json:"db-version"`
}

// walRange is in a backup's manifest, and in backup.info unless an old release wrote the entry. An offline backup has none.
type walRange struct {
	FirstSegment string `json:"backup-archive-start"`
	Start        string `json:"backup-lsn-start"`
	Stop         string `json:"backup-lsn-stop"`
}

type backupEntry struct {
	walRange
	Kind       repository.Kind `json:"backup-type"`
	Prior      string          `json:"backup-prior"`
	References []string        `json:"backup-reference"`
	Began      int64           `json:"backup-timestamp-start"`
	Ended      int64           `json:"backup-timestamp-stop"`
	Size       int64           `json:"backup-info-size"`
	StoredSize int64           `json:"backup-info-repo-size-delta"`
	Cluster    int             `json:"db-id"`
}

func decodeCatalog(parsed info) (c catalog, err error) {
	err = cmp.Or(
		decodeSection(parsed, "backup:current", &c.current),
		decodeSection(parsed, "db:history", &c.clusters),
		decodeSection(parsed, "cipher", &c.cipher))
	return c, err
}

// openStanza takes one round trip. Its error IsMissing if the folder has no backup.info.
func openStanza(ctx context.Context, place repository.Place, folder string) (*stanza, error) {
	s := &stanza{
		store: place.Store, tempFile: place.TempFile, present: map[string]bool{},
		folder: folder, archiveFolder: path.Join(parent(parent(folder)), archiveFolder, path.Base(folder)),
	}
	open := withUsersPassphrase(s.store.URL(folder), place.Variable)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		s.catalog, err = readInfo(ctx, s.store, blob.Object{Key: path.Join(folder, backupInfo)}, open, decodeCatalog)
		return err
	})
	group.Go(func() error {
		s.archives, s.archivesErr = readInfo(ctx, s.store, blob.Object{Key: path.Join(s.archiveFolder, archiveInfo)}, open, decodeArchives)
		return nil
	})
	group.Go(func() error {
		entries, err := blob.ListAll(ctx, s.store, folder)
		for _, entry := range entries {
			if isLabel(entry.Name()) {
				s.present[entry.Name()] = true
			}
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return s, nil
}

// Describe implements repository.Repository.
func (s *stanza) Describe() string { return fmt.Sprintf("pgBackRest stanza %q", path.Base(s.folder)) }

// newest returns the label that pgBackRest calls the latest: the last in order.
func (s *stanza) newest() string {
	label := ""
	for other := range s.current {
		label = max(label, other)
	}
	return label
}

// unusable says why a label cannot be read, or is "".
func (s *stanza) unusable(label string) string {
	entry, finished := s.current[label]
	switch {
	case !finished && s.present[label]:
		return "it is unfinished, or is being expired"
	case !finished:
		return "it does not exist, or has expired"
	case !s.present[label]:
		return "its folder is missing"
	}
	for _, reference := range entry.References {
		if !s.present[reference] {
			return fmt.Sprintf("it needs backup %s, whose folder is missing", reference)
		}
	}
	return ""
}

// Backups implements repository.Repository.
func (s *stanza) Backups(ctx context.Context) ([]repository.Backup, error) {
	labels := slices.AppendSeq(slices.Collect(maps.Keys(s.current)), maps.Keys(s.present))
	slices.Sort(labels)
	labels = slices.Compact(labels)
	backups := make([]repository.Backup, len(labels))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for i, label := range labels {
		group.Go(func() (err error) {
			backups[i], err = s.backup(ctx, label)
			return err
		})
	}
	return backups, group.Wait()
}

func (s *stanza) backup(ctx context.Context, label string) (repository.Backup, error) {
	entry, finished := s.current[label]
	if !finished {
		return repository.Backup{Label: label, Kind: kindOf(label), Unusable: s.unusable(label), MayBeSound: true}, nil
	}
	backup := repository.Backup{
		Label: label, Kind: entry.Kind, Parent: entry.Prior, SystemID: s.clusters[entry.Cluster].SystemID,
		Began: time.Unix(entry.Began, 0), Ended: time.Unix(entry.Ended, 0),
		Size: entry.Size, StoredSize: entry.StoredSize, Unusable: s.unusable(label),
	}
	var err error
	switch {
	case entry.Start != "":
		err = entry.describe(&backup)
	case backup.Unusable == "":
		err = s.describeFromFiles(ctx, &backup)
	}
	// One backup that cannot be understood does not stand in the way of the others.
	if sqlstate.Is(err, sqlstate.DataCorrupted) || sqlstate.Is(err, sqlstate.FeatureNotSupported) {
		backup.Unusable, err = err.Error(), nil
	}
	return backup, err
}

func kindOf(label string) repository.Kind {
	switch {
	case strings.HasSuffix(label, "D"):
		return repository.Differential
	case strings.HasSuffix(label, "I"):
		return repository.Incremental
	}
	return repository.Full
}

// describe sets where a backup lies in the WAL.
func (r walRange) describe(backup *repository.Backup) error {
	timeline, ok := timelineOf(r.FirstSegment)
	start, startErr := walrecord.ParseLSN(r.Start)
	stop, stopErr := walrecord.ParseLSN(r.Stop)
	if !ok || startErr != nil || stopErr != nil {
		return sqlstate.Corrupt("its place in the WAL cannot be decoded")
	}
	backup.Timeline, backup.Start, backup.Stop = timeline, start, stop
	return nil
}

func timelineOf(segment string) (uint32, bool) {
	if len(segment) != segmentNameLength {
		return 0, false
	}
	timeline, err := strconv.ParseUint(segment[:timelineLength], 16, 32)
	return uint32(timeline), err == nil
}

// describeFromFiles sets where a backup lies in the WAL when backup.info does not say.
func (s *stanza) describeFromFiles(ctx context.Context, backup *repository.Backup) error {
	files, err := s.openTree(ctx, backup.Label)
	if err != nil {
		return err
	}
	if files.backup.Start != "" {
		return files.backup.describe(backup)
	}
	return describeOffline(ctx, files, backup)
}

// Files implements repository.Repository.
func (s *stanza) Files(ctx context.Context, label string) (repository.Tree, error) {
	files, err := s.openTree(ctx, label)
	if err != nil {
		return nil, err
	}
	return files, nil
}

// usable returns the entry of a backup that can be read.
func (s *stanza) usable(label string) (backupEntry, error) {
	if why := s.unusable(label); why != "" {
		return backupEntry{}, sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "backup %q of %s cannot be read: %s", label, s.Describe(), why).
			WithHint("List the others with \"pgsift backups\", and choose one with " + optionname.Backup + ".")
	}
	return s.current[label], nil
}

// object names something in a finished backup's folder, which never changes.
func (s *stanza) object(label, name string) blob.Object {
	object := blob.Object{Key: path.Join(s.folder, label, name)}
	if entry, ok := s.current[label]; ok {
		object.Identity = fmt.Sprint(s.clusters[entry.Cluster].SystemID, "/", label, "/", entry.Ended, "/", entry.StoredSize)
	}
	return object
}
