package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"syscall"

	"github.com/pgsift/pgsift/internal/storage/source"
)

// Local is this host's file system, from its root. It follows links.
var Local Store = local{}

type local struct{}

func (local) URL(key string) string { return "/" + key }

func (local) Close() error { return nil }

func objectOf(key string, info fs.FileInfo) Object {
	return Object{Key: key, IsFolder: info.IsDir(), Size: info.Size(), Version: fmt.Sprint(info.Size(), "-", info.ModTime().UnixNano())}
}

func (l local) List(_ context.Context, folder, after string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		entries, err := os.ReadDir(l.URL(folder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			yield(Object{}, source.FileError(l.URL(folder), err))
			return
		}
		for _, entry := range entries {
			if entry.Name() <= after {
				continue
			}
			object := Object{Key: path.Join(folder, entry.Name())}
			// What cannot be examined is still listed, and fails when it is read.
			if info, err := os.Stat(l.URL(object.Key)); err == nil {
				object = objectOf(object.Key, info)
			}
			if !yield(object, nil) {
				return
			}
		}
	}
}

func (l local) Stat(_ context.Context, key string) (Object, error) {
	info, err := os.Stat(l.URL(key))
	if errors.Is(err, syscall.ENOTDIR) || err == nil && !info.Mode().IsRegular() {
		err = fs.ErrNotExist
	}
	if err != nil {
		return Object{}, source.FileError(l.URL(key), err)
	}
	return objectOf(key, info), nil
}

func (l local) Read(ctx context.Context, object Object, offset, length int64) (io.ReadCloser, error) {
	now, err := l.Stat(ctx, object.Key)
	if err != nil {
		return nil, err
	}
	if length == ToEnd {
		length = max(now.Size-offset, 0)
	}
	if object.Version != "" && object.Version != now.Version || offset+length > now.Size {
		return nil, source.FileError(l.URL(object.Key), errors.New("it has changed, or is cut short"))
	}
	file, err := os.Open(l.URL(object.Key))
	if err != nil {
		return nil, source.FileError(l.URL(object.Key), err)
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, offset, length), file}, nil
}
