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
// no page faults, decompression or CRCs to wait for.
type loader struct {
	log     *Log
	loads   map[*file]*load
	running sync.WaitGroup
}

// load is a segment's bytes, once ready has run.
type load struct {
	ready func()
	contents
	err error
	// kept is data in a place that outlasts the load.
	kept []byte

	// Once checking is over, the records from soundFrom to soundTo have passed their CRCs.
	checking           sync.WaitGroup
	soundFrom, soundTo walrecord.LSN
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
	l.contents, l.err = f.load(int(log.segmentSize))
	if l.err == nil {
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

// startAfter starts to load and check the segments that follow one, if there is a core to spare.
func (d *loader) startAfter(start walrecord.LSN) {
	for range min(max(int(aheadBytes/d.log.segmentSize), 1), 2*(runtime.GOMAXPROCS(0)-1)) {
		start += d.log.segmentSize
		copies := d.log.copies(start)
		if len(copies) == 0 || d.loads[copies[0].file] != nil {
			continue
		}
		f := copies[0].file
		l := d.entry(f)
		l.checking.Add(1)
		d.running.Go(func() {
			defer l.checking.Done()
			l.ready()
			// The reader will meet the same failure, if it comes that far.
			_ = source.Guard(f.files, func() error { l.check(d.log, f); return nil })
		})
	}
}

// check finds how far the records that start in a segment pass their CRCs. That also maps their pages in.
func (l *load) check(log *Log, f *file) {
	c := log.cursorIn(f.start, l.data)
	for at := f.start; l.soundFrom == 0; at += pageSize {
		if c.turnTo(at) != noFlaw {
			return
		}
		l.soundFrom = c.firstRecord()
	}
	if l.isMapped {
		opened, _ := f.mapped() // It has succeeded.
		opened.ReadAhead()
	}
	for l.soundTo = l.soundFrom; ; l.soundTo = c.record.End {
		if _, problem := c.read(l.soundTo); problem != noFlaw {
			return
		}
	}
}

// soundAfter returns how far the records after one are known to pass their CRCs.
func (l *load) soundAfter(r *walrecord.Record) walrecord.LSN {
	if l.checking.Wait(); l.soundFrom == r.Start || l.soundFrom == r.End {
		return l.soundTo
	}
	return 0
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
