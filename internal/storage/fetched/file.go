package fetched

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/value/spill"
)

const (
	// A reader that gave no notice gets firstWindow pages around the one that it wants. The window doubles
	// every missesPerDoubling, so one row stays cheap, and a walk of an index soon comes in large pieces.
	firstWindow       = 4
	missesPerDoubling = 3
	doublings         = 7
	// gatherFor lets a bitmap scan name all of its next pages before any is asked for.
	gatherFor = 200 * time.Microsecond
)

type pageState uint8

const (
	absent pageState = iota
	// promised is a page that some goroutine is fetching, or is about to.
	promised
	present
)

// file is a Tree's file, of which the pages that were needed so far are in a region.
type file struct {
	*scratch
	path   string
	source repository.File
	region spill.Region
	// meter is nil unless progress is shown. offset is the file's in its fork.
	meter  *meter
	offset int64

	mu      sync.Mutex
	changed sync.Cond
	states  []pageState
	misses  int
	// gathered has what was read ahead and is still to be asked for.
	gathered []repository.Span
}

func (s *scratch) newFile(path string, source repository.File) (*file, error) {
	region, err := s.regions.Region(source.Size())
	if err != nil {
		return nil, err
	}
	f := &file{scratch: s, path: path, source: source, region: region, states: make([]pageState, (source.Size()+page.Size-1)/page.Size)}
	f.changed.L = &f.mu
	return f, nil
}

func (f *file) blocks() uint32 { return uint32(len(f.states)) }

// promise marks the absent pages from first up to end, and appends them to spans. The caller holds mu.
func (f *file) promise(spans []repository.Span, first, end uint32) []repository.Span {
	for block := first; block < min(end, f.blocks()); block++ {
		if f.states[block] != absent {
			continue
		}
		f.states[block] = promised
		start := int64(block) * page.Size
		length := min(page.Size, f.source.Size()-start)
		if last := len(spans) - 1; last >= 0 && spans[last].End() == start {
			spans[last].Length += length
		} else {
			spans = append(spans, repository.Span{Offset: start, Length: length})
		}
	}
	return spans
}

func (f *file) statesOf(span repository.Span) []pageState {
	return f.states[span.Offset/page.Size : (span.End()+page.Size-1)/page.Size]
}

// fetch keeps a promise. What does not come is absent again, for whoever needs it to ask for and report.
func (f *file) fetch(spans []repository.Span) error {
	if f.meter != nil {
		var bytes int64
		for _, span := range spans {
			bytes += span.Length
		}
		f.meter.begin(bytes, f.offset+spans[len(spans)-1].End())
		defer f.meter.end()
	}
	err := f.source.Fetch(f.context(), spans, f.put)
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.changed.Broadcast()
	for _, span := range spans {
		states := f.statesOf(span)
		for i := range states {
			if states[i] == present {
				continue
			}
			states[i] = absent
			if err == nil {
				err = sqlstate.Errorf(sqlstate.InternalError, "internal error: byte %d of %q was not delivered", span.Offset+int64(i)*page.Size, f.path)
			}
		}
	}
	return err
}

func (f *file) put(offset int64, data []byte) error {
	span := repository.Span{Offset: offset, Length: int64(len(data))}
	if offset%page.Size != 0 || span.End() > f.source.Size() || span.End()%page.Size != 0 && span.End() != f.source.Size() {
		return sqlstate.Errorf(sqlstate.InternalError, "internal error: bytes %d to %d of %q are not whole pages", offset, span.End(), f.path)
	}
	if err := f.region.Write(offset, data); err != nil {
		return err
	}
	if arrived := f.markPresent(span); f.meter != nil && arrived > 0 {
		f.meter.arrive(arrived)
	}
	return nil
}

// markPresent returns the bytes that had been promised.
func (f *file) markPresent(span repository.Span) (arrived int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.changed.Broadcast()
	states := f.statesOf(span)
	for i, state := range states {
		if state == promised {
			arrived += page.Size
		}
		states[i] = present
	}
	return arrived
}

// await returns once the pages from first up to end are present. around widens what it asks for.
func (f *file) await(first, end uint32, around func() (first, end uint32)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for block := first; block < end; {
		if f.states[block] == present {
			block++
			continue
		}
		if f.states[block] == promised {
			f.changed.Wait()
			continue
		}
		from, to := around()
		spans := f.promise(nil, from, to)
		f.mu.Unlock()
		err := f.fetch(spans)
		f.mu.Lock()
		// A neighbour's damage is not this page's.
		if err != nil && f.states[block] != present && from >= first && to <= end {
			return err
		}
		around = func() (uint32, uint32) { return first, end }
	}
	return nil
}

// check is the file's source.File.Check.
func (f *file) check(block uint32) error {
	return f.await(block, block+1, func() (first, end uint32) {
		window := uint32(firstWindow) << min(f.misses/missesPerDoubling, doublings)
		f.misses++
		first = block / window * window
		return first, first + window
	})
}

func (f *file) awaitAll() error {
	return f.await(0, f.blocks(), func() (uint32, uint32) { return 0, f.blocks() })
}

// IsCold implements source.Pager. To find out would take as long as to fetch many pages.
func (*file) IsCold(uint32) bool { return true }

// Release implements source.Pager.
func (f *file) Release() { f.region.Release() }

// ReadAhead implements source.Pager.
func (f *file) ReadAhead(first, end uint32) {
	f.mu.Lock()
	defer f.mu.Unlock()
	wasIdle := len(f.gathered) == 0
	f.gathered = f.promise(f.gathered, first, end)
	if !wasIdle || len(f.gathered) == 0 {
		return
	}
	f.running.Go(func() {
		time.Sleep(gatherFor)
		f.mu.Lock()
		spans := f.gathered
		f.gathered = nil
		f.mu.Unlock()
		slices.SortFunc(spans, func(a, b repository.Span) int { return cmp.Compare(a.Offset, b.Offset) })
		_ = f.fetch(spans) // Whoever needs a page asks again.
	})
}
