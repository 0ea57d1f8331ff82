package undo

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/changes"
)

// Summary says what a Script does, in UTF-8.
type Summary struct {
	Commits []changes.Commit
	// Database is "" if the transactions changed none.
	Database string
	// Tables is by name.
	Tables []Tally
	// Schema describes the statements that change the schema.
	Schema []string
	// Notes has what a person should know before running the script.
	Notes []string
	// LeftOut and Losses name what it cannot undo.
	LeftOut []string
	Losses  []*sqlstate.Error
}

// Tally counts the rows of a table that a Script inserts, updates and deletes.
type Tally struct {
	Table                     string
	Inserts, Updates, Deletes int64
}

// IsWhole reports whether the script takes back all that was asked for.
func (s *Summary) IsWhole() bool { return len(s.LeftOut) == 0 && len(s.Losses) == 0 }

// IsEmpty reports whether the script changes nothing.
func (s *Summary) IsEmpty() bool { return len(s.Tables) == 0 && len(s.Schema) == 0 }

func (s *Script) summarize() {
	codec := s.schema.db.Codec()
	s.Summary.Database = s.schema.db.DisplayName()
	tallies := map[string]*Tally{}
	for p := range s.allPieces() {
		name := codec.Display(p.name)
		if tallies[name] == nil {
			tallies[name] = &Tally{Table: name}
		}
		if p.kind != revived {
			tallies[name].Inserts += p.tally.Inserts
			tallies[name].Updates += p.tally.Updates
			tallies[name].Deletes += p.tally.Deletes
		}
	}
	for _, tally := range tallies {
		s.Summary.Tables = append(s.Summary.Tables, *tally)
	}
	slices.SortFunc(s.Summary.Tables, func(a, b Tally) int { return strings.Compare(a.Table, b.Table) })
}
