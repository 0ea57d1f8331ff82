package source

import (
	"strconv"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// stopped is a cleanly stopped cluster, whose files are whole as they are.
type stopped struct {
	Files
	control *control.File
	rules   Rules
	salvage *Salvage

	mu        sync.Mutex
	relations map[Locator]*Relation
}

// New returns the Source of a cleanly stopped cluster, and refuses any other.
// The Source owns files if New succeeds.
func New(files Files) (Source, error) {
	file, err := ReadControl(files)
	if err != nil {
		return nil, err
	}
	switch reason, err := WhyNotWhole(files, file); {
	case err != nil:
		return nil, err
	case reason != "":
		return nil, sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState,
			"the cluster in %q needs recovery: its files are not whole until its WAL is replayed", files.Path("")).
			WithDetail("%s", reason).
			WithHint("Copy the directory, start PostgreSQL %d on the copy (promote it if it is a standby), "+
				"stop it with \"pg_ctl stop\", and run pgsift on the copy.", file.Release.Major)
	}
	return Stopped(files, file, nil), nil
}

// Stopped is New for files that are known to be whole or, if salvage says that WAL is lost, are read as they lie.
func Stopped(files Files, file *control.File, salvage *Salvage) Source {
	s := newStopped(files, file)
	s.salvage = salvage
	// pg_resetwal may start the WAL again below the pages' positions.
	if !file.Reset && !salvage.HasLostWAL() {
		s.rules.Latest = walrecord.LSN(file.Checkpoint)
	}
	return s
}

func newStopped(files Files, file *control.File) *stopped {
	return &stopped{Files: files, control: file, rules: Rules{Checksums: file.Checksums}, relations: map[Locator]*Relation{}}
}

// ReadControl returns a cluster's pg_control, as it is stored.
func ReadControl(files Files) (*control.File, error) {
	release, err := ReadRelease(files)
	if err != nil {
		return nil, err
	}
	return ReadControlOf(files, release)
}

// ReadRelease returns the one that PG_VERSION names.
func ReadRelease(files Files) (*version.Release, error) {
	major, err := files.ReadFile("PG_VERSION")
	if IsMissing(err) {
		return nil, sqlstate.From(err).WithHint("It holds only the major version, such as 17. In a copy of the directory, write it again.")
	} else if err != nil {
		return nil, err
	}
	release, err := control.NamedRelease(major, func() []byte {
		data, _ := files.ReadFile(control.Path) // Without it the refusal stands.
		return data
	})
	return release, InFile(files, "PG_VERSION", err)
}

// ReadControlOf is ReadControl for a known release.
func ReadControlOf(files Files, release *version.Release) (*control.File, error) {
	data, err := files.ReadFile(control.Path)
	if err != nil {
		return nil, err
	}
	file, err := control.Decode(data, release)
	return file, InFile(files, control.Path, err)
}

// WhyNotWhole says why a cluster needs its WAL replayed, or returns "".
func WhyNotWhole(files Files, file *control.File) (string, error) {
	switch _, err := files.Size(backup.LabelFile); {
	case err == nil:
		return "It has a backup_label, so it was copied from a running server.", nil
	case !IsMissing(err):
		return "", err
	case file.State != control.ShutDown:
		return "Its state is " + strconv.Quote(file.State.String()) +
			": it crashed, is a standby, was copied while running, or is running on another host or in a container.", nil
	}
	return "", nil
}

func (s *stopped) Control() *control.File { return s.control }

func (*stopped) Replayed() bool { return false }

func (s *stopped) Salvage() *Salvage { return s.salvage }

func (*stopped) Outcomes(func(uint32, bool)) error { return nil }

func (*stopped) TopLevel(uint32) (uint32, error) { return 0, nil }

func (*stopped) Strays(Locator) ([]uint32, error) { return nil, nil }

func (*stopped) ShareMemory(int64) int64 { return 0 }

func (s *stopped) RelationSize(l Locator) (int64, error) {
	segments, err := ListSegments(s.Files, s.control.Release, l)
	return segments.Size(), err
}

func (s *stopped) Relation(l Locator) (*Relation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.relations[l]; r != nil {
		return r, nil
	}
	segments, err := ListSegments(s.Files, s.control.Release, l)
	if err != nil {
		return nil, err
	}
	r, err := segments.Open(s.Files, s.rules)
	s.relations[l] = r
	return r, err
}

func (s *stopped) Remains(l Locator) (*Relation, error) {
	segments, err := SurveySegments(s.Files, s.control.Release, l, SegmentsSalvagedPastEnd)
	if err != nil {
		return nil, err
	}
	return segments.Open(s.Files, s.rules)
}
