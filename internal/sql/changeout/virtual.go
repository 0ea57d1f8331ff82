package changeout

import (
	"context"

	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// virtuals computes the generated columns that are not stored, for the old or for the new rows of one table.
type virtuals struct {
	inputs
	columns []virtual
}

type virtual struct {
	index   int
	program eval.Program
}

func newVirtuals(ctx context.Context, table *changes.Table, mem *memctx.Context, env bind.Env) (*virtuals, error) {
	v := new(virtuals)
	for i, c := range table.Columns {
		if !c.Virtual || c.Type == nil {
			continue
		}
		value, err := bind.VirtualColumn(env, table.Relation, c)
		if err == nil && v.Compiler == nil {
			v.inputs, err = newInputs(ctx, table, mem, env.Style)
		}
		if err != nil {
			return nil, err
		}
		program, err := v.Compile(value)
		if err != nil {
			return nil, err
		}
		v.columns = append(v.columns, virtual{i, program})
	}
	return v, nil
}

// fill replaces the virtual columns' vectors.
func (v *virtuals) fill(side []*batch.Vector, rows batch.Rows) error {
	if len(v.columns) == 0 || len(rows) == 0 {
		return nil
	}
	v.show(side)
	for i := range v.columns {
		column := &v.columns[i]
		if err := column.program.Run(rows); err != nil {
			return err
		}
		side[column.index] = column.program.Out
	}
	return nil
}
