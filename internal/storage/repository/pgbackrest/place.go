// Package pgbackrest reads a pgBackRest repository, and the configuration that says where one is.
//
//	backup/STANZA/backup.info              the finished backups
//	backup/STANZA/LABEL/backup.manifest    every file of one, with the backup that holds its bytes
//	backup/STANZA/LABEL/...                whole files, block-incremental files, and bundles of both
//	archive/STANZA/archive.info            the clusters that have had this stanza
//	archive/STANZA/VERSION-ID/...          the WAL of each
//
// Passphrases nest. The user's opens the two info files. They have those of the manifests and
// of the WAL, and a manifest has that of its files. The cipher has no authentication, so only checksums prove the bytes.
package pgbackrest

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

const (
	backupFolder  = "backup"
	archiveFolder = "archive"
	backupInfo    = "backup.info"
	archiveInfo   = "archive.info"
	manifestName  = "backup.manifest"
	// copySuffix names the twin that each info file and manifest has.
	copySuffix = ".copy"
	// latestLink leads to the newest backup, where the store has links.
	latestLink = "latest"

	requestsAtOnce = 16
)

var labelPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\d{8}-\d{6}F(_\d{8}-\d{6}[DI])?$`)
})

func isLabel(name string) bool { return labelPattern().MatchString(name) }

// Format is a repository.Format. The place may be the root, backup or archive in it, a stanza in either, or one backup.
func Format(ctx context.Context, place repository.Place) (repository.Repository, string, error) {
	var found *stanza
	var label string
	var err error
	name, above := path.Base(place.Key), parent(place.Key)
	switch {
	case place.Has("PG_VERSION"):
	case hasEitherTwin(place, manifestName):
		found, label, err = openAroundBackup(ctx, place)
	// Barman has a backup.info too, but no twin of it. Many backups push both out of the start of the listing.
	case place.Has(backupInfo + copySuffix), path.Base(above) == backupFolder && (place.Has(backupInfo) || hasLabel(place)):
		found, err = openNamed(ctx, place, place.Key)
	case hasEitherTwin(place, archiveInfo):
		found, err = openNamed(ctx, place, path.Join(parent(above), backupFolder, name))
	case place.Has(backupFolder):
		found, err = chooseStanza(ctx, place, path.Join(place.Key, backupFolder))
	case name == backupFolder, name == archiveFolder:
		found, err = chooseStanza(ctx, place, path.Join(above, backupFolder))
	}
	if found == nil || err != nil {
		return nil, "", err
	}
	return found, label, nil
}

// parent is path.Dir for keys, whose root is "".
func parent(key string) string {
	folder, _ := path.Split(key)
	return strings.TrimSuffix(folder, "/")
}

func hasEitherTwin(place repository.Place, name string) bool {
	return place.Has(name) || place.Has(name+copySuffix)
}

func hasLabel(place repository.Place) bool {
	return slices.ContainsFunc(place.Entries, func(entry blob.Object) bool { return isLabel(entry.Name()) })
}

// openAroundBackup opens the stanza of a place that is one backup.
func openAroundBackup(ctx context.Context, place repository.Place) (*stanza, string, error) {
	found, err := openNamed(ctx, place, parent(place.Key))
	if err != nil {
		return nil, "", err
	}
	label := path.Base(place.Key)
	if label == latestLink {
		label = found.newest()
	}
	return found, label, nil
}

// openNamed opens the stanza that the place itself names.
func openNamed(ctx context.Context, place repository.Place, folder string) (*stanza, error) {
	if place.Stanza != "" && place.Stanza != path.Base(folder) {
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "%q is in pgBackRest stanza %q, not %q",
			place.Store.URL(place.Key), path.Base(folder), place.Stanza).
			WithHint("Leave out " + optionname.Stanza + ", or give " + optionname.Source + " the repository's root.")
	}
	found, err := openStanza(ctx, place, folder)
	if blob.IsMissing(err) {
		return nil, sqlstate.Errorf(sqlstate.IOError, "%q is part of a pgBackRest repository, but %q is missing",
			place.Store.URL(place.Key), place.Store.URL(path.Join(folder, backupInfo))).
			WithHint("Give " + optionname.Source + " the whole repository: the folder that has \"backup\" and \"archive\".")
	}
	return found, err
}

// chooseStanza opens one of those in a repository's backup folder. It returns nil if there is none.
func chooseStanza(ctx context.Context, place repository.Place, folder string) (*stanza, error) {
	if place.Stanza != "" {
		found, err := openStanza(ctx, place, path.Join(folder, place.Stanza))
		if !blob.IsMissing(err) {
			return found, err
		}
	}
	names, err := listStanzas(ctx, place.Store, folder)
	if len(names) == 0 || err != nil {
		return nil, err
	}
	where := place.Store.URL(parent(folder))
	switch {
	case place.Stanza != "":
		return nil, sqlstate.Errorf(sqlstate.UndefinedObject, "the pgBackRest repository %q has no stanza %q", where, place.Stanza).
			WithHint("Choose one with "+optionname.Stanza+": %s.", strings.Join(names, ", "))
	case len(names) > 1:
		return nil, severalStanzas(where, names)
	}
	return openNamed(ctx, place, path.Join(folder, names[0]))
}

func severalStanzas(where string, names []string) error {
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, "%q has several pgBackRest stanzas: %s", where, strings.Join(names, ", ")).
		WithHint("Choose one with "+optionname.Stanza+", as in "+optionname.Stanza+" %s.", names[0])
}

// listStanzas returns the folders that have a backup.info. Anyone may call a folder "backup".
func listStanzas(ctx context.Context, store blob.Store, folder string) ([]string, error) {
	entries, err := blob.ListAll(ctx, store, folder)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(entries))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for i, entry := range entries {
		if !entry.IsFolder {
			continue
		}
		group.Go(func() error {
			for _, twin := range []string{backupInfo, backupInfo + copySuffix} {
				_, err := store.Stat(ctx, path.Join(entry.Key, twin))
				if !blob.IsMissing(err) {
					names[i] = entry.Name()
					return err
				}
			}
			return nil
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), err
}
