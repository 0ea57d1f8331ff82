package conn

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/spelling"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/value/types"
)

// startSettings finds the settings that the connection starts with, and that RESET restores.
func (c *Conn) startSettings() error {
	own, warnings, err := c.db.Settings()
	if err != nil {
		return err
	}
	c.initial, c.startWarnings = c.builtinSettings(), warnings
	// GMT is PostgreSQL's zone where nothing names one.
	for _, setting := range slices.Insert(own, 0, conffile.Setting{Name: "timezone", Value: "GMT"}) {
		if p := parameters()[setting.Name]; p.fromCluster {
			if err := c.initial.change(p, setting.Value); err != nil {
				c.startWarnings = append(c.startWarnings,
					sqlstate.Errorf(sqlstate.Warning, "the cluster's setting of %s is not applied: %v", p.name, err).
						WithHint("Results follow %s = %s instead.", p.name, p.get(&c.initial)))
			}
		}
	}
	return nil
}

// change sets a parameter, or leaves everything as it was.
func (s *settings) change(p parameter, text string) error {
	changed := *s
	err := p.set(&changed, text)
	if err == nil {
		*s = changed
	}
	return err
}

// findParameter returns a parameter. As in PostgreSQL, SET may invent one with a dot in its name.
func (s *settings) findParameter(name string, invent bool) (parameter, error) {
	name = strings.ToLower(name)
	if p, found := parameters()[name]; found {
		return p, nil
	}
	if _, invented := s.inert[name]; invented || invent && strings.Contains(name, ".") && !strings.HasPrefix(name, "pgsift.") {
		return inertParameter(name), nil
	}
	unknown := sqlstate.Errorf(sqlstate.UndefinedObject, "unrecognized configuration parameter %q", name)
	if near := spelling.Nearest(name, maps.Keys(parameters())); near != "" {
		return parameter{}, unknown.WithHint("Did you mean %s?", near)
	}
	return parameter{}, unknown.WithHint("SHOW ALL lists those that pgsift has.")
}

func (s *statement) set(n *pg.VariableSetStmt) (tag string, err error) {
	tag, change := "SET", func(target *settings) error { return s.assign(target, n) }
	switch n.GetKind() {
	case pg.VariableSetKind_VAR_SET_MULTI:
		return tag, nil // Every isolation level sees the same data.
	case pg.VariableSetKind_VAR_RESET:
		tag = "RESET"
	case pg.VariableSetKind_VAR_RESET_ALL:
		tag, change = "RESET", func(target *settings) error {
			*target = s.initial
			return nil
		}
	default:
	}
	changed := s.settings
	if err := change(&changed); err != nil {
		return "", err
	}
	switch {
	case n.GetIsLocal() && s.transaction == nil:
		s.sink.Warn(sqlstate.Errorf(sqlstate.Warning, "SET LOCAL can only be used in transaction blocks"))
		return tag, nil
	case !n.GetIsLocal() && s.transaction != nil:
		err = change(&s.transaction.onCommit)
	}
	s.use(changed)
	return tag, err
}

func (s *statement) assign(target *settings, n *pg.VariableSetStmt) error {
	p, err := target.findParameter(n.GetName(), true)
	switch {
	case err != nil:
		return err
	case p.set == nil:
		return sqlstate.Errorf(sqlstate.CantChangeRuntimeParam, "parameter %q cannot be changed", p.name)
	case n.GetKind() == pg.VariableSetKind_VAR_SET_CURRENT:
		return nil
	case n.GetKind() != pg.VariableSetKind_VAR_SET_VALUE && p.original != nil:
		return target.change(p, p.original(s.engine))
	case n.GetKind() != pg.VariableSetKind_VAR_SET_VALUE:
		return target.change(p, p.get(&s.initial))
	case len(n.GetArgs()) > 1 && p.name != "search_path" && p.name != "DateStyle":
		return sqlstate.Errorf(sqlstate.InvalidParameterValue, "SET %s takes only one argument", p.name)
	}
	var values []string
	for _, arg := range n.GetArgs() {
		switch literal := arg.GetAConst(); {
		case literal == nil:
			return sqlstate.Unsupported("this form of value for %s", p.name).WithHint("Give a quoted string or a number.")
		case literal.GetIval() != nil:
			values = append(values, strconv.Itoa(int(literal.GetIval().GetIval())))
		case p.name == "search_path":
			values = append(values, types.QuoteIdentifier(literal.GetSval().GetSval()))
		default:
			values = append(values, literal.GetSval().GetSval()+literal.GetFval().GetFval())
		}
	}
	return target.change(p, strings.Join(values, ", "))
}

func (s *statement) show(name string) error {
	if name != "all" {
		p, err := s.settings.findParameter(name, false)
		if err != nil {
			return err
		}
		return s.sendTexts([]string{p.name}, types.TextOID, [][]string{{p.get(&s.settings)}})
	}
	var rows [][]string
	for _, key := range slices.Sorted(maps.Keys(parameters())) {
		p := parameters()[key]
		rows = append(rows, []string{p.name, p.get(&s.settings), p.description})
	}
	return s.sendTexts([]string{"name", "setting", "description"}, types.TextOID, rows)
}
