package basebackup

import (
	"context"
	"io"
	"slices"
	"strconv"
	"strings"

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

// IsPlain implements repository.Plain.
func (walFolder) IsPlain() bool { return true }

func startsWithHex(name string, digits int) bool {
	_, err := strconv.ParseUint(name[:min(digits, len(name))], 16, 64)
	return err == nil && len(name) >= digits
}

func isHistory(name string) bool {
	return startsWithHex(name, timelineDigits) && strings.HasPrefix(name[timelineDigits:], ".history")
}

func (w walFolder) List(ctx context.Context, wanted repository.Segments) ([]blob.Object, error) {
	found, inner, err := w.scan(ctx, w.key, wanted)
	if err != nil {
		return nil, err
	}
	within := make([][]blob.Object, len(inner))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for i, key := range inner {
		group.Go(func() (err error) {
			within[i], _, err = w.scan(ctx, key, wanted)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	found = append(found, slices.Concat(within...)...)
	slices.SortFunc(found, func(a, b blob.Object) int { return strings.Compare(a.Key, b.Key) })
	return found, nil
}

// scan returns the wanted files of one folder, and the subfolders that may have more. Once a request has ended
// among other segments, it skips to the next timeline, whose history file sorts first, or else to the first that is wanted.
func (w walFolder) scan(ctx context.Context, folder string, wanted repository.Segments) (found []blob.Object, inner []string, _ error) {
	from := wanted.From
	fromGroup := from[:min(groupDigits, len(from))]
	for after, goesOn := "", true; goesOn; {
		goesOn = false
		listed := 0
		for object, err := range w.store.List(ctx, folder, after) {
			if err != nil {
				return nil, nil, err
			}
			listed++
			name := object.Name()
			isNumbered := startsWithHex(name, groupDigits)
			switch {
			case isNumbered && wanted.IsBeyond(name):
				if listed >= repository.EntriesAtMost {
					after, goesOn = name[:timelineDigits]+"~", true
				}
			case object.IsFolder && (name == walFolderName || isNumbered && len(name) == groupDigits && name >= fromGroup):
				inner = append(inner, object.Key)
			case !object.IsFolder && (isHistory(name) || isNumbered && name >= from):
				found = append(found, object)
			case isNumbered && name < fromGroup && listed >= repository.EntriesAtMost:
				after, goesOn = max(name, min(name[:timelineDigits]+"~", justBefore(fromGroup))), true
			}
			if goesOn {
				break
			}
		}
	}
	return found, inner, nil
}

// justBefore returns what sorts before a name, and after all the names before it that WAL may have.
func justBefore(name string) string {
	last := len(name) - 1
	return name[:last] + string(name[last]-1) + "~"
}

func (w walFolder) Read(ctx context.Context, object blob.Object) (io.ReadCloser, error) {
	body, err := w.store.Read(ctx, object, 0, blob.ToEnd)
	return body, repository.Lost(err)
}
