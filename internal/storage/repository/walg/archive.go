package walg

import (
	"context"
	"io"
	"regexp"
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/repository/basebackup"
)

// walName leaves out what else the folder has: backup histories, maps of changed pages, and JSON.
var walName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[0-9A-F]{24}(?:\.partial)?|[0-9A-F]{8}\.history)(?:\.(?:lz4|zst|br|lzma|gz|lzo))?$`)
})

// archive is the folder of WAL, which all the clusters of a prefix share.
type archive struct {
	folder repository.Archive
	prefix *prefix
}

func (p *prefix) Archive(context.Context, string) (repository.Archive, error) {
	return archive{basebackup.WALFolder(p.place.Store, p.wal), p}, nil
}

// IsPlain implements repository.Plain. Only an object itself says whether it is encrypted.
func (a archive) IsPlain() bool { return !a.prefix.keys.anyUsed.Load() }

func (a archive) List(ctx context.Context, wanted repository.Segments) ([]blob.Object, error) {
	objects, err := a.folder.List(ctx, wanted)
	return slices.DeleteFunc(objects, func(o blob.Object) bool { return !walName().MatchString(o.Name()) }), err
}

func (a archive) Read(ctx context.Context, object blob.Object) (io.ReadCloser, error) {
	url := a.prefix.place.Store.URL(object.Key)
	if err := checkCompression(url); err != nil {
		return nil, err
	}
	body, err := a.folder.Read(ctx, object)
	if err != nil {
		return nil, err
	}
	plain, err := a.prefix.keys.decrypter(url)(body)
	if err != nil {
		_ = body.Close() // Nothing was written.
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{plain, body}, nil
}
