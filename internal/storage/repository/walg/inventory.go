package walg

import (
	"context"
	"path"
	"slices"

	"github.com/pgsift/pgsift/internal/storage/source"
)

// Names implements repository.Inventory. WAL-G records no checksums, so a part has only those of its
// compression and encryption, which pass when it is read to its end.
func (t *tree) Names(ctx context.Context, sizesOnly bool) (names []string, _ error) {
	if sizesOnly {
		return nil, nil
	}
	for _, l := range t.layers {
		if _, err := l.tars.List(ctx, "."); err != nil {
			return nil, err
		}
	}
	// The list does not tell a file from an empty folder, which only the server's own folders are sure not to have.
	for folder, entries := range t.folders {
		for _, entry := range entries {
			if name := path.Join(folder, entry); source.HoldsData(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names, nil
}

// Prove implements repository.Inventory.
func (t *tree) Prove(ctx context.Context, name string, _ bool) (int64, error) {
	file, err := t.Open(ctx, name)
	if err != nil {
		return 0, err
	}
	return file.Size(), nil
}
