// Package barman reads what a Barman server keeps, and what barman-cloud writes to a bucket, as for CloudNativePG.
// The files of each backup are PostgreSQL's own, so package basebackup reads them.
package barman

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

// The folders of a server, and the entries of a backup's.
const (
	baseFolder      = "base"
	metaFolder      = "meta"
	walsFolder      = "wals"
	incomingFolder  = "incoming"
	streamingFolder = "streaming"

	dataFolder = "data"
	infoFile   = "backup.info"
)

const requestsAtOnce = 16

func isID(name string) bool {
	_, err := time.Parse("20060102T150405", name)
	return err == nil
}

// Format is a repository.Format.
func Format(ctx context.Context, place repository.Place) (r repository.Repository, label string, err error) {
	s, label, err := findServer(ctx, place)
	if s == nil {
		return nil, "", err
	}
	if place.Stanza != "" && place.Stanza != s.name() && place.Variable(directoryVariable) == "" {
		return nil, "", noSuchServer(place, []string{s.name()})
	}
	return s, label, nil
}

func findServer(ctx context.Context, place repository.Place) (s *server, label string, err error) {
	backup := place.Key
	if path.Base(backup) == dataFolder {
		backup = repository.ParentOf(backup)
	}
	switch {
	case isID(path.Base(backup)) && path.Base(repository.ParentOf(backup)) == baseFolder:
		s, err = serverIn(ctx, place, repository.ParentOf(repository.ParentOf(backup)))
		return s, path.Base(backup), err
	case place.Has(infoFile) && (place.Has(dataFolder) || slices.ContainsFunc(place.Entries, isPart)):
		// It was copied out of its repository.
		return &server{place: place, base: repository.ParentOf(place.Key), ids: []string{path.Base(place.Key)}}, path.Base(place.Key), nil
	case path.Base(place.Key) == baseFolder && slices.ContainsFunc(place.Entries, func(o blob.Object) bool { return isID(o.Name()) }):
		s, err = serverIn(ctx, place, repository.ParentOf(place.Key))
		return s, "", err
	case place.Has("PG_VERSION"):
		return nil, "", nil
	}
	s, err = serverAt(ctx, place)
	if s == nil && err == nil {
		s, err = serverWithin(ctx, place)
	}
	return s, "", err
}

// serverIn is serverAt for another folder of the same store.
func serverIn(ctx context.Context, place repository.Place, key string) (*server, error) {
	place, err := place.At(ctx, key)
	if err != nil {
		return nil, err
	}
	return serverAt(ctx, place)
}

// serverAt returns nil unless the place is a server's folder.
func serverAt(ctx context.Context, place repository.Place) (*server, error) {
	isCertain := place.Has("identity.json") && place.Has(walsFolder) || place.Variable(folderVariables[baseFolder]) != ""
	if !isCertain && (!place.Has(baseFolder) || place.Has("PG_VERSION")) {
		return nil, nil
	}
	s := &server{place: place}
	s.base = s.folder(baseFolder)
	entries, err := blob.ListAll(ctx, place.Store, s.base)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if entry.IsFolder && isID(entry.Name()) {
			s.ids = append(s.ids, entry.Name())
		}
	}
	if isCertain || len(s.ids) > 0 && place.Has(metaFolder) {
		return s, nil
	}
	// Anyone may name a folder of base backups so. Barman's have a backup.info, if they are not just starting.
	for _, id := range s.ids[:min(len(s.ids), requestsAtOnce)] {
		if _, err := place.Store.Stat(ctx, path.Join(s.base, id, infoFile)); err == nil {
			return s, nil
		} else if !blob.IsMissing(err) {
			return nil, err
		}
	}
	return nil, nil
}

// serverWithin returns the chosen or only server of a Barman home, or of barman-cloud's destination.
func serverWithin(ctx context.Context, place repository.Place) (*server, error) {
	if place.Stanza != "" && path.Base(place.Stanza) == place.Stanza {
		if s, err := serverIn(ctx, place, path.Join(place.Key, place.Stanza)); s != nil || err != nil {
			return s, err
		}
	}
	servers := make([]*server, len(place.Entries))
	var group errgroup.Group
	group.SetLimit(requestsAtOnce)
	for i, entry := range place.Entries {
		if entry.IsFolder && !strings.HasPrefix(entry.Name(), ".") && entry.Name() != "lost+found" {
			group.Go(func() (err error) {
				servers[i], err = serverIn(ctx, place, entry.Key)
				return err
			})
		}
	}
	err := group.Wait()
	servers = slices.DeleteFunc(servers, func(s *server) bool { return s == nil })
	switch {
	case len(servers) == 0:
		return nil, ctx.Err()
	case len(servers) == 1 && err == nil:
		return servers[0], nil
	}
	var names []string
	for _, s := range servers {
		names = append(names, s.name())
	}
	if len(servers) == 1 {
		return nil, sqlstate.From(err).WithDetail("It may be another server's. If it is %s that you want, say so with "+optionname.Stanza+".", names[0])
	}
	return nil, noSuchServer(place, names)
}

func noSuchServer(place repository.Place, names []string) error {
	return chooseServer(place.Store.URL(place.Key), place.Stanza, names)
}

// chooseServer is the error for a choice that is wrong, or still to be made.
func chooseServer(where, chosen string, names []string) error {
	problem := sqlstate.Errorf(sqlstate.InvalidParameterValue, "%q has %d Barman servers", where, len(names))
	if chosen != "" {
		problem = sqlstate.Errorf(sqlstate.InvalidParameterValue, "%q has no Barman server %q", where, chosen)
	}
	return problem.WithHint("Choose one with "+optionname.Stanza+": %s.", strings.Join(names, ", "))
}
