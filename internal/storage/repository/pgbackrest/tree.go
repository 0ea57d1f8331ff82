package pgbackrest

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
)

const (
	// A manifest's names start with one of these targets.
	dataTarget       = "pg_data"
	tablespaceTarget = "pg_tblspc"

	blockExtension = ".pgbi"
)

// tree is a repository.Tree. Its manifest lists every file, so those of the backups that it builds on are never read.
type tree struct {
	stanza *stanza
	*manifest
}

func (s *stanza) openTree(ctx context.Context, label string) (*tree, error) {
	if _, err := s.usable(label); err != nil {
		return nil, err
	}
	m, err := readInfo(ctx, s.store, s.object(label, manifestName), withPassphrase(s.cipher.Pass), func(parsed info) (*manifest, error) {
		m, err := decodeManifest(parsed)
		if err == nil && m.backup.Label != label {
			err = sqlstate.Corrupt("it is the manifest of backup %q", m.backup.Label)
		}
		return m, err
	})
	return &tree{s, m}, repository.Lost(err)
}

// target turns a path in the data directory into the manifest's name for it.
func target(name string) string {
	if strings.HasPrefix(name, tablespaceTarget+"/") {
		return path.Clean(name)
	}
	return path.Join(dataTarget, name)
}

// Path implements repository.Tree.
func (t *tree) Path(name string) string {
	return t.stanza.store.URL(path.Join(t.stanza.folder, t.backup.Label, target(name)))
}

// List implements repository.Tree.
func (t *tree) List(_ context.Context, folder string) ([]string, error) {
	if _, ok := find(t.folders, target(folder)); !ok {
		return nil, source.FileError(t.Path(folder), fs.ErrNotExist)
	}
	return t.list(target(folder)), nil
}

// Open implements repository.Tree. It makes no request.
func (t *tree) Open(_ context.Context, name string) (repository.File, error) {
	value, ok := find(t.files, target(name))
	if !ok {
		return nil, source.FileError(t.Path(name), fs.ErrNotExist)
	}
	entry, err := t.decodeFile(value)
	file := storedFile{t, name, entry}
	switch {
	case err != nil:
		return nil, sqlstate.Corrupt("damaged file %q: %v", t.Path(name), err).WithHint(verifyHint)
	case entry.Size == 0:
		// With bundles, nothing is stored for it.
		return repository.Stored{}, nil
	case entry.MapSize > 0:
		return &blockFile{storedFile: file}, nil
	}
	return &wholeFile{storedFile: file}, nil
}

// TablespaceLocation implements repository.Tree.
func (t *tree) TablespaceLocation(oid uint32) string {
	return t.targets[fmt.Sprint(tablespaceTarget, "/", oid)].Path
}

// Close implements repository.Tree.
func (t *tree) Close() error { return nil }

// storedFile is what whole and block-incremental files have in common.
type storedFile struct {
	tree *tree
	// name is its path in the data directory.
	name  string
	entry fileEntry
}

// Size implements repository.File.
func (f storedFile) Size() int64 { return f.entry.Size }

// object returns where a backup keeps the file's bytes: in a bundle, or with bundle 0 under the file's own name.
func (f storedFile) object(label string, bundle int64) blob.Object {
	name := target(f.name) + f.tree.compression.extension()
	switch {
	case bundle != 0:
		name = "bundle/" + strconv.FormatInt(bundle, 10)
	case f.entry.MapSize > 0:
		name = target(f.name) + blockExtension
	}
	return f.tree.stanza.object(label, name)
}

// stored returns what the manifest's entry points to.
func (f storedFile) stored() repository.Extent {
	return repository.Extent{
		Object: f.object(f.entry.Reference, f.entry.Bundle),
		Span:   repository.Span{Offset: f.entry.BundleOffset, Length: f.entry.StoredSize},
	}
}

// damaged says where damage was found. An object that is missing is not taken for a file that is.
func (f storedFile) damaged(object blob.Object, err error) error {
	if !sqlstate.Is(err, sqlstate.DataCorrupted) || sqlstate.From(err).Hint != "" {
		return repository.Lost(err)
	}
	return sqlstate.Corrupt("damaged copy of %q in %q: %v", f.name, f.tree.stanza.store.URL(object.Key), err).WithHint(verifyHint)
}
