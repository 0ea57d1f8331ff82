package wal

import (
	"runtime"
	"sync"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// aheadBytes bounds the segments that are being read in or decompressed before they are needed.
const aheadBytes = 64 << 20

// loader brings segments in on other goroutines, so that a Reader's own has
// neither page faults nor decompression to wait for.
type loader struct {
	log     *Log
	loads   map[*file]*load
	running sync.WaitGroup
}

// load is a segment's bytes, once ready has run.
type load struct {
	ready    func()
	data     []byte
	isMapped bool
	err      error
	// kept is data in a place that outlasts the load.
	kept []byte
}

func (d *loader) entry(f *file) *load {
	l := d.loads[f]
	if l == nil {
		l = &load{}
		l.ready = sync.OnceFunc(func() { l.fill(d.log, f) })
		d.loads[f] = l
	}
	return l
}

func (l *load) fill(log *Log, f *file) {
	if l.data, l.isMapped, l.err = f.contents(int(log.segmentSize)); l.err == nil {
		l.err = source.Guard(f.files, func() error {
			if isFirstPage(l.data) {
				return log.checkOwner(f, l.data)
			}
			return nil
		})
	}
	if l.err != nil {
		l.data = nil
	}
}

func (d *loader) await(f *file) *load {
	l := d.entry(f)
	l.ready()
	return l
}

// startAfter starts to load the segments that follow one.
func (d *loader) startAfter(start walrecord.LSN) {
	for range min(max(int(aheadBytes/d.log.segmentSize), 1), runtime.GOMAXPROCS(0)+1) {
		start += d.log.segmentSize
		copies := d.log.copies(start)
		if len(copies) == 0 || d.loads[copies[0].file] != nil {
			continue
		}
		f := copies[0].file
		l := d.entry(f)
		d.running.Go(func() {
			if l.ready(); l.isMapped && len(l.data) > 0 {
				// The reader will meet the same failure, if it comes that far.
				_ = source.Guard(f.files, func() error { touch(f, l.data); return nil })
			}
		})
	}
}

// touch maps in the pages that have been written, which a recycled segment has none of.
func touch(f *file, data []byte) {
	for offset := 0; offset+shortHeaderSize <= len(data); offset += pageSize {
		if walPage(data[offset:]).address() != f.start+walrecord.LSN(offset) {
			return
		}
		if offset == 0 {
			f.files.ReadAhead(data)
		}
	}
}

// dropBefore lets go of the segments that start before a position.
func (d *loader) dropBefore(start walrecord.LSN) {
	for f := range d.loads {
		if f.start < start {
			delete(d.loads, f)
			d.running.Go(f.release)
		}
	}
}
