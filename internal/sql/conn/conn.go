package conn

import (
	"context"
	"errors"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/parse"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Column is a column of a result.
type Column struct {
	Name string
	Type *types.Type
}

// Sink receives the results of statements.
type Sink interface {
	// Begin starts the result of a statement that has rows. The style lives until End.
	Begin(columns []Column, style *types.Style) error
	// Rows takes a batch, which lives until it returns.
	Rows(*batch.Batch) error
	// End ends any statement that succeeded, with its command tag.
	End(tag string) error
	Warn(*sqlstate.Error)
}

// Conn is a connection to one database. It belongs to one goroutine at a time.
type Conn struct {
	engine *Engine
	db     *catalog.Database

	settings, initial settings
	// transaction is nil outside a transaction block.
	transaction *transaction
	// startWarnings are about the cluster's settings, and go to the first statement's Sink.
	startWarnings []*sqlstate.Error
	tables        map[string]*bind.TableFunction
}

// Connect returns a connection to a database. For "" that is the only user database, or else postgres.
func (e *Engine) Connect(database string) (*Conn, error) {
	c := &Conn{engine: e, tables: e.tableFunctions()}
	err := source.Guard(e.cluster.Source, func() (err error) {
		if c.db, err = e.cluster.Database(database); err != nil {
			return err
		}
		return c.startSettings()
	})
	if err != nil {
		return nil, err
	}
	c.use(c.initial)
	return c, nil
}

// Close ends the connection's claim on the pool's retained memory.
func (c *Conn) Close() {
	c.engine.configure(func() { delete(c.engine.workMem, c) })
}

// use replaces the connection's settings.
func (c *Conn) use(s settings) {
	c.settings = s
	c.engine.configure(func() { c.engine.workMem[c] = s.WorkMem })
}

// Database returns the connection's database. Use it under source.Guard.
func (c *Conn) Database() *catalog.Database { return c.db }

// SearchPath returns the schemas in which the connection looks for names. Call it under source.Guard.
func (c *Conn) SearchPath() (catalog.Path, error) {
	names, _ := bind.SplitIdentifiers(c.settings.searchPath, ',') // SET has checked it.
	return c.db.SearchPath(names)
}

// Exec runs the statements of a text in turn, until one fails. An error's
// position is a byte offset in that text.
func (c *Conn) Exec(ctx context.Context, sql string, sink Sink) error {
	for _, warning := range c.startWarnings {
		sink.Warn(warning)
	}
	c.startWarnings = nil
	statements, err := parse.Parse(sql)
	for i := 0; i < len(statements) && err == nil; i++ {
		err = c.execOne(ctx, statements[i], sink)
	}
	if err != nil && c.transaction != nil {
		c.transaction.failed = true
	}
	return err
}

func (c *Conn) execOne(ctx context.Context, node *pg.Node, sink Sink) error {
	if timeout := c.settings.statementTimeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(timeout)*time.Millisecond)
		defer cancel()
	}
	src := c.engine.cluster.Source
	s := &statement{Conn: c, ctx: ctx, sink: sink, started: time.Now()}
	var tag string
	err := source.Guard(src, func() (err error) {
		tag, err = s.run(node)
		return err
	})
	// A server that has started explains any damage, and voids any answer.
	if changed := src.CheckUnchanged(); changed != nil {
		return changed
	}
	switch {
	case errors.Is(err, context.Canceled):
		return sqlstate.Errorf(sqlstate.QueryCanceled, "canceling statement due to user request")
	case errors.Is(err, context.DeadlineExceeded):
		return sqlstate.Errorf(sqlstate.QueryCanceled, "canceling statement due to statement timeout")
	case errors.Is(err, memctx.ErrLimit):
		return sqlstate.From(err).WithHint("Lower work_mem, so that more spills to disk, or raise pgsift.memory_limit.")
	case err != nil:
		return err
	}
	return sink.End(tag)
}

// statement is one statement while it runs.
type statement struct {
	*Conn
	ctx     context.Context
	sink    Sink
	started time.Time
}

func (s *statement) run(node *pg.Node) (tag string, err error) {
	if control := node.GetTransactionStmt(); control != nil {
		return s.controlTransaction(control)
	}
	if s.transaction != nil && s.transaction.failed {
		return "", errFailedTransaction
	}
	switch n := node.GetNode().(type) {
	case *pg.Node_SelectStmt:
		return s.query(n.SelectStmt)
	case *pg.Node_ExplainStmt:
		return "EXPLAIN", s.explain(n.ExplainStmt)
	case *pg.Node_VariableSetStmt:
		return s.set(n.VariableSetStmt)
	case *pg.Node_VariableShowStmt:
		return "SHOW", s.show(n.VariableShowStmt.GetName())
	}
	return "", refuse(node)
}

// refuse tells a statement that would write from one that is not built.
func refuse(node *pg.Node) error {
	name := bind.NodeName(node)
	switch verb, _, _ := strings.Cut(name, " "); verb {
	case "INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE", "CREATE", "ALTER", "DROP", "GRANT", "REINDEX", "REFRESH", "RENAME", "COMMENT":
		return bind.ReadOnly(name)
	case "INDEX", "VIEW":
		return bind.ReadOnly("CREATE " + name)
	case "COPY":
		return sqlstate.Unsupported("COPY").WithHint("SELECT the rows with --format copy or --format csv, which print what COPY TO does.")
	}
	return sqlstate.Unsupported("the statement %s", name)
}

// bindEnv returns what the statement's names refer to, and how its values print.
func (s *statement) bindEnv() (bind.Env, error) {
	path, err := s.SearchPath()
	style := s.settings.style
	style.Names = bind.ObjectNames{DB: s.db, Path: path}
	if style.Datetime.Now = datetime.FromTime(s.started); s.transaction != nil {
		style.Datetime.Now = datetime.FromTime(s.transaction.started)
	}
	return bind.Env{DB: s.db, Path: path, Style: &style, Tables: s.tables}, err
}
