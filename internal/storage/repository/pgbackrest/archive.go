package pgbackrest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

const (
	segmentNameLength = 24
	// segmentFolderLength is how much of a segment's name is that of its folder.
	segmentFolderLength = 16
	timelineLength      = 8
	maxSegmentSize      = 1 << 30
	historySuffix       = ".history"
	// listingPage is how many names the stores give at a time.
	listingPage = 1000
)

// segmentPattern has PostgreSQL's name, the SHA-1 of the plain bytes, and the compression.
var segmentPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([0-9A-F]{24}(?:\.partial)?)-([0-9a-f]{40})(?:\.([0-9a-z]+))?$`)
})

// archives is archive.info.
type archives struct {
	// clusters is by the ID in a folder's name, which need not be the one that backup.info has.
	clusters map[int]struct {
		SystemID uint64 `json:"db-id"`
		Version  string `json:"db-version"`
	}
	cipher cipherSection
}

func decodeArchives(parsed info) (a archives, err error) {
	err = cmp.Or(decodeSection(parsed, "db:history", &a.clusters), decodeSection(parsed, "cipher", &a.cipher))
	return a, err
}

// archive is a repository.Archive.
type archive struct {
	store blob.Store
	// folders has more than one VERSION-ID if the stanza went back to this cluster after an upgrade.
	folders    []string
	passphrase string
}

// Archive implements repository.Repository.
func (s *stanza) Archive(ctx context.Context, label string) (repository.Archive, error) {
	entry, err := s.usable(label)
	if err != nil {
		return nil, err
	}
	if blob.IsMissing(s.archivesErr) {
		return nil, s.requireNoArchive(ctx)
	}
	if s.archivesErr != nil {
		return nil, s.archivesErr
	}
	a := &archive{store: s.store, passphrase: s.archives.cipher.Pass}
	for id, archived := range s.archives.clusters {
		if cluster(archived) == s.clusters[entry.Cluster] {
			a.folders = append(a.folders, path.Join(s.archiveFolder, fmt.Sprint(archived.Version, "-", id)))
		}
	}
	if len(a.folders) == 0 {
		return nil, sqlstate.Corrupt("%q does not have the cluster of backup %q", s.store.URL(path.Join(s.archiveFolder, archiveInfo)), label).
			WithHint(verifyHint)
	}
	return a, nil
}

// requireNoArchive accepts backups that were copied without their archive, but not an archive that has lost its info file.
func (s *stanza) requireNoArchive(ctx context.Context) error {
	entries, err := blob.ListAll(ctx, s.store, s.archiveFolder)
	if err != nil || len(entries) == 0 {
		return err
	}
	return sqlstate.Errorf(sqlstate.IOError, "the WAL archive is not whole: %v", s.archivesErr).
		WithHint("Copy archive.info back from another copy of the repository.")
}

// listing gathers what an archive has, from requests that are made side by side.
type listing struct {
	store blob.Store
	repository.Segments
	group *errgroup.Group

	mu    sync.Mutex
	found []blob.Object
}

// List implements repository.Archive.
func (a *archive) List(ctx context.Context, wanted repository.Segments) ([]blob.Object, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	l := &listing{store: a.store, Segments: wanted, group: group}
	var err error
	for _, folder := range a.folders {
		err = cmp.Or(err, l.cluster(ctx, folder))
	}
	if err := cmp.Or(group.Wait(), err); err != nil {
		return nil, err
	}
	return a.distinct(l.found)
}

func (l *listing) add(object blob.Object) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.found = append(l.found, object)
}

// cluster lists a VERSION-ID folder, which has the history files among the folders of segments.
func (l *listing) cluster(ctx context.Context, folder string) error {
	var first, after string
	timeline, ok := timelineOf(l.From)
	if ok {
		first = l.From[:segmentFolderLength]
		l.group.Go(func() error { return l.segments(ctx, path.Join(folder, first)) })
	}
	// The history files that a listing from there passes over are asked for by name, if one round trip does it.
	if ok && timeline <= requestsAtOnce {
		after = first
		for earlier := uint32(2); earlier <= timeline; earlier++ {
			l.group.Go(func() error { return l.history(ctx, path.Join(folder, fmt.Sprintf("%08X%s", earlier, historySuffix))) })
		}
	}
	for {
		resume, err := l.stretch(ctx, folder, after, first)
		if resume == "" {
			return err
		}
		after = resume
	}
}

// stretch lists until the end, or until a page has gone by outside the wanted range. Then it returns where to go on:
// at first or the next timeline's history file, so that a long timeline costs one page.
func (l *listing) stretch(ctx context.Context, folder, after, first string) (resume string, _ error) {
	count := 0
	for entry, err := range l.store.List(ctx, folder, after) {
		name := entry.Name()
		count++
		switch {
		case err != nil:
			return "", err
		case strings.HasSuffix(name, historySuffix):
			l.add(entry)
		case !entry.IsFolder || len(name) != segmentFolderLength:
		case l.IsBeyond(name):
			if count >= listingPage {
				return name[:timelineLength] + "G", nil
			}
		case name > first:
			l.group.Go(func() error { return l.segments(ctx, entry.Key) })
		case count >= listingPage:
			return min(first, name[:timelineLength]+"G"), nil
		}
	}
	return "", nil
}

func (l *listing) history(ctx context.Context, key string) error {
	object, err := l.store.Stat(ctx, key)
	if blob.IsMissing(err) {
		return nil
	}
	if err == nil {
		l.add(object)
	}
	return err
}

func (l *listing) segments(ctx context.Context, folder string) error {
	for object, err := range l.store.List(ctx, folder, l.From) {
		if err != nil {
			return err
		}
		if segmentPattern().MatchString(object.Name()) {
			l.add(object)
		}
	}
	return nil
}

// distinct sorts the objects, and keeps one of each name. Of two segments that differ, nothing says which is right.
func (a *archive) distinct(objects []blob.Object) ([]blob.Object, error) {
	slices.SortFunc(objects, func(x, y blob.Object) int { return strings.Compare(x.Name(), y.Name()) })
	var kept []blob.Object
	var lastName, lastSum string
	for _, object := range objects {
		name, sum, _ := strings.Cut(object.Name(), "-")
		sum, _, _ = strings.Cut(sum, ".")
		switch {
		case name != lastName:
			kept = append(kept, object)
		case sum != lastSum:
			return nil, sqlstate.Corrupt("the archive has two different copies of WAL segment %s", name).
				WithDetail("They are %q and %q.", a.store.URL(kept[len(kept)-1].Key), a.store.URL(object.Key)).
				WithHint("Two servers may have archived to this stanza at once. Move the wrong copy away.")
		}
		lastName, lastSum = name, sum
	}
	return kept, nil
}

// IsPlain implements repository.Plain.
func (a *archive) IsPlain() bool { return a.passphrase == "" }

// Read implements repository.Archive. A segment comes unpacked, and ends with an error unless it has the SHA-1 in its name.
func (a *archive) Read(ctx context.Context, object blob.Object) (io.ReadCloser, error) {
	var sum, extension string
	if parts := segmentPattern().FindStringSubmatch(object.Name()); parts != nil {
		sum, extension = parts[2], parts[3]
	}
	compression, err := parseCompression(extension)
	if err != nil {
		return nil, err
	}
	body, err := a.store.Read(ctx, object, 0, blob.ToEnd)
	if err != nil {
		return nil, repository.Lost(err)
	}
	unpacked := framing{compression: compression, passphrase: a.passphrase}.open(body)
	file := &archivedFile{archive: a, object: object, plain: unpacked, unpacked: unpacked, body: body}
	if sum != "" {
		file.plain = checkSHA1(unpacked, sum, maxSegmentSize)
	}
	return file, nil
}

type archivedFile struct {
	archive        *archive
	object         blob.Object
	plain          io.Reader
	unpacked, body io.Closer
}

func (f *archivedFile) Read(p []byte) (int, error) {
	n, err := f.plain.Read(p)
	return n, repository.Lost(inObject(f.archive.store, f.object, err))
}

func (f *archivedFile) Close() error { return cmp.Or(f.unpacked.Close(), f.body.Close()) }
