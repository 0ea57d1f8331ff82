package repository

import (
	"context"
	"path"
)

// EntriesAtMost is what one request lists.
const EntriesAtMost = 999

// ParentOf returns the key of the folder that holds a key. That of a store's root is the root.
func ParentOf(key string) string { return path.Dir("/" + key)[1:] }

// At returns the place of another key in the same store.
func (p Place) At(ctx context.Context, key string) (Place, error) {
	p.Key, p.Entries = key, nil
	for object, err := range p.Store.List(ctx, key, "") {
		if err != nil {
			return Place{}, err
		}
		p.Entries = append(p.Entries, object)
		if len(p.Entries) == EntriesAtMost {
			break
		}
	}
	return p, nil
}
