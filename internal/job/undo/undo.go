// Package undo writes the psql script that takes back committed transactions, and keeps what came after them.
//
// The script is one transaction. pgsift never sees the database that it runs on, so the script carries each row's
// bad and good values, and finds out itself which rows are still to undo, are undone already, or are conflicts.
//
// It runs in stages, the newest first. A transaction that wrote the catalogs is a stage of its own, and the
// transactions between two such share one, in which each row's changes are netted. Every stage is written for the
// schema at the end of the WAL, as the stages before it leave that.
//
// Say that a transaction changed a total from 10 to 0. If the row still has 0, the script sets 10. If it has 10, it is undone already. Any other value is a conflict.
package undo

import (
	"context"
	"errors"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/job/export/ddl"
	"github.com/pgsift/pgsift/internal/job/undo/ledger"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/memctx"
)

// Policy is what the script does about a row that was changed again.
type Policy string

// The policies.
const (
	// Fail lists the conflicts and changes nothing.
	Fail Policy = "fail"
	// Skip keeps the later writes, and undoes the rest.
	Skip Policy = "skip"
	// Overwrite gives up the later writes.
	Overwrite Policy = "overwrite"
)

// Policies lists every Policy.
var Policies = []Policy{Fail, Skip, Overwrite}

// Options say what to undo, and how.
type Options struct {
	// Filter is the one that the Log was opened with. It has XIDs.
	Filter changes.Filter
	// Where is nil, or narrows a batch to the changes to undo.
	Where      func(*changes.Batch) error
	OnConflict Policy
	// FireTriggers leaves triggers and foreign keys on.
	FireTriggers bool
	Pool         *memctx.Pool
	Temp         *spill.Folder
}

// Script is ready to be written. Close it before the Log.
type Script struct {
	Options
	Summary Summary

	ctx   context.Context
	log   *changes.Log
	end   *catalog.Cluster
	arena *spill.Arena
	// budget is the arena's plain memory.
	budget memctx.Charge
	store  *ledger.Store
	mem    *memctx.Context
	// schema is nil until a change shows which database it is.
	schema *schema
	stages []*stage
	pieces int
}

// Plan reads the transactions. It writes nothing, so that the caller can first look at the Summary.
func Plan(ctx context.Context, log *changes.Log, options Options) (*Script, error) {
	s := &Script{Options: options, ctx: ctx, log: log, mem: options.Pool.NewContext("undo", memctx.Bump)}
	s.Summary.Commits = log.Commits()
	if err := source.Guard(s.plan); err != nil {
		if s.schema != nil {
			err = s.schema.db.Codec().Error(err)
		}
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close frees the rows.
func (s *Script) Close() error {
	s.mem.Delete()
	return s.closeArena()
}

func (s *Script) closeArena() error {
	if s.arena == nil {
		return nil
	}
	arena := s.arena
	s.arena = nil
	s.budget.Release()
	return arena.Close()
}

// begin forgets all that was planned.
func (s *Script) begin() (err error) {
	if err := s.closeArena(); err != nil {
		return err
	}
	// The rest is for the WAL's index, its pages and the changes that wait for their commit.
	share := s.Pool.Stats().Limit() / 4
	if s.budget, err = s.Pool.Charge(int(share)); err != nil {
		return err
	}
	s.arena = s.Temp.NewArena(share)
	s.store, s.stages, s.Summary = ledger.NewStore(s.arena), nil, Summary{Commits: s.Summary.Commits}
	return nil
}

func (s *Script) plan() (err error) {
	if s.end, err = s.open(s.log.End()); err != nil {
		return err
	}
	if err := s.begin(); err != nil {
		return err
	}
	// Only reading them shows which transactions wrote the catalogs, and most often none did.
	whole := s.newStage(s.Summary.Commits)
	report, err := whole.collect()
	if err != nil {
		return err
	}
	if len(report.Catalogs) == 0 {
		err = whole.finish(report)
	} else {
		err = s.planApart(report.Catalogs)
	}
	if err == nil && s.schema != nil {
		s.summarize()
	}
	return err
}

func (s *Script) open(src source.Source, err error) (*catalog.Cluster, error) {
	if err != nil {
		return nil, err
	}
	return catalog.Open(src, s.Pool)
}

// planApart gives each transaction that wrote the catalogs its own stage.
func (s *Script) planApart(written []changes.WrittenCatalog) error {
	if err := s.begin(); err != nil {
		return err
	}
	byXID := map[uint32][]changes.WrittenCatalog{}
	for _, w := range written {
		byXID[w.XID] = append(byXID[w.XID], w)
	}
	for commits := s.Summary.Commits; len(commits) > 0; {
		first := len(commits) - 1
		catalogs := byXID[commits[first].XID]
		for catalogs == nil && first > 0 && byXID[commits[first-1].XID] == nil {
			first--
		}
		st := s.newStage(commits[first:])
		if err := st.plan(catalogs); err != nil {
			return err
		}
		commits = commits[:first]
	}
	return nil
}

// useDatabase settles which database the script is for.
func (s *Script) useDatabase(then *catalog.Database) error {
	if s.schema != nil {
		if s.schema.db.OID == then.OID {
			return nil
		}
		return sqlstate.Errorf(sqlstate.FeatureNotSupported, "the transactions changed both database %q and database %q", s.schema.db.Name, then.Name).
			WithHint("A script runs in one database. Choose one at a time, with -d.")
	}
	db, err := s.end.DatabaseNumbered(then.OID)
	if err != nil {
		return err
	}
	if db == nil {
		return sqlstate.Errorf(sqlstate.InvalidCatalogName, "database %q was dropped since", then.DisplayName()).
			WithHint(`"pgsift export --until" writes a database as it was.`)
	}
	s.schema = newSchema(db, s.log.WAL().Style.TimeZoneName(), s.Pool)
	return nil
}

// leaveOut names, once, something that the script does not undo. Its text is in the database's encoding.
func (s *Script) leaveOut(what string) { s.Summary.LeftOut = s.addLine(s.Summary.LeftOut, what) }

func (s *Script) note(text string) { s.Summary.Notes = s.addLine(s.Summary.Notes, text) }

func (s *Script) addLine(lines []string, text string) []string {
	text = ddl.OneLine(text)
	if s.schema != nil {
		text = s.schema.db.Codec().Display(text)
	}
	if slices.Contains(lines, text) {
		return lines
	}
	return append(lines, text)
}
