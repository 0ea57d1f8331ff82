// Package manifest holds a base backup's files to its backup_manifest.
//
// To read every file, as pg_verifybackup does, would make one row cost as much as the whole backup. So a
// file's size is checked when it is used, and its checksum only where nothing cheaper would show damage:
// if it is small, if it has a page of zeros, or if a scan reads it and its pages have no checksums of their own.
package manifest

import (
	"bytes"
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/base/lasting"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/source"
)

const (
	// SmallFile covers most catalogs, and the segments of pg_xact.
	SmallFile = 1 << 20
	// ScannedShare makes a file count as scanned once one page in so many has been read.
	ScannedShare = 8
)

// Files is a backup's files, which fail if they are not as its manifest has them.
type Files struct {
	source.Files
	pageChecksums bool
	// manifest gives nil if the backup has none, or if it is itself damaged.
	manifest func() (*backup.Manifest, error)
	// passed has the names whose checksums are right.
	passed sync.Map
}

// Hold starts to read the manifest of a backup whose WAL starts at a position. The files must stay open until Check has returned.
func Hold(files source.Files, cluster *control.File, start uint64) *Files {
	f := &Files{Files: files, pageChecksums: cluster.Checksums}
	f.manifest = lasting.Func(func() (*backup.Manifest, error) { return read(files, start) })
	go f.manifest() //nolint:errcheck // Check reports it.
	return f
}

func read(files source.Files, start uint64) (*backup.Manifest, error) {
	text, err := files.ReadFile(backup.ManifestFile)
	if source.IsMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	const hint = "Copy it again from the original backup."
	m, err := backup.DecodeManifest(text)
	switch {
	case err != nil:
		return nil, sqlstate.Corrupt("%q is damaged: %v", files.Path(backup.ManifestFile), err).WithHint(hint)
	case start == 0:
		// The label is lost, and only an audit goes on without it.
	case m.Start > start:
		return nil, sqlstate.Corrupt("%q is of a later backup than %s is", files.Path(backup.ManifestFile), backup.LabelFile).WithHint(hint)
	case m.Start != 0 && m.Start < start:
		// A cluster keeps the manifest that it was restored from, and some tools back that up too.
		return nil, nil
	}
	return m, nil
}

// Check fails if the manifest is damaged, or the files that say where replay starts are not the backup's.
func (f *Files) Check() error {
	if _, err := f.manifest(); err != nil {
		return err
	}
	for _, name := range []string{backup.LabelFile, control.Path} {
		if _, err := f.ReadFile(name); err != nil {
			return err
		}
	}
	return nil
}

// expect returns a file's entry, or nil if it is not held to one. size and failure are what came of looking at the file.
func (f *Files) expect(name string, size int64, failure error) (*backup.ManifestEntry, error) {
	m, _ := f.manifest()
	// People edit the configuration files and the tablespace map before they restore.
	if m == nil || !source.HoldsData(name) && name != backup.LabelFile || failure != nil && !source.IsMissing(failure) {
		return nil, failure
	}
	entry, err := m.Entry(name)
	switch {
	case err != nil:
		return nil, source.InFile(f, backup.ManifestFile, err)
	case entry == nil && failure != nil:
		return nil, failure
	case entry == nil:
		return nil, source.InFile(f, name, sqlstate.Corrupt("it is not in the backup's manifest"))
	}
	if err := f.match(name, entry, size, failure); err != nil {
		return nil, err
	}
	return entry, nil
}

// match fails unless a file is there, with the size of its entry.
func (f *Files) match(name string, entry *backup.ManifestEntry, size int64, failure error) error {
	switch {
	case source.IsMissing(failure):
		// Not UndefinedFile: a lost file must not pass for one that never was.
		return sqlstate.Corrupt("file %q is missing, but is in the backup's manifest", f.Path(name)).WithHint(source.RestoreHint)
	case failure == nil && size != entry.Size:
		return source.InFile(f, name, sqlstate.Corrupt("it has %d bytes, but %d in the backup's manifest", size, entry.Size))
	}
	return failure
}

func (f *Files) verify(name string, entry *backup.ManifestEntry, pages source.File) error {
	if _, again := f.passed.Load(name); again || entry.NewHash == nil {
		return nil
	}
	return source.Guard(func() error {
		if err := pages.CheckAll(); err != nil {
			return err
		}
		digest := entry.NewHash()
		digest.Write(pages.Bytes)
		if !bytes.Equal(digest.Sum(nil), entry.Checksum) {
			return source.InFile(f, name, sqlstate.Corrupt("its checksum is not the one in the backup's manifest"))
		}
		f.passed.Store(name, struct{}{})
		return nil
	})
}

// Size implements source.Files.
func (f *Files) Size(name string) (int64, error) {
	size, err := f.Files.Size(name)
	if _, err := f.expect(name, size, err); err != nil {
		return 0, err
	}
	return size, nil
}

// ReadFile implements source.Files.
func (f *Files) ReadFile(name string) ([]byte, error) {
	data, err := f.Files.ReadFile(name)
	entry, err := f.expect(name, int64(len(data)), err)
	if entry != nil {
		err = f.verify(name, entry, source.File{Bytes: data})
	}
	if err != nil {
		return nil, err
	}
	return data, nil
}

// Open implements source.Files.
func (f *Files) Open(name string) (source.File, error) {
	pages, err := f.Files.Open(name)
	entry, err := f.expect(name, int64(len(pages.Bytes)), err)
	switch {
	case entry == nil:
		return pages, err
	case entry.Size <= SmallFile:
		return pages, f.verify(name, entry, pages)
	}
	verify := lasting.Func(func() (struct{}, error) { return struct{}{}, f.verify(name, entry, pages) })
	var read atomic.Int64
	check := func(block uint32) error {
		if err := pages.CheckPage(block); err != nil {
			return err
		}
		isZeros := (*page.Page)(pages.Bytes[block*page.Size:]).IsNew()
		if isZeros || !f.pageChecksums && read.Add(1)*page.Size*ScannedShare >= entry.Size {
			_, err := verify()
			return err
		}
		return nil
	}
	return source.File{Bytes: pages.Bytes, Check: check, Pager: pages.Pager}, nil
}
