package pgbackrest

import (
	"context"
	"crypto/sha1"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

// addSegment stores one whose bytes are its name.
func addSegment(t *testing.T, dir, name string) (path string) {
	path = filepath.Join(dir, name[:segmentFolderLength], fmt.Sprintf("%s-%x", name, sha1.Sum([]byte(name))))
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(name), 0o600))
	return path
}

// namesListed counts the entries that its listings have given.
type namesListed struct {
	blob.Store
	count atomic.Int64
}

func (s *namesListed) List(ctx context.Context, folder, after string) iter.Seq2[blob.Object, error] {
	return func(yield func(blob.Object, error) bool) {
		for object, err := range s.Store.List(ctx, folder, after) {
			s.count.Add(1)
			if !yield(object, err) {
				return
			}
		}
	}
}

func TestArchiveListsOnlyFromTheWantedSegment(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for folder := range listingPage + 100 {
		must(t, os.Mkdir(filepath.Join(dir, fmt.Sprintf("00000001%08X", folder)), 0o700))
	}
	segments := []string{
		"00000001000009C300000001", "00000001000009C300000002", "00000001000009C400000000.partial",
		"00000002000009C400000000", "00000002000009C500000000", "00000020000009C500000000", "00000020000009C600000001",
	}
	for _, name := range segments {
		addSegment(t, dir, name)
	}
	histories := []string{"00000002.history", "00000020.history", "00000021.history"}
	strays := []string{
		"00000001000009C3/00000001000009C300000002.00000028.backup",
		fmt.Sprintf("00000001000009C3/00000001000009C300000003-%040d.gz.pgbackrest.tmp", 0),
	}
	for _, name := range slices.Concat(histories, strays) {
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	store := &namesListed{Store: blob.Local}
	a := &archive{store: store, folders: []string{dir[1:]}}
	for from, most := range map[string]int64{segments[1]: 20, segments[4]: 20, segments[6]: listingPage + 20, "FFFFFFFFFFFFFFFFFFFFFFFF": listingPage + 20} {
		objects, err := a.List(t.Context(), repository.Segments{From: from})
		must(t, err)
		var got []string
		for _, object := range objects {
			got = append(got, segmentPattern().ReplaceAllString(object.Name(), "$1"))
		}
		want := append(slices.DeleteFunc(slices.Clone(segments), func(name string) bool { return name < from }), histories...)
		slices.Sort(want)
		if count := store.count.Swap(0); !slices.Equal(got, want) || count > most {
			t.Errorf("from %s, after %d names: %q, want %q", from, count, got, want)
		}
	}
	early := addSegment(t, dir, "000000010000000200000007")
	objects, err := a.List(t.Context(), repository.Segments{From: "000000010000000100000000", Horizon: "00000002"})
	if count := store.count.Load(); err != nil || len(objects) != 1+len(histories) || objects[0].Key != early[1:] || count > listingPage+20 {
		t.Errorf("up to a horizon, after %d names: %v, %v", count, objects, err)
	}
}

func TestArchiveChecksSegments(t *testing.T) {
	t.Parallel()
	const name = "000000010000000000000001"
	dir := t.TempDir()
	path := addSegment(t, dir, name)
	a := &archive{store: blob.Local, folders: []string{dir[1:]}}
	object := blob.Object{Key: path[1:]}
	if data, err := readArchived(t, a, object); string(data) != name || err != nil {
		t.Errorf("the segment is %q, %v", data, err)
	}
	rewrite(t, path, flipAt(3))
	_, err := readArchived(t, a, object)
	wantError(t, err, sqlstate.DataCorrupted, path, "fails its checksum")

	for _, extension := range []string{".gz", ".zst", ".lz4", ".bz2"} {
		must(t, os.WriteFile(path+extension, nil, 0o600))
		_, err = readArchived(t, a, blob.Object{Key: object.Key + extension})
		wantError(t, err, sqlstate.DataCorrupted, path+extension)
	}
	_, err = readArchived(t, a, blob.Object{Key: object.Key + ".xz"})
	wantError(t, err, sqlstate.FeatureNotSupported, "xz")
	if objects, err := a.List(t.Context(), repository.Segments{From: name}); len(objects) != 1 || err != nil {
		t.Errorf("copies with one checksum are listed as %v, %v", objects, err)
	}

	must(t, os.Rename(path, fmt.Sprintf("%s%040d", path[:len(path)-40], 0)))
	_, err = readArchived(t, a, object)
	wantError(t, err, sqlstate.IOError, "not whole")
	_, err = a.List(t.Context(), repository.Segments{From: name})
	wantError(t, err, sqlstate.DataCorrupted, "two different copies", name)
}
