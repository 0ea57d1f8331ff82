package repository

import (
	"context"

	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/tarscan"
)

// Mappable is a File whose bytes may lie as they are in a file of this host. To map that spares a copy.
type Mappable interface {
	// Mapping returns nil if the File must be fetched. It unpacks nothing.
	Mapping(ctx context.Context) (*Mapping, error)
}

// Mapping says where on this host a File's bytes are.
type Mapping struct {
	// Path is a file of Size bytes, in which they start at Offset.
	Path         string
	Size, Offset int64
	// Unpacked is nil for a file of the backup itself.
	Unpacked Unpacked
}

// Unpacked is a file in the cache, which may be absent or damaged at any time.
type Unpacked interface {
	// Ensure unpacks the file unless it is there. One that is damaged does not count.
	Ensure(ctx context.Context, isDamaged bool) error
	// IsSound reports whether a page of the mapped file is as it was written.
	IsSound(mapped []byte, block uint32) bool
	// Failure explains an error in the use of the file.
	Failure(err error) error
}

// Mapping implements Mappable. It leaves an object that is lost, cut or changed for Fetch to report.
func (s Stored) Mapping(ctx context.Context) (*Mapping, error) {
	// Pages are read as aligned words.
	if s.Store != blob.Local || s.Offset%tarscan.BlockSize != 0 {
		return nil, nil
	}
	now, err := s.Store.Stat(ctx, s.Object.Key)
	if err == nil && now.Size >= s.End() && (s.Object.Version == "" || s.Object.Version == now.Version) {
		return &Mapping{Path: s.Store.URL(now.Key), Size: now.Size, Offset: s.Offset}, nil
	}
	return nil, ctx.Err()
}
