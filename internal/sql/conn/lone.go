package conn

import (
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

// HoldOnly makes some pages the only table of the default database, as catalog.Database.HoldOnly does. Its columns are spelled as in CREATE TABLE.
func (e *Engine) HoldOnly(columns string, pages, toastPages *source.Relation) error {
	return source.Guard(func() error {
		db, err := e.cluster.Database("")
		if err != nil {
			return err
		}
		style := &types.Style{Encoding: db.Codec(), Release: e.cluster.Source.Control().Release}
		described, err := bind.ColumnsSpelled(bind.Env{DB: db, Path: catalog.Path{catalog.SystemSchema}, Style: style}, columns)
		if err != nil {
			return err
		}
		return db.HoldOnly(described, pages, toastPages)
	})
}
