package conn

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// ExecTree is Exec for one statement whose tree the caller has built. Its names are in
// the server's encoding, so it can reach objects that no UTF-8 text could name.
func (c *Conn) ExecTree(ctx context.Context, node *pg.Node, sink Sink) error {
	defer c.Sync()
	_, err := c.execOne(ctx, nil, node, sink)
	return err
}
