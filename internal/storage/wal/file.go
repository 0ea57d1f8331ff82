package wal

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/pgsift/pgsift/internal/format/backup"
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
	// unknownSuffix marks a file that is never opened. It only proves that there is more WAL.
	unknownSuffix bool
	mapped        func() (source.File, error)
}

func newFile(files source.Files, name string, timeline uint32) *file {
	f := &file{files: files, name: name, timeline: timeline}
	f.mapped = sync.OnceValues(func() (source.File, error) {
		if f.unknownSuffix {
			return source.File{}, nil
		}
		return source.OpenWhole(files, name)
	})
	return f
}

func (f *file) path() string { return f.files.Path(f.name) }

// isPartial reports whether the name says that the segment was still being written.
func (f *file) isPartial() bool { return strings.Contains(f.name, ".partial") }

// contents is the start of a file, or all of it.
type contents struct {
	data     []byte
	isMapped bool
	// broken is why a stream gave no more. Its records must vouch for what came before.
	broken error
}

// isSound reports whether data starts as a file of this kind must.
func (f *file) isSound(data []byte) bool {
	if !f.isHistory {
		return isFirstPage(data)
	}
	_, err := backup.DecodeHistory(string(data[:min(len(data), maxHistorySize)]), f.timeline)
	return err == nil
}

// load returns up to limit bytes of the file.
func (f *file) load(limit int) (c contents, err error) {
	err = source.Guard(f.files, func() error {
		opened, err := f.mapped()
		stored := opened.Bytes
		c = contents{data: stored[:min(len(stored), limit)], isMapped: true}
		if err != nil || len(stored) == 0 || f.isSound(stored) {
			return err
		}
		if decode := compressed.Detect(stored); decode != nil {
			c = decompress(decode, stored, limit)
		} else if f.isBrotli(stored) {
			c = decompress(compressed.Brotli, stored, limit)
		}
		return nil
	})
	return c, err
}

func (f *file) isBrotli(stored []byte) bool {
	telling := longHeaderSize
	if f.isHistory {
		telling = maxHistorySize
	}
	return f.isSound(decompress(compressed.Brotli, stored, telling).data)
}

func decompress(decode compressed.Decoder, stored []byte, limit int) contents {
	stream, err := decode(bytes.NewReader(stored))
	if err != nil {
		return contents{broken: err}
	}
	data := make([]byte, limit)
	n, err := io.ReadFull(stream, data)
	return contents{data: data[:n], broken: err}
}

// read returns a copy of the file's first bytes.
func (f *file) read(limit int) (copied []byte, err error) {
	c, err := f.load(limit)
	if err != nil {
		return nil, err
	}
	err = source.Guard(f.files, func() error {
		copied = bytes.Clone(c.data)
		return nil
	})
	return copied, err
}

func (f *file) head() ([]byte, error) { return f.read(longHeaderSize) }

// whyUnreadable says why a segment's contents are neither WAL nor the zeros that await it, or returns "".
func (f *file) whyUnreadable(c contents) string {
	start := c.data[:min(len(c.data), longHeaderSize)]
	switch {
	case f.unknownSuffix:
		return fmt.Sprintf("%q has a suffix that pgsift does not know", f.path())
	case len(start) < longHeaderSize && f.isPartial():
		return ""
	case len(start) < longHeaderSize:
		return f.describeShort(c)
	case isFirstPage(start) || isZero(start):
		return ""
	}
	return fmt.Sprintf("%q is not WAL: it is damaged, encrypted, or compressed in a way that pgsift does not read", f.path())
}

func (f *file) describeShort(c contents) string {
	if c.broken != nil {
		return fmt.Sprintf("%q is cut short or damaged: after %d bytes it does not decompress (%v)", f.path(), len(c.data), c.broken)
	}
	return fmt.Sprintf("%q is cut short: it has %d bytes", f.path(), len(c.data))
}

// release frees the page tables of the file, so that WAL which has been read does not count as memory in use.
func (f *file) release() {
	opened, _ := f.mapped() // A file that could not be mapped has none.
	opened.Release()
}
