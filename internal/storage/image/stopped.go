package image

import (
	"github.com/pgsift/pgsift/internal/base/lasting"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
	"github.com/pgsift/pgsift/internal/storage/walindex"
)

// stopped is a cluster that needs no replay. Its WAL is opened only for the questions that nothing else can answer.
type stopped struct {
	source.Source
	log     func() (*wal.Log, error)
	parents func() (*wal.Parents, error)
}

func newStopped(files source.Files, cluster *control.File, salvage *source.Salvage) source.Source {
	s := stopped{Source: source.Stopped(files, cluster, salvage)}
	s.log = lasting.Func(func() (*wal.Log, error) {
		if cluster.WALSegmentSize == 0 {
			return nil, nil
		}
		// It has no archive, so closing the files closes all of it.
		log, err := wal.Open(files, cluster, nil)
		if err != nil {
			return nil, err
		}
		return log.Own(cluster.Timeline)
	})
	s.parents = lasting.Func(func() (*wal.Parents, error) {
		log, err := s.log()
		if log == nil || err != nil {
			return nil, err
		}
		return log.NewParents(walrecord.LSN(cluster.Checkpoint)), nil
	})
	return s
}

func (s stopped) TopLevel(xid uint32) (uint32, error) {
	parents, err := s.parents()
	if parents == nil {
		return 0, err
	}
	return parents.Of(xid)
}

func (s stopped) Outcomes(visit func(xid uint32, committed bool)) error {
	log, err := s.log()
	switch {
	case log == nil || err != nil:
		return err
	case s.Salvage().HasLostWAL():
		return log.Outcomes(walindex.Forever, false, visit)
	}
	return log.Outcomes(walrecord.LSN(s.Control().Checkpoint), true, visit)
}

// Close leaves the files to their Place.
func (stopped) Close() error { return nil }
