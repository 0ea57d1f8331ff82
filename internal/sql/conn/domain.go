package conn

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/query"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Bind reads an argument without a look at its domain's constraints. Before the portal
// first runs, a query checks them: it takes the argument as the base type, and casts it.

// findConstraints makes that query, if the statement needs one.
func (c *Conn) findConstraints(p *Prepared) error {
	if p.constraintsKnown {
		return nil
	}
	var casts []*pg.Node
	bases := make([]*types.Type, len(p.Params))
	for i, t := range p.Params {
		bases[i] = t.Base()
		if limited, err := c.hasConstraints(t); err != nil {
			return err
		} else if limited {
			cast, err := c.castTo(pg.MakeParamRefNode(int32(i+1), -1), t)
			if err != nil {
				return err
			}
			casts = append(casts, cast)
		}
	}
	if len(casts) > 0 {
		env, err := c.environment()
		if err != nil {
			return err
		}
		if p.constraints, err = query.Prepare(env, selectOf(casts), bases); err != nil {
			return withoutPosition(err)
		}
	}
	p.constraintsKnown = true
	return nil
}

// hasConstraints refuses a type whose elements, fields or bounds have any, since a cast would not check those.
func (c *Conn) hasConstraints(parameter *types.Type) (bool, error) {
	for t := range parameter.Parts() {
		if limited, err := c.db.HasConstraints(t); err != nil {
			return false, err
		} else if limited && t != parameter {
			return false, sqlstate.Unsupported("a parameter of type %s, inside which the domain %s has constraints,", parameter, t).
				WithHint("Build it with ARRAY[...] or ROW(...).")
		}
	}
	return c.db.HasConstraints(parameter)
}

func (s statement) checkArguments(p *Portal) error {
	if !p.unchecked {
		return nil
	}
	env, err := s.environment()
	if err != nil {
		return err
	}
	run, err := p.Statement.constraints.Start(s.ctx, env, p.args)
	if err != nil {
		return withoutPosition(err)
	}
	defer run.Close()
	_, err = run.Next()
	p.unchecked = err != nil
	return err
}
