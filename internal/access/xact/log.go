package xact

import (
	"cmp"
	"encoding/binary"
	"strconv"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/slru"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Log is a cluster's record of its transactions. It is safe for many goroutines.
type Log struct {
	src   source.Source
	multi slru.MultiLayout
	// horizon is the oldest transaction that may still commit: a prepared one, or the next.
	horizon uint32

	mu       sync.Mutex
	segments map[slru.Segment][]byte
	// lost has why a segment cannot be read, which salvage would otherwise find out again for each row.
	lost map[slru.Segment]error

	sharers func() map[uint32]uint32

	// searching guards consulted, and witnesses, which has the result of each search.
	searching sync.Mutex
	consulted []*source.Relation
	witnesses map[search]uint32

	// The rest serves salvage. searching also guards hinted, and counting guards doubts.
	prepared map[uint32]bool
	foreign  *source.Relation
	logged   func() outcomes
	hinted   map[*source.Relation]outcomes
	counting sync.Mutex
	doubts   map[*source.Relation][2]int
}

// OpenLog returns the transaction log of a cluster.
func OpenLog(src source.Source) (*Log, error) {
	l := &Log{src: src, horizon: src.Control().NextXID, segments: map[slru.Segment][]byte{}, witnesses: map[search]uint32{}}
	l.lost = map[slru.Segment]error{}
	l.multi = slru.MultiLayoutOf(src.Control().Release)
	l.prepared, l.hinted, l.doubts = map[uint32]bool{}, map[*source.Relation]outcomes{}, map[*source.Relation][2]int{}
	l.logged = sync.OnceValue(l.readLogged)
	l.sharers = sync.OnceValue(l.findSharers)
	prepared, err := src.ReadDir("pg_twophase")
	if err != nil && !source.IsMissing(err) {
		return nil, err
	}
	for _, name := range prepared {
		xid, err := strconv.ParseUint(name, 16, 64)
		if err != nil {
			continue
		}
		l.prepared[uint32(xid)] = true
		if transam.Precedes(uint32(xid), l.horizon) {
			l.horizon = uint32(xid)
		}
	}
	return l, nil
}

func (l *Log) segment(s slru.Segment) ([]byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if data, found := l.segments[s]; found {
		return data, l.lost[s]
	}
	file, err := source.OpenWhole(l.src, s.Path())
	data := file.Bytes
	if err == nil || source.IsDamage(err) {
		l.segments[s], l.lost[s] = data, err
	}
	return data, err
}

// Judge reads a Log for one goroutine, keeping the files that it used last at hand.
type Judge struct {
	log     *Log
	nextXID uint32
	horizon uint32
	// settled is the oldest transaction whose outcome the WAL may have decided. Only hints about older ones are taken on trust.
	settled uint32
	// open has every transaction that may still commit. It is nil if they are not known.
	open map[uint32]bool

	commits, offsets, members, parents openSegment

	// pages is the heap that is being read, if that is known, and cleared the last blank that its hints agree with.
	pages   *source.Relation
	cleared blank

	lastRemover, lastTopLevel uint32

	salvages bool
	// hinted is nil until salvage needs it. doubt is why the last State rests on an assumption.
	hinted outcomes
	doubt  error
}

type openSegment struct {
	segment slru.Segment
	data    []byte
}

// NewJudge returns a Judge for one goroutine.
func (l *Log) NewJudge() Judge {
	control := l.src.Control()
	j := Judge{log: l, nextXID: control.NextXID, horizon: l.horizon, settled: control.NextXID}
	if l.src.Replayed() {
		j.settled = control.OldestActiveXID
	}
	return j
}

// Files returns those of the cluster.
func (j *Judge) Files() source.Files { return j.log.src }

// read returns size bytes from a place. A missing or short file is an error,
// since guessing would show rolled-back rows or hide committed ones.
func (j *Judge) read(open *openSegment, at slru.Place, size int) ([]byte, error) {
	if open.segment != at.Segment {
		data, err := j.log.segment(at.Segment)
		if err != nil {
			return nil, err
		}
		*open = openSegment{at.Segment, data}
	}
	if at.Offset+size > len(open.data) {
		return nil, source.InFile(j.log.src, at.Segment.Path(), sqlstate.Corrupt("it is cut short: byte %d is needed", at.Offset))
	}
	return open.data[at.Offset:][:size], nil
}

func (j *Judge) checkAssigned(xid uint32) error {
	if !transam.IsNormal(xid) || transam.Precedes(xid, j.nextXID) {
		return nil
	}
	return sqlstate.Corrupt("transaction %d is not older than the cluster's next one, %d, so the page and pg_control are from different moments", xid, j.nextXID)
}

// checkHint fails if a hint says that a transaction committed, and that cannot be so.
func (j *Judge) checkHint(xid uint32) error {
	if !j.salvages {
		return j.disproveHint(xid)
	}
	if j.isForeign() || j.log.src.Salvage().HasLostWAL() {
		return nil
	}
	// A lost file disproves nothing.
	if _, lost := j.storedStatus(xid); lost == nil || j.checkAssigned(xid) != nil {
		j.doubt = cmp.Or(j.disproveHint(xid), j.doubt)
	}
	return nil
}

func (j *Judge) disproveHint(xid uint32) error {
	if err := j.checkAssigned(xid); err != nil || !transam.IsNormal(xid) || transam.Precedes(xid, j.settled) {
		return err
	}
	if status, err := j.storedStatus(xid); err != nil || status != slru.InProgress {
		return err
	}
	return sqlstate.Corrupt("it records that transaction %d committed, but the WAL does not: some WAL is lost, or the file is from a later moment", xid)
}

func (j *Judge) status(xid uint32) (slru.Status, error) {
	switch {
	case xid == 0:
		return slru.Aborted, nil
	case !transam.IsNormal(xid):
		return slru.Committed, nil
	}
	status, err := j.recordedStatus(xid)
	if j.salvages {
		return j.salvagedStatus(xid, status, err)
	}
	return status, err
}

func (j *Judge) recordedStatus(xid uint32) (slru.Status, error) {
	if j.isForeign() {
		return 0, errForeign
	}
	if err := j.checkAssigned(xid); err != nil {
		return 0, err
	}
	status, err := j.storedStatus(xid)
	if err == nil && status == slru.InProgress {
		err = j.checkNotWiped(xid)
	}
	return status, err
}

func (j *Judge) storedStatus(xid uint32) (slru.Status, error) {
	stored, err := j.read(&j.commits, slru.StatusPlace(xid), 1)
	if err != nil {
		return 0, err
	}
	return slru.StatusIn(stored[0], xid), nil
}

func (j *Judge) readWord(open *openSegment, at slru.Place) (uint32, error) {
	stored, err := j.read(open, at, 4)
	if err != nil {
		return 0, err
	}
	return binary.LittleEndian.Uint32(stored), nil
}
