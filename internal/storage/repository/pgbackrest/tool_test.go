package pgbackrest

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
)

const (
	toolPassphrase = "PGBACKREST_REPO1_CIPHER_PASS=a SECRET"
	// oddName needs escapes in the manifest's checksum, and has what looks like the start of a value.
	oddName = "a=\"b\\\t={\"é\"}=1"
	// skipCatalogs keeps the backups quick. pgBackRest does not look into the files.
	skipCatalogs = "--exclude=base/"
)

var encryption = []string{"repo1-cipher-type=aes-256-cbc", "repo1-cipher-pass=a SECRET"}

// pages returns bytes of which no two pages are alike.
func pages(size int) []byte {
	data := make([]byte, size+blockSizeUnit)
	for at := 0; at < size; at += blockSizeUnit {
		copy(data[at:], strings.Repeat(fmt.Sprint("page at ", at), 20))
	}
	return data[:size]
}

// snapshot returns the files under a folder of a data directory.
func snapshot(t *testing.T, dir, folder string) map[string][]byte {
	files := map[string][]byte{}
	must(t, fs.WalkDir(os.DirFS(dir), folder, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	}))
	return files
}

// wantFiles reads each file in parts, side by side, and then whole.
func wantFiles(t *testing.T, files repository.Tree, want map[string][]byte) {
	t.Helper()
	for name, data := range want {
		listed, err := files.List(t.Context(), path.Dir(name))
		must(t, err)
		if !slices.Contains(listed, path.Base(name)) {
			t.Errorf("%q is not among %q", name, listed)
		}
		file, err := files.Open(t.Context(), name)
		must(t, err)
		var group sync.WaitGroup
		size := int64(len(data))
		for _, at := range []int64{0, size / 2 &^ (blockSizeUnit - 1), max(size-1, 0) &^ (blockSizeUnit - 1)} {
			group.Go(func() {
				span := repository.Span{Offset: at, Length: min(size-at, blockSizeUnit)}
				if got, err := fetch(t, file, span); err != nil || !bytes.Equal(got[at:span.End()], data[at:span.End()]) {
					t.Errorf("the page at %d of %q differs (%v)", at, name, err)
				}
			})
		}
		group.Wait()
		if got, err := readFile(t, files, name); err != nil || !bytes.Equal(got, data) {
			t.Errorf("%q differs (%v)", name, err)
		}
	}
}

func TestEveryWayOfStoring(t *testing.T) {
	t.Parallel()
	blocks := []string{"repo1-bundle=y", "repo1-block=y", "repo1-bundle-limit=300KiB", "repo1-block-size-super=64KiB", "repo1-block-size-super-full=128KiB"}
	wide := []string{"repo1-block-size-map=16KiB=24KiB", "repo1-block-checksum-size-map=24KiB=9"}
	for name, options := range map[string][]string{
		"none":                  {"compress-type=none"},
		"none encrypted":        append([]string{"compress-type=none"}, encryption...),
		"none blocks encrypted": slices.Concat([]string{"compress-type=none"}, blocks, encryption),
		"gz bundles encrypted":  append([]string{"repo1-bundle=y", "compress-level=1"}, encryption...),
		"lz4 hard links":        {"compress-type=lz4", "repo1-hardlink=y"},
		"lz4 wide blocks":       slices.Concat([]string{"compress-type=lz4"}, blocks, wide),
		"bz2 blocks":            append([]string{"compress-type=bz2", "compress-level=1"}, blocks...),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tool := pgtest.NewPgBackRest(t, options...)
			inBlocks, isCompressed := slices.Contains(options, "repo1-block=y"), !slices.Contains(options, "compress-type=none")
			testStoring(t, tool, !inBlocks)
			if !isCompressed {
				testRequests(t, tool, inBlocks)
			}
		})
	}
}

func testStoring(t *testing.T, tool *pgtest.PgBackRest, withLarge bool) {
	server := pgtest.Start(t)
	dir := server.Stop(t)
	write := func(name string, data []byte) { must(t, os.WriteFile(filepath.Join(dir, "mine", name), data, 0o644)) }
	must(t, os.MkdirAll(filepath.Join(dir, "mine", "below"), 0o755))
	for name, size := range map[string]int{oddName: 5, "empty": 0, "below/deep": 16, "below-it": 32 << 10, "shrinks": 400_000, "grows": 100_001, "changes": 1 << 20} {
		write(name, pages(size))
	}
	if withLarge {
		write("large", pages(maxInMemory+pieceSize+7))
	}
	tool.Attach(t, server)
	tool.Run(t, "stanza-create", "--no-online")
	tool.Run(t, "backup", "--no-online", "--type=full", skipCatalogs, "--exclude=pg_wal/")
	states := []map[string][]byte{snapshot(t, dir, "mine")}

	changed := pages(1<<20 + blockSizeUnit)
	for _, page := range []int{0, 7, 8, 9, 50, 127} {
		changed[page*blockSizeUnit+4000]++
	}
	write("changes", changed)
	write("shrinks", pages(24*blockSizeUnit))
	write("grows", pages(200_003))
	must(t, os.Remove(filepath.Join(dir, "mine", "below-it")))
	tool.Run(t, "backup", "--no-online", "--type=incr", skipCatalogs, "--exclude=pg_wal/")
	states = append(states, snapshot(t, dir, "mine"))

	r, backups := mustOpen(t, placeOf(t, tool.Dir, toolPassphrase))
	if len(backups) != 2 || backups[1].Parent != backups[0].Label || backups[1].Kind != repository.Incremental {
		t.Fatalf("the backups are %+v", backups)
	}
	for i, backup := range backups {
		if backup.Unusable != "" || backup.Timeline != 1 || backup.Start == 0 || backup.Stop != backup.Start {
			t.Errorf("the offline backup is %+v", backup)
		}
		files, err := r.Files(t.Context(), backup.Label)
		must(t, err)
		wantFiles(t, files, states[i])
		if _, err := files.Open(t.Context(), "mine/below-it"); source.IsMissing(err) != (i == 1) {
			t.Errorf("backup %d, for a file that was removed after the first: %v", i, err)
		}
		if names, _ := files.List(t.Context(), "mine"); len(names) != len(states[i])-1 {
			t.Errorf("the folder has %q", names)
		}
	}
}

