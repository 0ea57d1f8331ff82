package conn

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/sql/explain"
	"github.com/pgsift/pgsift/internal/sql/query"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (c *Conn) describeExplain(p *Prepared, n *pg.ExplainStmt) error {
	options, _, err := explainOptions(n.GetOptions())
	if err != nil {
		return err
	}
	columnType := types.TextOID
	if options.JSON {
		columnType = types.JSONOID
	}
	if p.columns, err = c.textColumns(columnType, "QUERY PLAN"); err != nil || n.GetQuery().GetExecuteStmt() != nil {
		return err
	}
	return c.bindQuery(p, cmp.Or(n.GetQuery().GetDeclareCursorStmt().GetQuery(), n.GetQuery()))
}

func (c *Conn) explain(ctx context.Context, env *query.Env, p *Portal, n *pg.ExplainStmt) (producer, error) {
	options, analyze, err := explainOptions(n.GetOptions())
	explained, args := p.Statement, p.args
	if execute := n.GetQuery().GetExecuteStmt(); execute != nil {
		explained, args, err = c.resolveExecute(ctx, env, execute)
	}
	if err != nil {
		return nil, err
	}
	lines, err := explained.query.Explain(ctx, env, args, options, analyze)
	if err != nil {
		return nil, err
	}
	return newTextRows(1, slices.Collect(slices.Chunk(lines, 1))), nil
}

// optionText returns the value of an option of EXPLAIN or COPY, which is "" if it has none.
func optionText(option *pg.DefElem) string {
	switch value := option.GetArg().GetNode().(type) {
	case *pg.Node_Integer:
		return strconv.Itoa(int(value.Integer.GetIval()))
	case *pg.Node_Float:
		return value.Float.GetFval()
	case *pg.Node_Boolean:
		return strconv.FormatBool(value.Boolean.GetBoolval())
	}
	return option.GetArg().GetString_().GetSval()
}

func explainOptions(list []*pg.Node) (options explain.Options, analyze bool, err error) {
	given := map[string]bool{"costs": true, "timing": true}
	for _, node := range list {
		option := node.GetDefElem()
		name, value := option.GetDefname(), strings.ToLower(optionText(option))
		switch name {
		case "format":
			options.JSON = value == "json"
			if !options.JSON && value != "text" {
				return options, false, sqlstate.Unsupported("the EXPLAIN format %q", value).WithHint("Use TEXT or JSON.")
			}
		case "analyze", "verbose", "costs", "timing", "summary", "buffers", "settings", "wal", "memory":
			var valid bool
			given[name], valid = conffile.ParseBool(cmp.Or(value, "on"))
			if !valid {
				return options, false, sqlstate.Errorf(sqlstate.SyntaxError, "%s requires a Boolean value", name)
			}
		default:
			return options, false, sqlstate.Errorf(sqlstate.SyntaxError, "unrecognized EXPLAIN option %q", name)
		}
	}
	summary, said := given["summary"]
	options.Verbose, options.Costs, options.Timing = given["verbose"], given["costs"], given["timing"]
	options.Summary = summary || !said && given["analyze"]
	return options, given["analyze"], nil
}
