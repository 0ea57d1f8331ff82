// Package query takes a SELECT from its syntax tree to its rows. A Statement keeps
// its binding and its plan for as long as they hold.
package query

import (
	"bytes"
	"context"
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/exec"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Env is a connection's state at one moment. Nothing keeps the pointer, but a
// Statement and a Run keep Bind.Style, which must never change.
type Env struct {
	Bind     bind.Env
	Settings plan.Settings
	// Generation changes whenever a setting does.
	Generation uint64

	Cluster   *catalog.Cluster
	Cores     *exec.Cores
	Pool      *memctx.Pool
	Temp      *spill.Folder
	BatchRows int
	// MayStop is set for a Run whose reader may not ask for all rows.
	MayStop bool
	// Losses must be set if Settings ask for dead rows or a salvage.
	Losses *heap.Losses
	// Warn may be called by several workers at once.
	Warn func(*sqlstate.Error)
}

// Column is a column of a result.
type Column struct {
	Name string
	Type *types.Type
	// Modifier is that of the rows, and Declared that of the statement.
	Modifier, Declared int32
	// Table and Number say which column of a table it is, or are 0.
	Table  types.OID
	Number int
}

// Statement is a prepared query. It holds no pool memory. Use it under source.Guard, from one goroutine.
type Statement struct {
	Params  []*types.Type
	Columns []Column
	// DB is the database, at one moment, whose types those are.
	DB *catalog.Database

	syntax     *pg.SelectStmt
	generation uint64
	bound      *bind.Statement
	// As in PostgreSQL, quoted literals keep the meaning that they had in this style until the search path changes.
	literals *types.Style
	path     catalog.Path
	// plan is nil, or holds for the values in args, which never change while a run has them.
	plan *plan.Plan
	args []types.Element
	// generic is nil, or serves most values. It is tried once, when a second set of them comes.
	generic      *plan.Plan
	triedGeneric bool
	// planned counts the plan against the cap.
	planned expr.Budget
}

// Prepare binds a query. The types of parameters that are nil in params, or lie
// beyond it, are inferred. If params itself is nil, the query may have none.
func Prepare(env *Env, n *pg.SelectStmt, params []*types.Type) (*Statement, error) {
	bound, err := bind.Query(env.Bind, n, params)
	if err != nil {
		return nil, err
	}
	return &Statement{
		Params: bound.Params, Columns: columnsOf(bound), DB: env.Bind.DB, syntax: n, generation: env.Generation, bound: bound,
		literals: env.Bind.Style, path: env.Bind.Path,
	}, nil
}

func columnsOf(bound *bind.Statement) []Column {
	columns := make([]Column, len(bound.Query.Names))
	for i, name := range bound.Query.Names {
		target := bound.Query.Targets[i]
		columns[i] = Column{Name: name, Type: target.Type.Base(), Modifier: bind.PlannedModifier(target), Declared: target.Modifier}
		if target.Type.Underlying != nil {
			columns[i].Modifier, columns[i].Declared = target.Type.UnderlyingModifier, target.Type.UnderlyingModifier
		}
		columns[i].Table, columns[i].Number = bound.Origin(i)
	}
	return columns
}

// DeclaredTypes returns the types of the result's columns. Unlike in Columns, a domain stays itself.
func (s *Statement) DeclaredTypes() []*types.Type {
	return expr.Types(s.bound.Query.Targets[:len(s.Columns)])
}

// Stable says how the rows depend on the connection's settings.
func (s *Statement) Stable() bind.Stable { return s.bound.Stable() }

// ErrResultChanged is for a statement whose text now gives other columns than its client was told.
var ErrResultChanged = sqlstate.Errorf(sqlstate.FeatureNotSupported, "cached plan must not change result type").WithHint("Prepare the statement again.")

// refresh binds the statement again if the settings, or a time that it holds, have changed.
func (s *Statement) refresh(env *Env) error {
	if s.generation == env.Generation && (s.bound.Moment == 0 || s.bound.Moment == env.Bind.Style.Datetime.Now) {
		return nil
	}
	if env.Bind.DB != s.DB {
		return sqlstate.Unsupported("running a portal that was bound before pgsift.until changed").WithHint("Bind it again.")
	}
	if path := env.Bind.NamePath(); !slices.Equal(s.path, path) {
		s.literals, s.path = env.Bind.Style, path
	}
	names := env.Bind
	names.Literals = s.literals
	bound, err := bind.Query(names, s.syntax, s.Params)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(columnsOf(bound), s.Columns, func(a, b Column) bool { return a.Type.OID == b.Type.OID }) {
		return ErrResultChanged
	}
	s.bound, s.generation = bound, env.Generation
	s.plan, s.generic, s.triedGeneric = nil, nil, false
	return nil
}

// maxPlanBytes bounds a plan under any memory limit, and so the time that it takes to make.
const maxPlanBytes = 4 << 30

// chargePlan counts the plan that is about to be made, in place of the last.
func (s *Statement) chargePlan(pool *memctx.Pool) error {
	footprint := s.bound.Footprint(s.args)
	if footprint > maxPlanBytes || math.IsNaN(footprint) {
		return sqlstate.Errorf(sqlstate.StatementTooComplex, "the statement expands to a plan of more than %d GB", maxPlanBytes>>30).
			WithHint("Split it into several, or mark WITH queries that are used often as MATERIALIZED.")
	}
	s.planned = expr.Budget{Pool: pool}
	return s.planned.Add(int(footprint))
}

// Uncharged returns about how much memory the statement keeps that is too little to count against the cap by itself.
func (s *Statement) Uncharged() int {
	return s.bound.Memory.Owed() + int(min(s.bound.Footprint(nil), memctx.SmallBytes))
}

// planFor returns the plan for some values of the parameters. Which index serves
// best depends on them, so new values get a plan of their own unless the generic one is as good.
func (s *Statement) planFor(ctx context.Context, env *Env, args []types.Element, mem *memctx.Context, isPrinted bool) (*plan.Plan, error) {
	if len(args) != len(s.Params) {
		return nil, sqlstate.Errorf(sqlstate.UndefinedParameter, "the statement has %d parameters, but %d were given", len(s.Params), len(args))
	}
	if err := s.refresh(env); err != nil {
		return nil, err
	}
	kept := s.plan
	if kept != nil && kept.Lasting && slices.EqualFunc(args, s.args, types.Element.Identical) {
		return kept, nil
	}
	s.plan, s.args = nil, slices.Clone(args)
	for i := range s.args {
		s.args[i].Bytes = bytes.Clone(s.args[i].Bytes)
	}
	planning := plan.Env{Settings: env.Settings, Style: env.Bind.Style, Temp: env.Temp, Mem: mem, Warn: env.Warn, Args: s.args, Losses: env.Losses}
	if isPrinted {
		planning.PrintedColumns = len(s.Columns)
	}
	if kept != nil && kept.Lasting && !s.triedGeneric {
		s.generic, s.triedGeneric = plan.NewGeneric(ctx, planning, &s.bound.Statement), true
	}
	if s.generic != nil && s.generic.Serves(s.args) {
		s.plan = s.generic
		return s.plan, nil
	}
	if err := s.chargePlan(env.Pool); err != nil {
		return nil, err
	}
	var err error
	s.plan, err = plan.New(ctx, planning, &s.bound.Statement)
	return s.plan, err
}
