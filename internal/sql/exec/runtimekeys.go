package exec

import (
	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// runtimeKeys computes the values that a scan's access path depends on, each time that it starts.
type runtimeKeys struct {
	access *plan.Access
	// params has where each value is, or nil for one that its program computes.
	params   []*types.Element
	programs []eval.Program
	compiler *eval.Compiler
	mem      *memctx.Context
	joined   [][]types.Datum
}

func (s *scan) newRuntimeKeys(who participant) (_ *runtimeKeys, err error) {
	c, values := s.cursor, s.node.Keys.Values
	k := &runtimeKeys{access: s.node.NewAccess(c.ctx, c.Style, who.teamSize()), params: make([]*types.Element, len(values))}
	k.mem = s.mem.NewChild("scan keys", memctx.Bump)
	for i, value := range values {
		if value.Op == expr.Param {
			k.params[i] = surroundings{c, who}.Param(value.Slot)
			continue
		}
		if k.compiler == nil {
			k.compiler, k.programs = c.newCompiler(s.mem, nil, who), make([]eval.Program, len(values))
		}
		if k.programs[i], err = k.compiler.Compile(value); err != nil {
			return nil, err
		}
	}
	return k, nil
}

// Value implements plan.KeyValues.
func (k *runtimeKeys) Value(i int) (types.Element, error) {
	if k.params[i] != nil {
		return *k.params[i], nil
	}
	if err := k.programs[i].Run(batch.First(1)); err != nil {
		return types.Element{}, err
	}
	return k.programs[i].Out.Element(0), nil
}

// leaves returns leaves that live until it is called again.
func (k *runtimeKeys) leaves(filters []scanFilter) ([]*plan.Leaf, error) {
	k.mem.Reset()
	if k.compiler != nil {
		k.compiler.NextBatch()
	}
	k.joined = k.joined[:0]
	for _, f := range filters {
		k.joined = append(k.joined, f.keys.Keys(k.mem.Pool(), f.SearchedKeys))
	}
	return k.access.Leaves(k.mem, k, k.joined)
}
