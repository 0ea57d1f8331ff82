// Package walg reads WAL-G's repositories.
package walg

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

const (
	backupsFolder  = "basebackups_005"
	walFolder      = "wal_005"
	partsFolder    = "tar_partitions"
	sentinelSuffix = "_backup_stop_sentinel.json"
	// stanzaName stands for the one repository that WAL-G's configuration names, since it has no stanzas.
	stanzaName = "wal-g"
	// requestsAtOnce is for each set of small reads.
	requestsAtOnce = 16

	restoreHint = `Fetch it with "wal-g backup-fetch" and "wal-g wal-fetch", and give pgsift those folders.`
)

// prefix is what WAL-G calls the root of a repository.
type prefix struct {
	place repository.Place
	// backups and wal are the keys of its two folders.
	backups, wal string
	keys         *keys

	mu      sync.Mutex
	entries map[string]*entry
}

// Format is a repository.Format. The place may be the prefix, its folder of backups, or one of those.
func Format(_ context.Context, place repository.Place) (repository.Repository, string, error) {
	var backups, label string
	switch {
	case place.Has(backupsFolder):
		backups = path.Join(place.Key, backupsFolder)
	case path.Base(place.Key) == backupsFolder || slices.ContainsFunc(place.Entries, isSentinel):
		backups = place.Key
	case place.Has(partsFolder):
		backups, label = parent(place.Key), path.Base(place.Key)
	default:
		return nil, "", nil
	}
	root := parent(backups)
	if place.Stanza != "" && !isOwnStanza(place.Stanza) && place.Stanza != path.Base(root) {
		return nil, "", sqlstate.Errorf(sqlstate.InvalidParameterValue, "%q is WAL-G's, and has no stanza %q", place.Store.URL(root), place.Stanza).
			WithHint("Leave out " + optionname.Stanza + ".")
	}
	return &prefix{place: place, backups: backups, wal: path.Join(root, walFolder), keys: newKeys(place.Variable)}, label, nil
}

func isOwnStanza(name string) bool {
	return strings.EqualFold(name, stanzaName) || strings.EqualFold(name, "walg")
}

func isSentinel(object blob.Object) bool { return strings.HasSuffix(object.Key, sentinelSuffix) }

func parent(key string) string { return path.Dir("/" + key)[1:] }

func (p *prefix) Describe() string {
	return fmt.Sprintf("WAL-G repository %q", p.place.Store.URL(parent(p.backups)))
}

// checkCompression refuses the one method that pgsift cannot unpack.
func checkCompression(url string) error {
	if path.Ext(url) != ".lzo" {
		return nil
	}
	return sqlstate.Unsupported("unpacking lzo in %q", url).WithHint(restoreHint)
}
