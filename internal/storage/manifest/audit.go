package manifest

import (
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Audit is one comparison of all of a backup with its manifest.
type Audit struct {
	// SizesOnly reads no file.
	SizesOnly bool
	// Checked is told of each file, from several goroutines. An error from it ends the Audit.
	Checked func(name string, bytes int64, failure error) error
}

// Run returns what of the files the manifest cannot vouch for, or "".
func (a Audit) Run(files source.Files) (unproven string, _ error) {
	text, _ := files.ReadFile(backup.LabelFile) // The manifest has it too.
	label, _ := backup.DecodeLabel(string(text))
	m, err := read(files, label.Start)
	if err != nil {
		return "", a.Checked(backup.ManifestFile, 0, err)
	} else if m == nil {
		return "it has no backup_manifest", nil
	}
	f := &Files{Files: files}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, name := range m.Paths() {
		entry, err := m.Entry(name)
		if err == nil && entry.NewHash == nil {
			unproven = "its backup_manifest has sizes but no checksums"
		}
		group.Go(func() error {
			if err != nil {
				return a.Checked(name, 0, source.InFile(files, backup.ManifestFile, err))
			}
			return a.Checked(name, entry.Size, a.compare(f, name, entry))
		})
	}
	if err := group.Wait(); err != nil {
		return "", err
	}
	return unproven, a.findStrangers(files, m)
}

func (a Audit) compare(f *Files, name string, entry *backup.ManifestEntry) error {
	// Recovery settings are added to it after the manifest is written.
	if isChangedForRestore(name) {
		return nil
	}
	size, err := f.Files.Size(name)
	if err := f.match(name, entry, size, err); err != nil || a.SizesOnly {
		return err
	}
	pages, err := f.Files.Open(name)
	if err != nil {
		return err
	}
	pages.ReadAhead()
	defer pages.Release()
	return f.verify(name, entry, pages)
}

func isChangedForRestore(name string) bool {
	return slices.Contains([]string{backup.ManifestFile, "postgresql.auto.conf", "recovery.signal", "standby.signal", "pg_wal"}, name)
}

// findStrangers reports the files that lie in the manifest's folders, and are not in it.
func (a Audit) findStrangers(files source.Files, m *backup.Manifest) error {
	folders := map[string]bool{}
	for _, name := range m.Paths() {
		for ; name != "." && !strings.HasPrefix(name, "pg_wal/"); name = path.Dir(name) {
			folders[path.Dir(name)] = true
		}
	}
	for folder := range folders {
		names, _ := files.ReadDir(folder) // Its files have been reported.
		for _, name := range names {
			name = path.Join(folder, name)
			if entry, _ := m.Entry(name); entry != nil || folders[name] || isChangedForRestore(name) || !m.CouldName(name) {
				continue
			}
			// Only a file can be opened.
			if _, err := files.Open(name); err != nil {
				continue
			}
			if err := a.Checked(name, 0, source.InFile(files, name, sqlstate.Corrupt("it is not in the backup's manifest"))); err != nil {
				return err
			}
		}
	}
	return nil
}
