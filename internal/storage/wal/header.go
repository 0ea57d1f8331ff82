package wal

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Header is what the first page of a segment says of its cluster (XLogLongPageHeaderData).
type Header struct {
	// Release is nil if there is no such page.
	Release               *version.Release
	SystemID              uint64
	Timeline, SegmentSize uint32
}

var segmentName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9A-F]{24}$`) })

// NewestHeader returns that of the last segment in a cluster's pg_wal that has one, and that segment's name. It needs no pg_control.
func NewestHeader(files source.Files) (header Header, name string) {
	names, _ := files.ReadDir(ownFolder) // Without the folder there is none.
	slices.Sort(names)
	for _, base := range slices.Backward(names) {
		name = path.Join(ownFolder, base)
		if segmentName().MatchString(base) && source.Guard(func() error { return header.read(files, name) }) == nil && header.Release != nil {
			return header, name
		}
	}
	return Header{}, ""
}

func (h *Header) read(files source.Files, name string) error {
	file, err := files.Open(name)
	if err != nil || len(file.Bytes) < longHeaderSize {
		return err
	}
	if err := file.CheckPage(0); err != nil || !isFirstPage(file.Bytes) {
		return err
	}
	first := walPage(file.Bytes)
	// A recycled segment has the page of an older timeline than its name.
	timeline, _ := strconv.ParseUint(path.Base(name)[:8], 16, 32)
	*h = Header{version.ByWALPageMagic(first.magic()), first.systemID(), uint32(timeline), first.segmentSize()}
	if !control.IsWALSegmentSize(int64(h.SegmentSize)) {
		h.Release = nil
	}
	return nil
}
