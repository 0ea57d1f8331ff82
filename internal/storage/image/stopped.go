package image

import (
	"github.com/pgsift/pgsift/internal/base/lasting"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// stopped is a cluster that needs no replay. Its WAL is opened only for the questions that nothing else can answer.
type stopped struct {
	source.Source
	parents func() (*wal.Parents, error)
}

func openStopped(files source.Files) (source.Source, error) {
	src, err := source.New(files)
	if err != nil {
		return nil, err
	}
	return stopped{src, lasting.Func(func() (*wal.Parents, error) {
		// It has no archive, so closing the files closes all of it.
		log, err := wal.Open(files, src.Control(), nil)
		if err != nil {
			return nil, err
		}
		if log, err = log.Own(src.Control().Timeline); err != nil {
			return nil, err
		}
		return log.NewParents(walrecord.LSN(src.Control().Checkpoint)), nil
	})}, nil
}

func (s stopped) TopLevel(xid uint32) (uint32, error) {
	parents, err := s.parents()
	if err != nil {
		return 0, err
	}
	return parents.Of(xid)
}

// Close leaves the files to their Place.
func (stopped) Close() error { return nil }
