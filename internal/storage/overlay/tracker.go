package overlay

import (
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// trackedPages bounds a Tracker's memory, at 8 MB.
const trackedPages = 1024

// Tracker is Past.PageFrom for a reader that goes forward through the WAL. It keeps the
// pages that it gave last, so that each costs only the records since. It is for one goroutine.
type Tracker struct {
	past  *Past
	pages map[trackedID]*trackedPage
}

type trackedID struct {
	file  walrecord.File
	block uint32
}

// trackedPage is a page as of a position, which was the earliest that could be had from asked on.
type trackedPage struct {
	page.Page
	asked, asOf walrecord.LSN
}

// NewTracker returns one that has no page yet.
func (t *Past) NewTracker() *Tracker { return &Tracker{t, map[trackedID]*trackedPage{}} }

// PageFrom returns a page that is valid until the next call.
func (t *Tracker) PageFrom(file walrecord.File, block uint32, at walrecord.LSN) (*page.Page, error) {
	id := trackedID{file, block}
	tracked := t.pages[id]
	if tracked != nil && t.advance(id, tracked, at) {
		return &tracked.Page, nil
	}
	if tracked == nil {
		tracked = t.makeRoom()
	}
	delete(t.pages, id)
	asOf, err := t.past.PageFrom(&tracked.Page, file, block, at)
	if err != nil {
		return nil, err
	}
	tracked.asked, tracked.asOf, t.pages[id] = at, asOf, tracked
	return &tracked.Page, nil
}

// advance reports whether the page could be brought to a position.
func (t *Tracker) advance(id trackedID, tracked *trackedPage, to walrecord.LSN) bool {
	x := t.past.Index
	if to <= tracked.asOf {
		return to >= tracked.asked
	}
	since := x.Fork(id.file, walrecord.MainFork).Between(tracked.asOf, to)
	if x.HasGap(tracked.asOf, to) || since.Origin != id.file || id.block >= since.Kept || since.Replay(&tracked.Page, id.block, 0, nil) != nil {
		return false
	}
	tracked.asked, tracked.asOf = to, to
	return true
}

// makeRoom takes any page's if there is no more.
func (t *Tracker) makeRoom() *trackedPage {
	if len(t.pages) >= trackedPages {
		for id, evicted := range t.pages {
			delete(t.pages, id)
			return evicted
		}
	}
	return new(trackedPage)
}
