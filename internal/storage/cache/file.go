package cache

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/pgsift/pgsift/internal/format/page"
)

const (
	sumSize = 4
	// draftSuffix marks a file that is being written. It gets its real name when it is whole.
	draftSuffix = ".draft"
	writeBuffer = 1 << 20
)

// File is one file of an entry. It has its bytes, and then a CRC for each page of them. So one row
// costs the check of a few pages, not of a gigabyte. Each CRC starts from the file's name and
// size and the page's place in it, which also shows bytes that belong elsewhere.
type File struct {
	entry *Entry
	name  string
	size  int64
	salt  uint32
}

// File returns a file with some number of bytes, which need not exist. Its name is a number, or ListingName.
func (e *Entry) File(name string, size int64) File {
	return File{e, name, size, crc32.ChecksumIEEE(fmt.Appendln(nil, e.key, name, size))}
}

func pagesIn(size int64) int64 { return (size + page.Size - 1) / page.Size }

func sizeWithoutSums(stored int64) int64 {
	pages := (stored + page.Size + sumSize - 1) / (page.Size + sumSize)
	return stored - pages*sumSize
}

// StoredSize is with the CRCs.
func (f File) StoredSize() int64 { return f.size + pagesIn(f.size)*sumSize }

// Path returns where it is, or would be.
func (f File) Path() string { return filepath.Join(f.entry.Dir(), f.name) }

// Remove is for a file that is damaged, and may be gone already.
func (f File) Remove() { _ = os.Remove(f.Path()) }

// Exists goes by the size too, which shows a file that a power failure cut short.
func (f File) Exists() bool {
	info, err := os.Lstat(f.Path())
	return err == nil && info.Size() == f.StoredSize()
}

func (f File) sumOf(start int64, data []byte) uint32 {
	return crc32.Update(f.salt+uint32(start/page.Size), crc32.MakeTable(crc32.Castagnoli), data)
}

// appendSums adds the CRCs of some pages.
func (f File) appendSums(sums []byte, start int64, data []byte) []byte {
	for at := 0; at < len(data); at += page.Size {
		sums = binary.LittleEndian.AppendUint32(sums, f.sumOf(start+int64(at), data[at:min(at+page.Size, len(data))]))
	}
	return sums
}

// IsSound reports whether a page of the mapped file is as it was written.
func (f File) IsSound(mapped []byte, block uint32) bool {
	start := int64(block) * page.Size
	stored := binary.LittleEndian.Uint32(mapped[f.size+int64(block)*sumSize:])
	return f.sumOf(start, mapped[start:min(start+page.Size, f.size)]) == stored
}

// Copy writes the file from a reader, whose own error it returns as it is. Call it under Locked.
func (f File) Copy(data io.Reader) error {
	buffer := make([]byte, min(f.size, writeBuffer))
	return f.write(func(done int64) ([]byte, error) {
		n, err := io.ReadFull(data, buffer[:min(f.size-done, writeBuffer)])
		return buffer[:n], err
	})
}

// Write writes the file from all its bytes.
func (f File) Write(data []byte) error {
	return f.write(func(int64) ([]byte, error) { return data, nil })
}

// write takes whole pages from next. Two that write at once have the same bytes, and the CRCs show any mishap.
func (f File) write(next func(done int64) ([]byte, error)) error {
	if err := f.entry.CheckRoom(f.StoredSize()); err != nil {
		return err
	}
	draft, err := os.OpenFile(f.Path()+draftSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return f.entry.Failure(err)
	}
	if err := errors.Join(f.fill(draft, next), draft.Close()); err != nil {
		_ = os.Remove(draft.Name()) // Otherwise it is evicted in time.
		if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == draft.Name() {
			return f.entry.Failure(err)
		}
		return err
	}
	if err := os.Rename(draft.Name(), f.Path()); err != nil {
		return f.entry.Failure(err)
	}
	f.entry.cache.charge(onDisk(f.StoredSize()))
	return nil
}

func (f File) fill(to io.Writer, next func(done int64) ([]byte, error)) error {
	var sums []byte
	for done := int64(0); done < f.size; {
		data, err := next(done)
		if err != nil {
			return err
		}
		sums = f.appendSums(sums, done, data)
		if _, err := to.Write(data); err != nil {
			return err
		}
		done += int64(len(data))
	}
	_, err := to.Write(sums)
	return err
}

// Read returns the bytes from start to end, unless the file is gone or they fail their check. It reuses a buffer.
func (f File) Read(start, end int64, buffer *[]byte) (data []byte, isSound bool) {
	file, err := os.Open(f.Path())
	if err != nil {
		return nil, false
	}
	defer file.Close() //nolint:errcheck // Nothing was written.
	first := start - start%page.Size
	length := int(min(pagesIn(end)*page.Size, f.size) - first)
	*buffer = slices.Grow((*buffer)[:0], length)
	data = (*buffer)[:length]
	if _, err := file.ReadAt(data, first); err != nil {
		return nil, false
	}
	sums := f.appendSums(nil, first, data)
	stored := make([]byte, len(sums))
	if _, err := file.ReadAt(stored, f.size+first/page.Size*sumSize); err != nil {
		return nil, false
	}
	return data[start-first : end-first], slices.Equal(sums, stored)
}

// ReadFile returns all the bytes of a file whose size is not known, unless it is gone or fails its check.
func (e *Entry) ReadFile(name string) (data []byte, isSound bool) {
	info, err := os.Lstat(filepath.Join(e.Dir(), name))
	if err != nil {
		return nil, false
	}
	size := sizeWithoutSums(info.Size())
	if size <= 0 {
		return nil, false
	}
	return e.File(name, size).Read(0, size, new([]byte))
}
