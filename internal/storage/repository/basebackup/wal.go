package basebackup

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

const (
	walFolderName = "pg_wal"
	// A file of WAL is named for its timeline, and an archiver's subfolder for how its segments' names start.
	timelineDigits, groupDigits = 8, 16
	// requestsAtOnce is for each set of listings or small reads.
	requestsAtOnce = 16
)

// WALFolder returns the WAL that lies in a folder: directly, in subfolders named by the first 16 digits, or in its pg_wal.
func WALFolder(store blob.Store, key string) repository.Archive { return walFolder{store, key} }

type walFolder struct {
	store blob.Store
	key   string
}

func startsWithHex(name string, digits int) bool {
	_, err := strconv.ParseUint(name[:min(digits, len(name))], 16, 64)
	return err == nil && len(name) >= digits
}

func isHistory(name string) bool {
	return startsWithHex(name, timelineDigits) && strings.HasPrefix(name[timelineDigits:], ".history")
}

// walListing gathers what several requests find.
type walListing struct {
	walFolder
	from string

	mu    sync.Mutex
	found []blob.Object
}

func (w walFolder) List(ctx context.Context, from string) ([]blob.Object, error) {
	listing := &walListing{walFolder: w, from: from}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	after := ""
	if len(from) > groupDigits && startsWithHex(from, groupDigits) {
		// This sorts just before the subfolder that would hold from.
		after = from[:groupDigits-1] + string(from[groupDigits-1]-1) + "~"
	}
	group.Go(func() error { return listing.addFolder(ctx, w.key, after) })
	// The history files up to from's own sort before it, each ahead of its timeline's segments.
	newest, _ := strconv.ParseUint(after[:min(timelineDigits, len(after))], 16, 32)
	for timeline := uint64(2); timeline <= newest && ctx.Err() == nil; timeline++ {
		group.Go(func() error { return listing.addHistory(ctx, fmt.Sprintf("%08X", timeline)) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	slices.SortFunc(listing.found, func(a, b blob.Object) int { return strings.Compare(a.Key, b.Key) })
	return listing.found, nil
}

func (l *walListing) add(object blob.Object) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.found = append(l.found, object)
}

func (l *walListing) addHistory(ctx context.Context, timeline string) error {
	for object, err := range l.store.List(ctx, l.key, timeline+".h") {
		if err != nil || !strings.HasPrefix(object.Name(), timeline+".history") {
			return err
		}
		l.add(object)
	}
	return nil
}

func (l *walListing) addFolder(ctx context.Context, folder, after string) error {
	var inner []string
	for object, err := range l.store.List(ctx, folder, after) {
		if err != nil {
			return err
		}
		name := object.Name()
		if !object.IsFolder {
			if isHistory(name) || startsWithHex(name, groupDigits) && name >= l.from {
				l.add(object)
			}
		} else if folder == l.key && (name == walFolderName || len(name) == groupDigits && startsWithHex(name, groupDigits)) {
			inner = append(inner, object.Key)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for _, key := range inner {
		group.Go(func() error { return l.addFolder(ctx, key, "") })
	}
	return group.Wait()
}

func (w walFolder) Read(ctx context.Context, object blob.Object) (io.ReadCloser, error) {
	body, err := w.store.Read(ctx, object, 0, blob.ToEnd)
	return body, repository.Lost(err)
}