func testRequests(t *testing.T, tool *pgtest.PgBackRest, inBlocks bool) {
	place := placeOf(t, tool.Dir, toolPassphrase)
	r, backups := mustOpen(t, place)
	var traffic *blob.Traffic
	r.(*stanza).store, traffic = blob.Count(place.Store)
	want := func(what string, requests, bytes int64) {
		t.Helper()
		if gotRequests, gotBytes := traffic.Requests.Swap(0), traffic.Bytes.Swap(0); gotRequests > requests || gotBytes > bytes {
			t.Errorf("%s takes %d requests and %d bytes, want at most %d and %d", what, gotRequests, gotBytes, requests, bytes)
		}
	}
	files, err := r.Files(t.Context(), backups[1].Label)
	must(t, err)
	file, err := files.Open(t.Context(), map[bool]string{true: "mine/changes", false: "mine/large"}[inBlocks])
	must(t, err)
	want("the manifest alone", 1, 1<<20)
	_, err = fetch(t, file, repository.Span{Offset: 70 * blockSizeUnit, Length: blockSizeUnit})
	must(t, err)
	// The incremental backup's seven blocks come with the map.
	want("one page", 2, (128+56+2)<<10)
	if !inBlocks {
		return
	}
	_, err = fetch(t, file, repository.Span{Length: file.Size()})
	must(t, err)
	want("a scan of two backups' super blocks", 2, (1024+56+2)<<10)
	_, err = readFile(t, files, "mine/shrinks")
	must(t, err)
	want("a file that only shrank", 2, 258<<10)
	_, err = readFile(t, files, "postgresql.conf")
	must(t, err)
	want("a small file with its map", 1, 64<<10)
}

// The second cluster's backup is online, with a copy of its WAL.
func TestUpgradeAndArchiveCopy(t *testing.T) {
	t.Parallel()
	tool := pgtest.NewPgBackRest(t, "compress-type=lz4")
	old := pgtest.Start(t, pgtest.Major(17))
	oldWAL := snapshot(t, old.Stop(t), "pg_wal")
	tool.Attach(t, old)
	tool.Run(t, "stanza-create", "--no-online")
	tool.Run(t, "backup", "--no-online", skipCatalogs)
	var pushed string
	for name := range oldWAL {
		pushed = max(pushed, name)
	}
	tool.Run(t, "archive-push", filepath.Join(old.Dir(), pushed))
	server := pgtest.Start(t, pgtest.Major(18), tool.Archiving())
	tool.Attach(t, server)
	tool.Run(t, "stanza-upgrade")
	tool.Run(t, "backup", "--type=full", "--archive-copy", skipCatalogs)
	server.Crash(t)

	r, backups := mustOpen(t, placeOf(t, tool.Dir))
	if len(backups) != 2 || backups[0].SystemID == backups[1].SystemID {
		t.Fatalf("the backups are %+v", backups)
	}
	for i, backup := range backups {
		files, err := r.Files(t.Context(), backup.Label)
		must(t, err)
		a, err := r.Archive(t.Context(), backup.Label)
		must(t, err)
		objects, err := a.List(t.Context(), repository.Segments{})
		must(t, err)
		last := objects[len(objects)-1]
		archived, err := readArchived(t, a, last)
		must(t, err)
		if folder := fmt.Sprintf("/%d-%d/", 17+i, 1+i); !strings.Contains(last.Key, folder) {
			t.Errorf("%s is not in %s", last.Key, folder)
		}
		wantFiles(t, files, map[string][]byte{"pg_wal/" + last.Name()[:segmentNameLength]: archived})
	}

	// Releases before 2.38 wrote no positions in backup.info.
	info := filepath.Join(tool.Dir, "backup/main", backupInfo)
	rewrite(t, info, func(text []byte) []byte {
		return signed(regexp.MustCompile(`"backup-lsn-\w+":"[^"]*",`).ReplaceAllString(string(text), ""))
	})
	if _, again := mustOpen(t, placeOf(t, tool.Dir)); !slices.Equal(again, backups) {
		t.Errorf("without positions the backups are %+v, want %+v", again, backups)
	}

	archive := filepath.Join(tool.Dir, "archive/main")
	must(t, os.Remove(filepath.Join(archive, archiveInfo)))
	must(t, os.Remove(filepath.Join(archive, archiveInfo+copySuffix)))
	r, _ = mustOpen(t, placeOf(t, tool.Dir))
	_, err := r.Archive(t.Context(), backups[1].Label)
	wantError(t, err, sqlstate.IOError, "archive.info")
	must(t, os.RemoveAll(archive))
	if a, err := r.Archive(t.Context(), backups[1].Label); a != nil || err != nil {
		t.Errorf("backups that were copied without their archive have %v, %v", a, err)
	}

	rewrite(t, info, func(text []byte) []byte { return bytes.Replace(text, []byte("format=5"), []byte("format=6"), 1) })
	_, _, err = Format(t.Context(), placeOf(t, tool.Dir))
	wantError(t, err, sqlstate.FeatureNotSupported, "format 6")
}
