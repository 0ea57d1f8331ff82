package wal

import (
	"bytes"
	"io"
	"strings"
	"sync"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/compressed"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// maxHistorySize is room for thousands of timelines.
const maxHistorySize = 1 << 20

// file is a segment or a history file, which may be compressed.
type file struct {
	files    source.Files
	name     string
	timeline uint32
	start    walrecord.LSN
	// own is set in the cluster's pg_wal.
	own, isHistory bool
	mapped         func() ([]byte, error)
}

func newFile(files source.Files, name string, timeline uint32) *file {
	return &file{files: files, name: name, timeline: timeline, mapped: sync.OnceValues(func() ([]byte, error) { return files.Map(name) })}
}

func (f *file) path() string { return f.files.Path(f.name) }

// isPartial reports whether the name says that the segment was still being written.
func (f *file) isPartial() bool { return strings.Contains(f.name, ".partial") }

// contents returns up to limit bytes of the file, and whether they are the mapped ones.
// A stream that breaks off gives what came before, which its records must then vouch for.
func (f *file) contents(limit int) (data []byte, isMapped bool, err error) {
	err = source.Guard(f.files, func() error {
		stored, err := f.mapped()
		decode := compressed.Detect(stored)
		if decode == nil {
			data, isMapped = stored[:min(len(stored), limit)], true
			return err
		}
		if stream, err := decode(bytes.NewReader(stored)); err == nil {
			data = make([]byte, limit)
			n, _ := io.ReadFull(stream, data)
			data = data[:n]
		}
		return nil
	})
	return data, isMapped, err
}

// read returns a copy of the file's first bytes.
func (f *file) read(limit int) (copied []byte, err error) {
	data, _, err := f.contents(limit)
	if err != nil {
		return nil, err
	}
	err = source.Guard(f.files, func() error {
		copied = bytes.Clone(data)
		return nil
	})
	return copied, err
}

func (f *file) head() ([]byte, error) { return f.read(longHeaderSize) }

func (f *file) readHistory() ([]byte, error) { return f.read(maxHistorySize) }

// release frees the page tables of the file, so that WAL which has been read does not count as memory in use.
func (f *file) release() {
	if stored, _ := f.mapped(); len(stored) > 0 { // A file that could not be mapped has none.
		f.files.Release(f.name, stored)
	}
}
