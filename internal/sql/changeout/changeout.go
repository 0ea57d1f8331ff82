// Package changeout gives row changes their SQL meaning: it tests them against a condition, computes their
// virtual columns, and prints them.
//
// A table's definition changes along the WAL, so all that is bound or compiled is kept for each changes.Table.
package changeout

import (
	"context"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Styles returns the settings under which a database's values are read and printed. They may be those of another
// moment, or of another database. Several goroutines may call it at once.
type Styles func(*catalog.Database) (*types.Style, error)

// envOf returns what names mean to a table's own catalogs.
func (s Styles) envOf(table *changes.Table) (bind.Env, error) {
	db := table.Relation.Database()
	settings, err := s(db)
	if err != nil {
		return bind.Env{}, err
	}
	names, hasPath := settings.Names.(bind.ObjectNames)
	if !hasPath {
		if names.Path, err = db.SearchPath([]string{"public"}); err != nil {
			return bind.Env{}, err
		}
	}
	style := *settings
	style.Encoding, style.Names = db.Codec(), bind.ObjectNames{DB: db, Path: names.Path}
	return bind.Env{DB: db, Path: names.Path, Style: &style}, nil
}

// maxTables bounds what is kept for tables. Each holds its moment's catalogs open, and most are soon out of date.
const maxTables = 256

// perTable keeps what is made for each Table. It belongs to one goroutine.
type perTable[T any] struct {
	mem    *memctx.Context
	make   func(*changes.Table, *memctx.Context) (T, error)
	values map[*changes.Table]T
}

func newPerTable[T any](mem *memctx.Context, make func(*changes.Table, *memctx.Context) (T, error)) *perTable[T] {
	return &perTable[T]{mem: mem.NewChild("programs for changes", memctx.Bump), make: make, values: map[*changes.Table]T{}}
}

// of returns a table's value, which lives until the next call.
func (p *perTable[T]) of(table *changes.Table) (T, error) {
	if value, found := p.values[table]; found {
		return value, nil
	}
	if len(p.values) == maxTables {
		clear(p.values)
		p.mem.Reset()
	}
	value, err := p.make(table, p.mem)
	if err == nil {
		p.values[table] = value
	}
	return value, table.Relation.Database().Codec().Error(err)
}

// inputs is the vectors that a table's programs are tied to.
type inputs struct {
	*eval.Compiler
	vectors []*batch.Vector
}

func newInputs(ctx context.Context, table *changes.Table, mem *memctx.Context, style *types.Style) (_ inputs, err error) {
	in := inputs{vectors: make([]*batch.Vector, len(table.Columns))}
	for i, c := range table.Columns {
		if c.Type == nil {
			continue
		}
		if in.vectors[i], err = batch.NewShortVector(mem, c.Type.Kind, 1); err != nil {
			return in, err
		}
	}
	in.Compiler = eval.NewCompiler(ctx, mem.NewChild("values for changes", memctx.Bump), in.vectors, style, nil)
	return in, nil
}

// show makes the programs read one side of a batch, and frees their earlier results.
func (in inputs) show(side []*batch.Vector) {
	in.NextBatch()
	for i, v := range in.vectors {
		if v != nil && side[i] != nil {
			*v = *side[i]
		}
	}
}
