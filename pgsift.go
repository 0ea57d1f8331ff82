// Package pgsift answers SQL straight from a PostgreSQL data directory or
// physical backup, with no restore and no server. It never writes to them.
//
// [Open] a cluster, then query it through database/sql with [Cluster.Connector].
// A statement gives PostgreSQL's answer or an [*Error].
package pgsift

import (
	"context"
	"database/sql/driver"
	"errors"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/image"
)

// Cluster is an open cluster. It is safe for many goroutines, and all its
// connections share its catalogs and one capped pool of memory.
type Cluster struct {
	engine *conn.Engine
	warn   func(*sqlstate.Error)

	// inUse is held for reading by every call that may touch the files, which Close unmaps.
	inUse  sync.RWMutex
	closed bool

	mu          sync.Mutex
	connections map[*conn.Conn]struct{}
}

var errClosed = sqlstate.Errorf(sqlstate.ConnectionDoesNotExist, "the cluster is closed")

// Open opens a data directory on which no server runs, a base backup in plain or tar format,
// or a pgBackRest, WAL-G or Barman repository. The path may be a URL. If that needs recovery, its WAL is replayed in memory.
func Open(path string, options ...Option) (*Cluster, error) {
	chosen, err := applyOptions(options)
	if err != nil {
		return nil, newError(err)
	}
	src, err := image.Open(path, chosen)
	if err != nil {
		return nil, newError(err)
	}
	engine, err := conn.NewEngine(src)
	if err != nil {
		return nil, newError(errors.Join(err, src.Close()))
	}
	engine.Cluster().Config = chosen.Config
	engine.LimitMemory(chosen.MemoryLimit)
	engine.SpillTo(image.TempFolder(path, chosen))
	return &Cluster{engine: engine, warn: chosen.Warn, connections: map[*conn.Conn]struct{}{}}, nil
}

// Connector returns what [database/sql.OpenDB] needs to query one of the cluster's
// databases. For "" that is the only user database, or else postgres.
func (c *Cluster) Connector(database string) driver.Connector { return connector{c, database} }

// Close waits for the calls in progress, and releases the cluster's files and
// memory. Its connections fail from then on. It may be called again.
func (c *Cluster) Close() error {
	c.inUse.Lock()
	defer c.inUse.Unlock()
	if c.closed {
		return nil
	}
	c.closed = true
	for open := range c.connections {
		open.Close()
	}
	return newError(c.engine.Close())
}

// use runs work unless the cluster is closed. If ctx is why it fails, the error says so to errors.Is.
func (c *Cluster) use(ctx context.Context, work func() error) error {
	c.inUse.RLock()
	defer c.inUse.RUnlock()
	if c.closed {
		return newError(errClosed)
	}
	err := work()
	if sqlstate.Is(err, sqlstate.QueryCanceled) {
		return &Error{*sqlstate.From(err), ctx.Err()}
	}
	return newError(err)
}

type connector struct {
	cluster  *Cluster
	database string
}

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	made := &connection{cluster: c.cluster}
	err := c.cluster.use(ctx, func() (err error) {
		if made.conn, err = c.cluster.engine.Connect(c.database); err == nil {
			c.cluster.mu.Lock()
			defer c.cluster.mu.Unlock()
			c.cluster.connections[made.conn] = struct{}{}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return made, nil
}

func (c connector) Driver() driver.Driver { return c }

// Open takes the name of a database.
func (c connector) Open(database string) (driver.Conn, error) {
	return connector{c.cluster, database}.Connect(context.Background())
}
