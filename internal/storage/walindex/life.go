package walindex

import (
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// EventKind is what happens to a fork as a whole.
type EventKind uint8

// The kinds of FileEvent.
const (
	Created EventKind = iota
	Truncated
	Dropped
)

// FileEvent is a step in a fork's life. A drop is At the record that ends its transaction.
type FileEvent struct {
	At   walrecord.LSN
	Kind EventKind
	// Blocks is how many a truncation leaves.
	Blocks uint32
}

// Life returns the fork's events in a range, in order. It leaves out what happens to its whole database.
func (f *Fork) Life(from, to walrecord.LSN) (events []FileEvent) {
	for c := range f.index.Fork(f.id.file, lifeFork).Changes(uint32(f.id.fork), from, to) {
		events = append(events, FileEvent{c.At, EventKind(c.kind - creates), c.value})
	}
	return events
}

// folderEvent replaces a database's folder in one tablespace, with a copy of a template or with nothing.
type folderEvent struct {
	at               walrecord.LSN
	folder, template walrecord.Folder
	isCopy           bool
}

func folderEventsOf(r *walrecord.Record) (events []folderEvent, err error) {
	switch r.Kind {
	case walrecord.DatabaseCopy:
		created, template, err := r.DatabaseCreation()
		return []folderEvent{{r.Start, created, template, true}}, err
	case walrecord.DatabaseDrop:
		database, tablespaces, err := r.DatabaseRemoval()
		for _, tablespace := range tablespaces {
			events = append(events, folderEvent{at: r.Start, folder: walrecord.Folder{Database: database, Tablespace: tablespace}})
		}
		return events, err
	}
	return nil, nil
}

func (x *Index) findFolderEvents() map[walrecord.Folder][]folderEvent {
	byFolder := map[walrecord.Folder][]folderEvent{}
	for _, p := range x.parts {
		if !p.ChangesFolders {
			continue
		}
		_ = x.eventsOf(p, 0, Forever, new(walrecord.Record), func(r *walrecord.Record) error { // The builder has decoded them.
			events, err := folderEventsOf(r)
			for _, e := range events {
				byFolder[e.folder] = append(byFolder[e.folder], e)
			}
			return err
		})
	}
	return byFolder
}
