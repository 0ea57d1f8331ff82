package wal

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Kept has a log's segments at hand for any number of readers. Each is brought in when it is
// first needed, and stays: where it lies if it is plain, or else in a copy. It is safe for many goroutines.
type Kept struct {
	log  *Log
	keep func([]byte) ([]byte, error)
	// segments has the copies of each, by where it starts, and files the same by file. Neither map changes.
	segments map[walrecord.LSN][]*keptCopy
	files    map[*file]*keptCopy
	finders  sync.Pool
}

type keptCopy struct {
	part
	loading sync.Mutex
	loaded  atomic.Pointer[contents]
}

// NewKept reads nothing yet. keep returns a lasting copy of a decompressed segment.
func (l *Log) NewKept(keep func([]byte) ([]byte, error)) *Kept {
	k := &Kept{log: l, keep: keep, segments: map[walrecord.LSN][]*keptCopy{}, files: map[*file]*keptCopy{}}
	for start := range l.segments {
		for _, p := range l.copies(start) {
			k.files[p.file] = &keptCopy{part: p}
			k.segments[start] = append(k.segments[start], k.files[p.file])
		}
	}
	k.finders.New = func() any { return k.newFinder() }
	return k
}

func (k *Kept) contentsOf(f *file) (contents, error) { return k.load(k.files[f]) }

// load tries again after a failure, which may have been the network's.
func (k *Kept) load(c *keptCopy) (contents, error) {
	if loaded := c.loaded.Load(); loaded != nil {
		return *loaded, nil
	}
	c.loading.Lock()
	defer c.loading.Unlock()
	if loaded := c.loaded.Load(); loaded != nil {
		return *loaded, nil
	}
	loaded, err := k.log.loadSegment(c.file)
	if err == nil && !loaded.isMapped {
		loaded.trim(int(k.log.segmentSize))
		loaded.data, err = k.keep(loaded.data)
		c.release()
	}
	if err != nil {
		return contents{}, err
	}
	c.loaded.Store(&loaded)
	return loaded, nil
}

// trim leaves off the empty pages of which a segment that was switched early mostly consists.
func (c *contents) trim(segmentSize int) {
	if len(c.data) != segmentSize {
		return
	}
	used := segmentSize
	for used > pageSize && isZero(c.data[used-pageSize:][:shortHeaderSize]) {
		used -= pageSize
	}
	c.data, c.blank = c.data[:used], segmentSize-used
}

// Has reports whether there is a file for the segment that holds a position.
func (k *Kept) Has(at walrecord.LSN) bool { return len(k.segments[k.log.segmentOf(at)]) > 0 }

// Release frees the page tables of the segment that holds a position, so that WAL which has been read does not count as memory in use.
func (k *Kept) Release(at walrecord.LSN) {
	for _, c := range k.segments[k.log.segmentOf(at)] {
		c.release()
	}
}

// NewReader returns one whose first record starts at a position, and follows the one at previous unless that is 0.
// It starts no goroutine.
func (k *Kept) NewReader(from, previous walrecord.LSN) *Reader {
	r := k.log.NewReader(from)
	r.previous, r.loader.kept = previous, k
	return r
}

// NewReaderWithin returns one at the first record that a page's header announces between two pages
// of a segment, or nil. Only a reader that comes from before can confirm that record. Call it under source.Guard.
func (k *Kept) NewReaderWithin(from, to walrecord.LSN) *Reader {
	r, start := k.NewReader(0, 0), k.log.segmentOf(from)
	for which, c := range k.segments[start] {
		r.choose(start, which)
		for at := from; at < to && r.turnTo(at) == noFlaw; at += pageSize {
			r.next = r.firstRecord()
			if r.next != 0 {
				c.mapped().ReadAhead()
				return r
			}
		}
	}
	return nil
}

// Identified is source.Files that can tell whether a file is still the same without reading it.
type Identified interface {
	// Identity changes if the file does. It is "" if that cannot be promised, or if nothing may be kept about the file.
	Identity(name string) string
}

// IdentityOf returns "" unless the files are Identified.
func IdentityOf(files source.Files, name string) string {
	if identified, is := files.(Identified); is {
		return identified.Identity(name)
	}
	return ""
}

// Identity returns text that changes if any copy of the segment that holds a position does, or comes or goes. It is "" if that cannot be promised.
func (k *Kept) Identity(at walrecord.LSN) string {
	all := []byte("copies:")
	for _, c := range k.segments[k.log.segmentOf(at)] {
		identity := IdentityOf(c.files, c.name)
		if identity == "" {
			return ""
		}
		all = fmt.Appendf(all, "%q %d %q\n", c.name, c.limit, identity)
	}
	return string(all)
}
