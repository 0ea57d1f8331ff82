// Package blob reads objects from where backups are kept: a folder, S3, GCS, Azure or SFTP. It has no way to write.
//
// A Store retries what its vendor says to retry, and every error that it returns is ready to
// show, with no secret in it. Only an object that the store says is not there gives one that IsMissing.
package blob

import (
	"bytes"
	"context"
	"io"
	"iter"
	"path"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Store is a bucket, a container or a whole file system. It is safe for many goroutines.
// Keys are paths from its root, with no slash at either end. The root itself is "".
type Store interface {
	// URL returns a key as the user would write it.
	URL(key string) string
	// List yields what lies directly in a folder, with a name greater than after, in the order of the names' bytes.
	// A folder that does not exist is empty.
	List(ctx context.Context, folder, after string) iter.Seq2[Object, error]
	// Stat is for an object, not a folder.
	Stat(ctx context.Context, key string) (Object, error)
	// Read returns exactly length bytes from an offset, or all the rest for ToEnd. If the object
	// has fewer, or has a Version and is no longer that one, it or the reader fails.
	Read(ctx context.Context, object Object, offset, length int64) (io.ReadCloser, error)
	Close() error
}

// ToEnd is the length that reads the rest of an object.
const ToEnd = -1

// Object is an entry of a Store. Read needs only its Key.
type Object struct {
	Key      string
	IsFolder bool
	Size     int64
	// Version changes when the object does. It is "" if that is not known.
	Version string
	// Identity lets a cache keep an object whose Version is not known. It is for a
	// caller who knows from a manifest what the bytes are, and differs if they do.
	Identity string
}

// Name returns the last part of the key.
func (o Object) Name() string { return path.Base(o.Key) }

// IsMissing reports whether err says that an object does not exist.
func IsMissing(err error) bool { return sqlstate.Is(err, sqlstate.UndefinedFile) }

// ReadAll is Read into memory.
func ReadAll(ctx context.Context, store Store, object Object, offset, length int64) ([]byte, error) {
	body, err := store.Read(ctx, object, offset, length)
	if err != nil {
		return nil, err
	}
	defer body.Close() //nolint:errcheck // Nothing was written.
	// A length comes from a manifest that may be damaged, so it is believed only so far.
	const maxReserved = 8 << 20
	var data bytes.Buffer
	data.Grow(int(min(max(length, 0), maxReserved)) + bytes.MinRead)
	_, err = data.ReadFrom(body)
	return data.Bytes(), err
}

// ListAll is List from the start, into memory.
func ListAll(ctx context.Context, store Store, folder string) (objects []Object, err error) {
	for object, err := range store.List(ctx, folder, "") {
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}
