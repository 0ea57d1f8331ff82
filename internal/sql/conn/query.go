package conn

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/explain"
	"github.com/pgsift/pgsift/internal/sql/query"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (s *statement) prepare(n *pg.SelectStmt) (*query.Env, *query.Statement, error) {
	bindEnv, err := s.bindEnv()
	if err != nil {
		return nil, nil, err
	}
	env := &query.Env{
		Bind: bindEnv, Settings: s.settings.Settings, Cluster: s.engine.cluster, Cores: &s.engine.cores,
		Pool: s.engine.pool, Temp: s.engine.temp, BatchRows: int(s.settings.batchRows), Warn: s.sink.Warn,
	}
	prepared, err := query.Prepare(env, n, nil)
	return env, prepared, err
}

func (s *statement) query(n *pg.SelectStmt) (tag string, err error) {
	env, prepared, err := s.prepare(n)
	if err != nil {
		return "", err
	}
	run, err := prepared.Start(s.ctx, env, nil)
	if err != nil {
		return "", err
	}
	defer run.Close()
	var columns []Column
	for _, column := range prepared.Columns {
		columns = append(columns, Column{column.Name, column.Type})
	}
	out, count := batch.Batch{Columns: run.Columns()}, 0
	// The heading waits for the first batch, so that most failures print nothing.
	if out.Rows, err = run.Next(); err == nil {
		err = s.sink.Begin(columns, env.Bind.Style)
	}
	for err == nil && out.Rows != nil {
		count += len(out.Rows)
		if err = s.sink.Rows(&out); err == nil {
			out.Rows, err = run.Next()
		}
	}
	return "SELECT " + strconv.Itoa(count), err
}

func (s *statement) explain(n *pg.ExplainStmt) error {
	options, analyze, err := explainOptions(n.GetOptions())
	if err != nil {
		return err
	}
	if n.GetQuery().GetSelectStmt() == nil {
		return refuse(n.GetQuery())
	}
	env, prepared, err := s.prepare(n.GetQuery().GetSelectStmt())
	if err != nil {
		return err
	}
	lines, err := prepared.Explain(s.ctx, env, nil, options, analyze)
	if err != nil {
		return err
	}
	columnType := types.TextOID
	if options.JSON {
		columnType = types.JSONOID
	}
	return s.sendTexts([]string{"QUERY PLAN"}, columnType, slices.Collect(slices.Chunk(lines, 1)))
}

func explainOptions(list []*pg.Node) (options explain.Options, analyze bool, err error) {
	given := map[string]bool{"costs": true, "timing": true}
	for _, node := range list {
		option := node.GetDefElem()
		name, value := option.GetDefname(), strings.ToLower(option.GetArg().GetString_().GetSval())
		if number := option.GetArg().GetInteger(); number != nil {
			value = strconv.Itoa(int(number.GetIval()))
		}
		switch name {
		case "format":
			if options.JSON = value == "json"; !options.JSON && value != "text" {
				return options, false, sqlstate.Unsupported("the EXPLAIN format %q", value).WithHint("Use TEXT or JSON.")
			}
		case "analyze", "verbose", "costs", "timing", "summary", "buffers", "settings", "wal", "memory":
			var valid bool
			if given[name], valid = parseBool(cmp.Or(value, "on")); !valid {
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

// sendTexts sends a result whose columns are all of one type that is kept as text.
func (s *statement) sendTexts(names []string, oid types.OID, rows [][]string) error {
	t, err := s.db.Type(oid)
	if err != nil {
		return err
	}
	var columns []Column
	var out batch.Batch
	for _, name := range names {
		columns, out.Columns = append(columns, Column{name, t}), append(out.Columns, &batch.Vector{Bytes: make([][]byte, min(len(rows), batch.Capacity))})
	}
	if err := s.sink.Begin(columns, &s.settings.style); err != nil {
		return err
	}
	for part := range slices.Chunk(rows, batch.Capacity) {
		for i, row := range part {
			for column, text := range row {
				out.Columns[column].Bytes[i] = []byte(text)
			}
		}
		out.Rows = batch.First(len(part))
		if err := s.sink.Rows(&out); err != nil {
			return err
		}
	}
	return nil
}
