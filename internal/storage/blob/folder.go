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
	if info.IsDir() {
		return Object{Key: key, IsFolder: true}
	}
	return Object{Key: key, Size: info.Size(), Version: fmt.Sprint(info.Size(), "-", info.ModTime().UnixNano())}
}

// regularFile takes what a Stat returned, and anything but a file for missing.
func regularFile(key string, info fs.FileInfo, err error) (Object, error) {
	if errors.Is(err, syscall.ENOTDIR) || err == nil && !info.Mode().IsRegular() {
		return Object{}, fs.ErrNotExist
	}
	if err != nil {
		return Object{}, err
	}
	return objectOf(key, info), nil
}

func (l local) List(ctx context.Context, folder, after string) iter.Seq2[Object, error] {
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
			if ctx.Err() != nil {
				yield(Object{}, context.Cause(ctx))
				return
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

func (l local) Stat(ctx context.Context, key string) (Object, error) {
	if ctx.Err() != nil {
		return Object{}, context.Cause(ctx)
	}
	info, err := os.Stat(l.URL(key))
	object, err := regularFile(key, info, err)
	if err != nil {
		return Object{}, source.FileError(l.URL(key), err)
	}
	return object, nil
}

func (l local) Read(ctx context.Context, object Object, offset, length int64) (io.ReadCloser, error) {
	// Opening what is not a regular file could wait for ever.
	if _, err := l.Stat(ctx, object.Key); err != nil {
		return nil, err
	}
	file, err := os.Open(l.URL(object.Key))
	if err != nil {
		return nil, source.FileError(l.URL(object.Key), err)
	}
	b := &fileBody{ctx: ctx, file: file, object: object, offset: offset}
	b.end, err = b.check(length)
	if err != nil {
		_ = file.Close() // Nothing was written.
		return nil, err
	}
	return b, nil
}

// fileBody is a range of a file, which may be cut or overwritten while it is open.
type fileBody struct {
	ctx         context.Context
	file        *os.File
	object      Object
	offset, end int64
}

// check returns where the next length bytes end.
func (b *fileBody) check(length int64) (end int64, err error) {
	info, err := b.file.Stat()
	if err != nil {
		return 0, source.FileError(b.file.Name(), err)
	}
	end, f := checkExtent(b.object, objectOf(b.object.Key, info), b.offset, length)
	if f != nil {
		return 0, f.explain(b.file.Name(), "")
	}
	return end, nil
}

func (b *fileBody) Read(p []byte) (int, error) {
	if b.offset == b.end {
		return 0, io.EOF
	}
	if b.ctx.Err() != nil {
		return 0, context.Cause(b.ctx)
	}
	left := b.end - b.offset
	n, readErr := b.file.ReadAt(p[:min(int64(len(p)), left)], b.offset)
	if readErr != nil || int64(n) == left {
		if _, err := b.check(left); err != nil {
			return 0, err
		}
	}
	if readErr != nil {
		return 0, source.FileError(b.file.Name(), readErr)
	}
	b.offset += int64(n)
	return n, nil
}

func (b *fileBody) Close() error { return b.file.Close() }
