package pgsift

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"strconv"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/conn"
)

// connection is a driver.Conn. database/sql calls it from one goroutine at a time.
type connection struct {
	cluster *Cluster
	conn    *conn.Conn
	// open counts the results being read, whose transaction must go on. made names them.
	open, made int
}

func (c *connection) Prepare(sql string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), sql)
}

func (c *connection) PrepareContext(ctx context.Context, sql string) (driver.Stmt, error) {
	s := &statement{connection: c}
	err := c.cluster.use(ctx, func() (err error) {
		defer c.settle()
		if err = c.conn.Prepare("", sql, nil); err == nil {
			s.prepared, err = c.conn.Statement("")
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// settle ends a transaction that no BEGIN started, once nothing reads from it.
func (c *connection) settle() {
	if c.open == 0 {
		c.conn.Sync()
	}
}

// ExecContext lets a text without arguments have several statements.
func (c *connection) ExecContext(ctx context.Context, sql string, args []driver.NamedValue) (driver.Result, error) {
	if len(args) > 0 || c.open > 0 {
		return nil, driver.ErrSkip
	}
	return driver.RowsAffected(0), c.exec(ctx, sql)
}

func (c *connection) exec(ctx context.Context, sql string) error {
	return c.cluster.use(ctx, func() error { return c.conn.Exec(ctx, sql, &rows{connection: c, discards: true}) })
}

func (c *connection) Begin() (driver.Tx, error) {
	return c.BeginTx(context.Background(), driver.TxOptions{})
}

// BeginTx meets every isolation level, since the data never changes.
func (c *connection) BeginTx(ctx context.Context, _ driver.TxOptions) (driver.Tx, error) {
	return c, c.exec(ctx, "BEGIN")
}

func (c *connection) Commit() error {
	failed := c.conn.Status() == 'E'
	if err := c.exec(context.Background(), "COMMIT"); err != nil || !failed {
		return err
	}
	return newError(sqlstate.Errorf(sqlstate.InFailedSQLTransaction, "the transaction had failed, and was rolled back"))
}

func (c *connection) Rollback() error { return c.exec(context.Background(), "ROLLBACK") }

// IsValid keeps a transaction that was left open from the pool's next user.
func (c *connection) IsValid() bool { return c.conn.Status() == 'I' }

func (c *connection) Close() error {
	// Closing the cluster has closed its connections.
	_ = c.cluster.use(context.Background(), func() error {
		c.conn.Close()
		c.cluster.mu.Lock()
		defer c.cluster.mu.Unlock()
		delete(c.cluster.connections, c.conn)
		return nil
	})
	return nil
}

// statement is a driver.Stmt.
type statement struct {
	connection *connection
	prepared   *conn.Prepared
}

func (s *statement) NumInput() int { return len(s.prepared.Params) }

func (*statement) Close() error { return nil }

var errNoContext = errors.New("pgsift: call the method that takes a context")

func (*statement) Exec([]driver.Value) (driver.Result, error) { return nil, errNoContext }

func (*statement) Query([]driver.Value) (driver.Rows, error) { return nil, errNoContext }

func (s *statement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	r, err := s.start(ctx, args, true)
	if err != nil {
		return nil, err
	}
	for err == nil {
		err = r.Next(nil)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return driver.RowsAffected(0), errors.Join(err, r.Close())
}

func (s *statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	r, err := s.start(ctx, args, false)
	if err != nil {
		return nil, err
	}
	return r, nil
}

// start runs the statement as far as its first rows, so that most errors come from the call that made the query.
func (s *statement) start(ctx context.Context, args []driver.NamedValue, discards bool) (*rows, error) {
	c := s.connection
	c.made++
	r := &rows{connection: c, ctx: ctx, name: "pgsift " + strconv.Itoa(c.made), discards: discards, more: !s.prepared.IsEmpty()}
	err := c.cluster.use(ctx, func() error {
		values, err := encodeArguments(args, s.prepared.Params)
		if err != nil {
			return err
		}
		if err := c.conn.Bind(r.name, s.prepared, values, nil); err != nil {
			return err
		}
		r.portal, err = c.conn.Portal(r.name)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.open++
	if r.more {
		if err := r.fill(); err != nil {
			_ = r.Close() // It never fails.
			return nil, err
		}
	}
	return r, nil
}
