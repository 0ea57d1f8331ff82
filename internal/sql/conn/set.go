package conn

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/guc"
	"github.com/pgsift/pgsift/internal/sql/sysfunc"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (s statement) set(n *pg.VariableSetStmt) (tag string, err error) {
	switch n.GetKind() {
	case pg.VariableSetKind_VAR_SET_MULTI:
		return "SET", s.setTransaction(n)
	case pg.VariableSetKind_VAR_RESET_ALL:
		s.resetAll()
		return "RESET", nil
	default:
	}
	p, err := s.settings.FindWritable(n.GetName())
	if err != nil {
		return "", err
	}
	if n.GetIsLocal() && !s.transaction.actsAsBlock() {
		s.warn(s.sink, outsideBlock("SET LOCAL"))
	}
	switch n.GetKind() {
	case pg.VariableSetKind_VAR_SET_VALUE:
		return "SET", s.setFromLiterals(p, n.GetArgs(), n.GetIsLocal())
	case pg.VariableSetKind_VAR_SET_CURRENT:
		return "SET", s.assignParameter(p, p.Value(s.settings), n.GetIsLocal())
	case pg.VariableSetKind_VAR_RESET:
		return "RESET", s.assignParameter(p, p.Initial(s.initial), false)
	default:
		return "SET", s.assignParameter(p, p.Initial(s.initial), n.GetIsLocal())
	}
}

func (s statement) setTransaction(n *pg.VariableSetStmt) error {
	switch n.GetName() {
	case "SESSION CHARACTERISTICS":
		return s.setModes("default_", n.GetArgs(), n.GetIsLocal())
	case "TRANSACTION":
		if !s.transaction.actsAsBlock() {
			s.warn(s.sink, outsideBlock("SET TRANSACTION"))
		}
		return s.setModes("", n.GetArgs(), true)
	case "TRANSACTION SNAPSHOT":
		own, err := sysfunc.SnapshotName(session{s.Conn, s.settings})
		if given := n.GetArgs()[0].GetAConst().GetSval().GetSval(); err == nil && given != own {
			return sqlstate.Errorf(sqlstate.UndefinedObject, "snapshot %q does not exist", given).
				WithHint("A connection can take the snapshot of one that has the same pgsift.until and pgsift.rows.")
		}
		return err
	}
	return sqlstate.Unsupported("SET %s", n.GetName())
}

func (c *Conn) setFromLiterals(p *guc.Parameter, args []*pg.Node, local bool) error {
	if len(args) > 1 && p.Name != "search_path" && p.Name != "DateStyle" {
		return sqlstate.Errorf(sqlstate.InvalidParameterValue, "SET %s takes only one argument", p.Name)
	}
	var values []string
	for _, arg := range args {
		switch literal := arg.GetAConst(); {
		case p.Name == "TimeZone" && offsetInHours(arg.GetTypeCast()) != "":
			values = append(values, offsetInHours(arg.GetTypeCast()))
		case literal == nil:
			return sqlstate.Unsupported("this form of value for %s", p.Name).WithHint("Give a quoted string or a number.")
		case literal.GetIval() != nil:
			values = append(values, strconv.Itoa(int(literal.GetIval().GetIval())))
		case p.Name == "search_path":
			values = append(values, types.QuoteIdentifier(literal.GetSval().GetSval()))
		default:
			values = append(values, literal.GetSval().GetSval()+literal.GetFval().GetFval())
		}
	}
	return c.setParameter(p, strings.Join(values, ", "), local)
}

// offsetInHours returns the number that INTERVAL '+05:30' HOUR TO MINUTE stands for as a time zone, or "" for any other form.
func offsetInHours(interval *pg.TypeCast) string {
	const hourToMinute = 1<<10 | 1<<11
	fields := interval.GetTypeName().GetTypmods()
	zone, err := time.Parse("-07:00", interval.GetArg().GetAConst().GetSval().GetSval())
	// Only quarters of an hour are exact as a float.
	if _, seconds := zone.Zone(); err == nil && seconds%(15*60) == 0 && (len(fields) == 0 || fields[0].GetAConst().GetIval().GetIval() == hourToMinute) {
		return strconv.FormatFloat((time.Duration(seconds) * time.Second).Hours(), 'f', -1, 64)
	}
	return ""
}

func (c *Conn) setParameter(p *guc.Parameter, text string, local bool) error {
	return c.assignParameter(p, guc.Value{Text: text}, local)
}

// assignParameter changes a setting, until the transaction ends if local is set. An error changes nothing.
func (c *Conn) assignParameter(p *guc.Parameter, v guc.Value, local bool) error {
	t, changed := &c.transaction, c.settings.Copy()
	if err := p.Assign(changed, v); err != nil {
		return err
	}
	switch {
	case local || p.PerTransaction:
		// Plans outlast a transaction only if its BEGIN changed nothing.
		if p.Get(changed) == p.Get(c.settings) && p.PerTransaction {
			return nil
		}
	case t.onCommit == c.settings:
		t.onCommit = changed
	default:
		lasting := t.onCommit.Copy()
		if err := p.Assign(lasting, p.Value(changed)); err != nil {
			return err
		}
		t.onCommit = lasting
	}
	c.use(changed)
	return nil
}

func (c *Conn) resetAll() {
	reset := c.initial.Copy()
	reset.Isolation = c.settings.IsolationLevel()
	c.transaction.onCommit = c.initial
	c.use(reset)
}

func (c *Conn) showColumns(name string) ([]Column, error) {
	if name == "all" {
		return c.textColumns(types.TextOID, "name", "setting", "description")
	}
	p, err := c.settings.FindParameter(name, false)
	if err != nil {
		return nil, err
	}
	return c.textColumns(types.TextOID, p.Name)
}

func (c *Conn) show(name string) (producer, error) {
	if name != "all" {
		p, err := c.settings.FindParameter(name, false)
		if err != nil {
			return nil, err
		}
		shown := p.Value(c.settings)
		if shown.Doubt != nil {
			return nil, shown.Doubt
		}
		return newTextRows(1, [][]string{{shown.Text}}), nil
	}
	var rows [][]string
	for _, key := range slices.Sorted(maps.Keys(guc.Parameters())) {
		p := guc.Parameters()[key]
		shown := p.Value(c.settings)
		if shown.Doubt != nil {
			shown.Text = "(unknown)"
		}
		rows = append(rows, []string{p.Name, shown.Text, p.Description})
	}
	return newTextRows(3, rows), nil
}
