package routine

import (
	"slices"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/plpgsql"
	"github.com/pgsift/pgsift/internal/sql/query"
)

// body is what a function's text says, whatever it is called with. Machines share it.
type body struct {
	definition *catalog.Definition
	// parameters has those that are variables, which are the first ones. In SQL those are only the inputs.
	parameters []catalog.Parameter
	variables  []*plpgsql.Variable

	// tree is nil for a function in SQL, which has statements that see scope.
	tree       *plpgsql.Function
	statements []binding
	scope      *plpgsql.Scope

	// syntax has a *pg.Node for each *plpgsql.SQL that has been needed.
	syntax sync.Map
}

// binding binds one statement.
type binding func(bind.Env) (*bind.Statement, error)

func readBody(host Host, env *query.Env, f *catalog.Function, def *catalog.Definition) (*body, error) {
	b := &body{definition: def, parameters: slices.Clone(f.Parameters)}
	codec := env.Bind.DB.Codec()
	isSQL := def.Language == catalog.LanguageSQL
	if isSQL {
		b.parameters = slices.DeleteFunc(b.parameters, func(p catalog.Parameter) bool { return !p.In })
	}
	var names []string
	for _, p := range b.parameters {
		names = append(names, codec.Display(p.Name))
	}
	if isSQL {
		b.scope, b.variables = plpgsql.Parameters(codec.Display(f.Name), names)
		return b, b.readStatements(host, env)
	}
	hasResultVariable := len(f.Outputs) == 0 && bind.IsPolymorphic(f.Result)
	if hasResultVariable {
		names = append(names, "")
		b.parameters = append(b.parameters, catalog.Parameter{Type: f.Result})
	}
	var err error
	b.tree, err = plpgsql.Parse(codec.Display(def.Source), codec.Display(f.Name), names, hasResultVariable)
	if err != nil {
		return nil, misread(err)
	}
	b.variables = b.tree.Variables
	return b, nil
}

func (b *body) readStatements(host Host, env *query.Env) error {
	if b.definition.Stored {
		for _, tree := range b.definition.Statements {
			b.statements = append(b.statements, func(names bind.Env) (*bind.Statement, error) { return bind.StoredQuery(names, tree) })
		}
		return nil
	}
	nodes, err := host.Parse(env, env.Bind.DB.Codec().Display(b.definition.Source))
	for _, node := range nodes {
		b.statements = append(b.statements, bindingOf(host, node))
	}
	return misread(err)
}

func bindingOf(host Host, node *pg.Node) binding {
	return func(names bind.Env) (*bind.Statement, error) {
		if node.GetSelectStmt() == nil {
			return nil, host.Refuse(node)
		}
		return bind.Query(names, node.GetSelectStmt(), nil)
	}
}

// parsed returns the syntax of a piece of a PL/pgSQL body.
func (b *body) parsed(host Host, env *query.Env, sql *plpgsql.SQL) (*pg.Node, error) {
	if known, found := b.syntax.Load(sql); found {
		return known.(*pg.Node), nil
	}
	nodes, err := host.Parse(env, sql.Text)
	if err != nil {
		return nil, misread(err)
	}
	if len(nodes) != 1 {
		return nil, misread(sqlstate.Errorf(sqlstate.SyntaxError, "a statement is missing"))
	}
	b.syntax.Store(sql, nodes[0])
	return nodes[0], nil
}
