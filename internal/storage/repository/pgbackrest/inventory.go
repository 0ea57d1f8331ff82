package pgbackrest

import (
	"context"
	"io"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

// Names implements repository.Inventory.
func (t *tree) Names(context.Context, bool) (names []string, _ error) {
	for _, file := range t.files {
		names = append(names, strings.TrimPrefix(string(file.key), dataTarget+"/"))
	}
	return names, nil
}

// Prove implements repository.Inventory.
func (t *tree) Prove(ctx context.Context, name string, sizeOnly bool) (int64, error) {
	file, err := t.Open(ctx, name)
	if err != nil {
		return 0, err
	}
	switch file := file.(type) {
	case *wholeFile:
		if err = file.checkSize(ctx); err == nil && !sizeOnly {
			err = file.damaged(file.stored().Object, file.unpack(ctx, io.Discard))
		}
	case *blockFile:
		if err = file.checkSize(ctx); err == nil && !sizeOnly {
			err = file.Fetch(ctx, []repository.Span{{Length: file.Size()}}, func(int64, []byte) error { return nil })
		}
	}
	return file.Size(), err
}

func (f storedFile) checkSize(ctx context.Context) error {
	stored := f.stored()
	found, err := f.tree.stanza.store.Stat(ctx, stored.Object.Key)
	if err == nil && (found.Size < stored.End() || f.entry.Bundle == 0 && found.Size != stored.End()) {
		err = sqlstate.Corrupt("it has %d bytes, but the manifest says %d", found.Size, stored.End())
	}
	return f.damaged(stored.Object, err)
}
