package conn

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/exec"
	"github.com/pgsift/pgsift/internal/sql/explain"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// planned is a query that is ready to run.
type planned struct {
	root    plan.Node
	columns []Column
	style   *types.Style
	// mem holds all of the query's memory, the plan's constants included.
	mem *memctx.Context
}

func (s *statement) plan(n *pg.SelectStmt, mem *memctx.Context) (*planned, error) {
	env, err := s.bindEnv()
	if err != nil {
		return nil, err
	}
	bound, err := bind.Bind(env, n)
	if err != nil {
		return nil, err
	}
	p := &planned{style: env.Style, mem: mem}
	for i, name := range bound.Names {
		p.columns = append(p.columns, Column{name, bound.Targets[i].Type})
	}
	p.root, err = plan.Query(s.ctx, plan.Env{Settings: s.settings.Settings, Style: env.Style, Temp: s.engine.temp, Mem: mem, Warn: s.sink.Warn}, bound)
	return p, err
}

// execute runs a plan, and returns its count of rows. If sink is nil they go nowhere.
func (s *statement) execute(p *planned, sink Sink, profile *exec.Profile) (count int64, err error) {
	cursor := exec.NewCursor(s.ctx, exec.Env{
		Cluster: s.engine.cluster, Cores: &s.engine.cores, Mem: p.mem, Style: p.style,
		WorkMem: s.settings.WorkMem, BatchRows: int(s.settings.batchRows), Profile: profile,
	})
	defer cursor.Close()
	vectors, err := cursor.Open(p.root)
	if err != nil {
		return 0, err
	}
	out := batch.Batch{Columns: vectors[:len(p.columns)]}
	// The heading waits for the first batch, so that most failures print nothing.
	if out.Rows, err = cursor.Next(); err == nil && sink != nil {
		err = sink.Begin(p.columns, p.style)
	}
	for err == nil && out.Rows != nil {
		if count += int64(len(out.Rows)); sink != nil {
			if err := sink.Rows(&out); err != nil {
				return 0, err
			}
		}
		out.Rows, err = cursor.Next()
	}
	return count, err
}

func (s *statement) query(n *pg.SelectStmt) (tag string, err error) {
	mem := s.engine.pool.NewContext("query", memctx.Bump)
	defer mem.Delete()
	p, err := s.plan(n, mem)
	if err != nil {
		return "", err
	}
	count, err := s.execute(p, s.sink, nil)
	return "SELECT " + strconv.FormatInt(count, 10), err
}

func (s *statement) explain(n *pg.ExplainStmt) error {
	options, analyze, err := explainOptions(n.GetOptions())
	if err != nil {
		return err
	}
	query := n.GetQuery().GetSelectStmt()
	if query == nil {
		return refuse(n.GetQuery())
	}
	mem := s.engine.pool.NewContext("query", memctx.Bump)
	defer mem.Delete()
	p, err := s.plan(query, mem)
	if err != nil {
		return err
	}
	report := explain.Report{Plan: p.root, Style: p.style, Planning: time.Since(s.started)}
	if analyze {
		report.Profile = &exec.Profile{}
		if _, err := s.execute(p, nil, report.Profile); err != nil {
			return err
		}
		report.Execution, report.PeakBytes = time.Since(s.started)-report.Planning, mem.PeakBytes()
	}
	columnType := types.TextOID
	if options.JSON {
		columnType = types.JSONOID
	}
	return s.sendTexts([]string{"QUERY PLAN"}, columnType, slices.Collect(slices.Chunk(report.Lines(options), 1)))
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
