package cli

import (
	"sync"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/sql/changeout"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// newChangeStyles returns the settings that a connection to each database starts with: at the end of the WAL or,
// if the database is gone by then, at its change.
func (f *clusterFlags) newChangeStyles(log *changes.Log, pool *memctx.Pool) changeout.Styles {
	var mu sync.Mutex
	known := map[types.OID]*types.Style{}
	return func(db *catalog.Database) (style *types.Style, _ error) {
		mu.Lock()
		defer mu.Unlock()
		style = known[db.OID]
		if style != nil {
			return style, nil
		}
		end, err := log.End()
		if err == nil {
			style, err = f.startingStyle(end, db.Name)
		}
		if err != nil {
			style, err = f.startingStyle(db.Cluster().Source, db.Name)
		}
		if err != nil {
			return nil, err
		}
		style.Pool, known[db.OID] = pool, style
		return style, nil
	}
}

func (f *clusterFlags) startingStyle(src source.Source, database string) (*types.Style, error) {
	// The engine is not closed, since that would close the source.
	engine, err := conn.NewEngine(src)
	if err != nil {
		return nil, err
	}
	f.presetClient(engine)
	c, err := engine.Connect(database)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return c.Style()
}
