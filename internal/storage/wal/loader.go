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
	log *Log
	// kept, unless it is nil, has the segments, and whoever reads them divides the work.
	kept    *Kept
	loads   map[*file]*load
	running sync.WaitGroup
	// anyFailed says that a file which was awaited could not be opened.
	anyFailed bool
}

// load is a segment's bytes, once ready has run.
type load struct {
	ready func()
	contents
	err error

	// Once checking is over, the records from soundFrom to soundTo have passed their CRCs.
	checking           sync.WaitGroup
	soundFrom, soundTo walrecord.LSN
}

func (d *loader) entry(f *file) *load {
	l := d.loads[f]
	if l == nil {
		l = &load{}
		l.ready = sync.OnceFunc(func() { l.contents, l.err = d.fetch(f) })
		d.loads[f] = l
	}
	return l
}

func (d *loader) fetch(f *file) (contents, error) {
	if d.kept != nil {
		return d.kept.contentsOf(f)
	}
	return d.log.loadSegment(f)
}

// loadSegment returns no bytes of one that is another cluster's.
func (l *Log) loadSegment(f *file) (contents, error) {
	c, err := f.load(int(l.segmentSize))
	if err == nil {
		err = source.Guard(func() error {
			if isFirstPage(c.data) {
				return l.checkOwner(f, c.data)
			}
			return nil
		})
	}
	if err != nil {
		c.data = nil
	}
	return c, err
}

func (d *loader) await(f *file) *load {
	l := d.entry(f)
	l.ready()
	d.anyFailed = d.anyFailed || l.err != nil
	return l
}

// startAfter starts to load and check the segments that follow one, if there is a core to spare.
func (d *loader) startAfter(start walrecord.LSN) {
	if d.kept != nil {
		return
	}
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
			_ = source.Guard(func() error { l.check(d.log, f); return nil })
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
		f.mapped().ReadAhead()
	}
	for l.soundTo = l.soundFrom; ; l.soundTo = c.record.End {
		if _, problem := c.read(l.soundTo); problem != noFlaw {
			return
		}
	}
}

// soundAfter returns how far the records after one are known to pass their CRCs.
func (l *load) soundAfter(r *walrecord.Record) walrecord.LSN {
	l.checking.Wait()
	if l.soundFrom == r.Start || l.soundFrom == r.End {
		return l.soundTo
	}
	return 0
}

// dropBefore lets go of the segments that start before a position.
func (d *loader) dropBefore(start walrecord.LSN) {
	for f := range d.loads {
		if f.start < start {
			delete(d.loads, f)
			if d.kept == nil {
				d.running.Go(f.release)
			}
		}
	}
}
