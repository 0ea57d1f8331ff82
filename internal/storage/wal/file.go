package wal

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"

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
	*mapping
}

// mapping is a file's, once it has one.
type mapping struct {
	// all counts those of the whole Log.
	all    *atomic.Int32
	mu     sync.Mutex
	opened *source.File
}

// maxMappings is a quarter of what Linux allows a process. Further segments are read, so their number has no limit.
var maxMappings int32 = 16384

func (s *stock) newFile(files source.Files, name string, timeline uint32) *file {
	return &file{files: files, name: name, timeline: timeline, mapping: &mapping{all: s.mappings}}
}

// open maps the file once, and tries again after a failure.
func (f *file) open() (source.File, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.unknownSuffix:
		return source.File{}, nil
	case f.opened != nil:
		return *f.opened, nil
	case f.all.Load() >= maxMappings:
		data, err := f.files.ReadFile(f.name)
		return source.File{Bytes: data}, err
	}
	opened, err := source.OpenWhole(f.files, f.name)
	if err == nil {
		f.opened = &opened
		f.all.Add(1)
	}
	return opened, err
}

// mapped returns the zero File unless there is a mapping.
func (m *mapping) mapped() source.File {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.opened == nil {
		return source.File{}
	}
	return *m.opened
}

func (f *file) path() string { return f.files.Path(f.name) }

// isPartial reports whether the name says that the segment was still being written.
func (f *file) isPartial() bool { return strings.Contains(f.name, ".partial") }

// contents is the start of a file, or all of it.
type contents struct {
	data []byte
	// blank counts the bytes of the empty pages that are left off after data.
	blank    int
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
	err = source.Guard(func() error {
		opened, err := f.open()
		stored := opened.Bytes
		c = contents{data: stored[:min(len(stored), limit)], isMapped: f.mapped().Bytes != nil}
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
	err = source.Guard(func() error {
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
func (f *file) release() { f.mapped().Release() }
