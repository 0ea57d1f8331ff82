package wal

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Own returns the log as far as the cluster's own pg_wal has it, on one timeline.
func (l *Log) Own(timeline uint32) (*Log, error) {
	line, err := l.lineOf(timeline)
	return &Log{stock: l.stock, line: line, ownOnly: true}, err
}

// Towards makes Newest choose one timeline, or with 0 the newest.
func (l *Log) Towards(timeline uint32) *Log {
	chosen := *l.stock
	chosen.wanted = timeline
	return &Log{stock: &chosen, line: l.line}
}

// Histories returns the ancestors of each timeline that has a history file in an archive.
func Histories(archive source.Files) (map[uint32][]backup.Ancestor, error) {
	s := &stock{files: &allFiles{}, segments: map[walrecord.LSN][]*file{}, histories: map[uint32][]*file{}, mappings: new(atomic.Int32)}
	found, err := s.list(archive, ".")
	if err != nil {
		return nil, err
	}
	s.add(found)
	lines := map[uint32][]backup.Ancestor{}
	for timeline := range s.histories {
		if lines[timeline], err = s.ancestorsOf(timeline); err != nil {
			return nil, err
		}
	}
	return lines, nil
}

// Newest returns the log along the newest timeline that has all that the given
// one has before a position. That may be the given one itself.
func (l *Log) Newest(timeline uint32, position walrecord.LSN) (*Log, error) {
	for _, newer := range slices.Backward(slices.Sorted(maps.Keys(l.histories))) {
		if newer <= timeline {
			break
		}
		if l.wanted != 0 && newer != l.wanted {
			continue
		}
		line, err := l.lineOf(newer)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(line, func(a backup.Ancestor) bool { return a.Timeline == timeline && a.End >= uint64(position) }) {
			return &Log{stock: l.stock, line: line}, nil
		}
	}
	if l.wanted != 0 && l.wanted != timeline {
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "timeline %d does not lead on from %q, which is on timeline %d at %s", l.wanted, l.files.Path(""), timeline, position).
			WithHint("Leave out "+optionname.Timeline+", use a backup from before that timeline's fork, or give "+optionname.WALArchive+" the folder that has %08X.history.", l.wanted)
	}
	line, err := l.lineOf(timeline)
	return &Log{stock: l.stock, line: line}, err
}

// ancestorsOf returns what the copies of a timeline's history file say. Those that can be read must agree.
func (s *stock) ancestorsOf(timeline uint32) (agreed []backup.Ancestor, failure error) {
	var first *file
	for _, f := range s.histories[timeline] {
		ancestors, err := f.readHistory()
		switch {
		case err != nil:
			failure = cmp.Or(failure, err)
		case first == nil:
			first, agreed = f, ancestors
		case !slices.Equal(ancestors, agreed):
			return nil, sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "%q and %q differ", first.path(), f.path()).WithHint(splitRemedy)
		}
	}
	if first == nil {
		return nil, failure
	}
	return agreed, nil
}

func (f *file) readHistory() ([]backup.Ancestor, error) {
	text, err := f.read(maxHistorySize)
	if err != nil {
		return nil, err
	}
	ancestors, err := backup.DecodeHistory(string(text), f.timeline)
	if err != nil {
		return nil, sqlstate.Corrupt("%q cannot be read as a timeline's history: %v", f.path(), err).WithHint(decodeRemedy)
	}
	return ancestors, nil
}

func (s *stock) lineOf(timeline uint32) ([]backup.Ancestor, error) {
	line, err := s.ancestorsOf(timeline)
	if err != nil {
		return nil, err
	}
	// A recovery that stops before its parent's own fork makes that parent's part empty.
	line = append(line, backup.Ancestor{Timeline: timeline, End: math.MaxUint64})
	for i := len(line) - 2; i >= 0; i-- {
		line[i].End = min(line[i].End, line[i+1].End)
	}
	return line, nil
}

// WarnOfOtherLines says what WAL after a position is at hand but not followed, where
// the user may have meant it to be. A trial restore that shares an archive leaves such a fork.
func (l *Log) WarnOfOtherLines(from walrecord.LSN, warn func(*sqlstate.Error)) {
	for i, parent := range l.line[:len(l.line)-1] {
		goesOn := func(f *file) bool { return f.timeline == parent.Timeline && uint64(f.start) >= parent.End }
		if child := l.line[i+1].Timeline; l.wanted == 0 && parent.End > uint64(from) && l.findWritten(goesOn) != nil {
			warn(sqlstate.Errorf(sqlstate.Warning, "following timeline %d from %s, although timeline %d goes on too", child, walrecord.LSN(parent.End), parent.Timeline).
				WithHint("To stay on that one, give "+optionname.Timeline+" %d.", parent.Timeline))
		}
	}
}

// Unread returns the error for WAL after a position that the user gave, or meant to give, but that cannot be followed. It may be nil.
func (l *Log) Unread(from walrecord.LSN) *sqlstate.Error {
	isOrphan := func(f *file) bool {
		return l.wanted == 0 && f.timeline > l.Timeline() && l.histories[f.timeline] == nil && f.start >= l.segmentOf(from)
	}
	if f := l.findWritten(isOrphan); f != nil {
		return sqlstate.Errorf(sqlstate.UndefinedFile, "the WAL of timeline %d cannot be followed: %08X.history is missing", f.timeline, f.timeline).
			WithHint("Copy that file from the server's pg_wal or archive, to beside %q.", f.path())
	}
	return l.empty
}

// findWritten returns a segment that passes a test and is neither recycled nor blank, or nil.
func (s *stock) findWritten(test func(*file) bool) *file {
	for _, start := range slices.Sorted(maps.Keys(s.segments)) {
		for _, f := range s.segments[start] {
			if !test(f) {
				continue
			}
			head, err := f.head()
			if err != nil || f.whyUnreadable(contents{data: head}) != "" {
				return f
			}
			if isFirstPage(head) && walPage(head).address() == start && s.checkOwner(f, head) == nil {
				return f
			}
		}
	}
	return nil
}
