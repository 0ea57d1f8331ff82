package blob

import (
	"context"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Open returns the store that a path or a URL lies in, and its key there. It does not ask whether
// anything is there. The store outlives ctx, and the caller closes it.
func Open(ctx context.Context, location string, settings Settings) (store Store, key string, err error) {
	l, err := parseLocation(location)
	if err != nil {
		return nil, "", err
	}
	if l.scheme != "file" {
		return nil, "", sqlstate.Unsupported("reading %s:// URLs", l.scheme)
	}
	return Local, l.key, nil
}
