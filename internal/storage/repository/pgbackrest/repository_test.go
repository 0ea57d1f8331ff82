package pgbackrest

import (
	"bytes"
	"crypto/sha1"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

const (
	blockFixture    = "pgbackrest-block-gzip-aes-pg14"
	blockPassphrase = "PGBACKREST_REPO1_CIPHER_PASS=fixture-passphrase-14"
	full            = "20270101-222328F"
	diff            = full + "_20270101-222333D"
	incr            = full + "_20270101-222337I"
)

func mustOpenTree(t testing.TB, place repository.Place, label string) *tree {
	t.Helper()
	r, _ := mustOpen(t, place)
	files, err := r.Files(t.Context(), label)
	must(t, err)
	return files.(*tree)
}

// The manifest has the SHA-1 of each whole file, which reading by blocks does not use.
func TestBlocksAddUpToTheFile(t *testing.T) {
	t.Parallel()
	files := mustOpenTree(t, placeOf(t, pgtest.Fixture(t, blockFixture).Dir, blockPassphrase), incr)
	checked := 0
	for _, e := range files.files {
		entry, err := files.decodeFile(e.value)
		must(t, err)
		if entry.MapSize == 0 {
			continue
		}
		data, err := readFile(t, files, strings.TrimPrefix(string(e.key), "pg_data/"))
		if fmt.Sprintf("%x", sha1.Sum(data)) != entry.Checksum {
			t.Errorf("%s differs (%v)", e.key, err)
		}
		checked++
	}
	if checked < 100 {
		t.Errorf("only %d files have blocks", checked)
	}
}

// largestInBlocks returns the file that takes the most room in the full backup.
func largestInBlocks(t testing.TB, files *tree) *blockFile {
	var largest *blockFile
	for _, e := range files.files {
		opened, err := files.Open(t.Context(), strings.TrimPrefix(string(e.key), "pg_data/"))
		must(t, err)
		if file, ok := opened.(*blockFile); ok && (largest == nil || file.entry.StoredSize > largest.entry.StoredSize) {
			largest = file
		}
	}
	return largest
}

func TestPlaces(t *testing.T) {
	t.Parallel()
	root := pgtest.Fixture(t, blockFixture).Dir
	open := func(below, stanza string) (repository.Repository, string, error) {
		place := placeOf(t, filepath.Join(root, below), blockPassphrase)
		place.Stanza = stanza
		return Format(t.Context(), place)
	}
	must(t, os.Mkdir(filepath.Join(root, "backup/lost+found"), 0o700))
	for below, wantLabel := range map[string]string{
		"": "", "backup": "", "archive": "", "backup/shop": "", "archive/shop": "", "backup/shop/" + diff: diff, "backup/shop/latest": incr,
	} {
		r, label, err := open(below, "")
		must(t, err)
		if r.Describe() != `pgBackRest stanza "shop"` || label != wantLabel {
			t.Errorf("%q is backup %q of %s", below, label, r.Describe())
		}
		_, _, err = open(below, "shops")
		wantError(t, err, sqlstate.From(err).Code, `"shops"`, "shop", "--stanza")
	}

	must(t, os.Mkdir(filepath.Join(root, "backup/crm"), 0o700))
	must(t, os.Link(filepath.Join(root, "backup/shop/backup.info"), filepath.Join(root, "backup/crm/backup.info.copy")))
	_, _, err := open("", "")
	wantError(t, err, sqlstate.InvalidParameterValue, "crm, shop", "--stanza")
	_, _, err = open("", "shop")
	must(t, err)

	must(t, os.Rename(filepath.Join(root, "backup/shop", full), filepath.Join(root, full)))
	_, _, err = open(full, "")
	wantError(t, err, sqlstate.IOError, "backup.info", "whole repository")

	// Other tools' folders have some of the same names.
	for _, name := range []string{"mine/backup/base/PG_VERSION", "mine/archive/000000010000000000000001", "barman/base/20270101T000000/backup.info"} {
		must(t, os.MkdirAll(filepath.Join(root, filepath.Dir(name)), 0o700))
		must(t, os.WriteFile(filepath.Join(root, name), nil, 0o600))
	}
	for _, below := range []string{"mine", "mine/backup", "mine/archive", "barman/base/20270101T000000"} {
		if r, _, err := open(below, ""); r != nil || err != nil {
			t.Errorf("%s is %v, %v", below, r, err)
		}
	}
}

func TestPassphrases(t *testing.T) {
	t.Parallel()
	root := pgtest.Fixture(t, blockFixture).Dir
	_, _, err := Format(t.Context(), placeOf(t, root))
	wantError(t, err, sqlstate.InvalidPassword, "no passphrase", "PGBACKREST_REPO1_CIPHER_PASS")
	// Some of these pass the check of the padding.
	for i := range 64 {
		_, _, err = Format(t.Context(), placeOf(t, root, fmt.Sprint("PGBACKREST_REPO1_CIPHER_PASS=SECRET", i)))
		wantError(t, err, sqlstate.InvalidPassword, "is wrong")
	}
	mustOpen(t, placeOf(t, root, "PGBACKREST_REPO1_CIPHER_PASS=SECRET", "PGBACKREST_REPO12_CIPHER_PASS=fixture-passphrase-14"))
}

func TestTwins(t *testing.T) {
	t.Parallel()
	root := pgtest.Fixture(t, blockFixture).Dir
	open := func() error {
		r, _, err := Format(t.Context(), placeOf(t, root, blockPassphrase))
		if err == nil {
			_, err = r.Archive(t.Context(), incr)
		}
		if err == nil {
			_, err = r.Files(t.Context(), incr)
		}
		return err
	}
	// Each is damaged for good before the one that is read ahead of it.
	for _, name := range []string{"backup/shop/" + incr + "/backup.manifest", "archive/shop/archive.info", "backup/shop/backup.info"} {
		path := filepath.Join(root, name)
		sound, err := os.ReadFile(path)
		must(t, err)
		for _, damaged := range [][]byte{nil, sound[:20], sound[:len(sound)-16], flipAt(9)(slices.Clone(sound)), flipAt(200)(slices.Clone(sound))} {
			must(t, os.WriteFile(path, damaged, 0o600))
			must(t, open())
		}
		rewrite(t, path+copySuffix, flipAt(200))
		wantError(t, open(), sqlstate.DataCorrupted, name+`"`)
		must(t, os.Remove(path))
		wantError(t, open(), sqlstate.DataCorrupted, name+copySuffix)
		rewrite(t, path+copySuffix, flipAt(200))
		must(t, open())
	}
}

func TestDamagedAndLostFiles(t *testing.T) {
	t.Parallel()
	root := pgtest.Fixture(t, blockFixture).Dir
	files := mustOpenTree(t, placeOf(t, root, blockPassphrase), full)
	control, err := files.Open(t.Context(), "global/pg_control")
	must(t, err)
	label, err := files.Open(t.Context(), "backup_label")
	must(t, err)
	for _, file := range []storedFile{control.(*wholeFile).storedFile, label.(*wholeFile).storedFile, largestInBlocks(t, files).storedFile} {
		stored := file.stored()
		path := "/" + stored.Object.Key
		for _, at := range []int64{stored.Offset, stored.Offset + stored.Length/2, stored.End() - 40} {
			rewrite(t, path, flipAt(at))
			_, err := readFile(t, files, file.name)
			// The flip may land on the bit of a map that has its version.
			if !sqlstate.Is(err, sqlstate.FeatureNotSupported) {
				wantError(t, err, sqlstate.DataCorrupted, file.name, path)
			}
			rewrite(t, path, flipAt(at))
		}
		must(t, os.Rename(path, path+".away"))
		_, err := readFile(t, files, file.name)
		wantError(t, err, sqlstate.IOError, "not whole", path)
		must(t, os.Rename(path+".away", path))
	}

	// Compression and the cipher let this through, as they would a block from another file.
	file := largestInBlocks(t, files)
	_, _, err = file.loadMap(t.Context())
	must(t, err)
	file.blocks.checksums[file.entry.ChecksumSize*2-1]++
	data, err := fetch(t, file, repository.Span{Length: file.Size()})
	wantError(t, err, sqlstate.DataCorrupted, "offset 8192", "fails its checksum")
	if page := data[blockSizeUnit:][:blockSizeUnit]; bytes.Count(page, []byte{0xEE}) != len(page) {
		t.Error("the block was handed out")
	}
}

func TestUnfinishedAndExpiredBackups(t *testing.T) {
	t.Parallel()
	root := pgtest.Fixture(t, blockFixture).Dir
	const running = "20270102-000000F"
	must(t, os.Mkdir(filepath.Join(root, "backup/shop", running), 0o700))
	must(t, os.RemoveAll(filepath.Join(root, "backup/shop", diff)))
	r, backups := mustOpen(t, placeOf(t, root, blockPassphrase))
	if len(backups) != 4 || backups[0].Unusable != "" {
		t.Fatalf("the backups are %+v", backups)
	}
	for label, why := range map[string]string{running: "unfinished", diff: "folder is missing", incr: "needs backup " + diff, "20200101-000000F": "expired"} {
		_, err := r.Files(t.Context(), label)
		wantError(t, err, sqlstate.ObjectNotInPrerequisiteState, why)
	}
	must(t, os.RemoveAll(filepath.Join(root, "backup/shop", full)))
	_, err := r.Files(t.Context(), full)
	wantError(t, err, sqlstate.IOError, "expired")
}
