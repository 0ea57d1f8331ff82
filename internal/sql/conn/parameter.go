package conn

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pgsift/pgsift/internal/base/spelling"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/conffile"
)

// parameter is something that SET and SHOW know.
type parameter struct {
	name, description string
	// kind and quantity are what pg_settings says of it.
	kind     string
	quantity conffile.Quantity

	get func(*settings) string
	// set is nil if the parameter cannot be changed. After an error the settings are undefined.
	set func(s *settings, text string) error
	// fromCluster is set if the cluster's own setting holds at first. Those that tune pgsift have defaults of their own.
	fromCluster    bool
	perTransaction bool
	// doubt, if set, is where the error is kept that stands for a value which is not known or not followed.
	// get then gives the value that results are printed under. A set that gives the whole value ends the doubt.
	doubt func(*settings) *error
	// perSite is set if the default says nothing of a server whose configuration is not at hand.
	perSite bool
	// original, if set, is what RESET restores, for a parameter of the whole process.
	original func(*Conn) string
}

// parameters returns every parameter, by its name in lower case.
var parameters = sync.OnceValue(func() map[string]*parameter {
	all := map[string]*parameter{}
	for _, p := range slices.Concat(styleParameters(), plannerParameters(), rewriteParameters(), poolParameters(), sessionParameters(), serverFacts(), searchParameters(), inertParameters()) {
		p.kind = cmp.Or(p.kind, "string")
		all[strings.ToLower(p.name)] = &p
	}
	return all
})

// value is all that settings hold of one parameter.
type value struct {
	text  string
	doubt error
}

func (p *parameter) value(s *settings) value {
	if p.doubt == nil {
		return value{text: p.get(s)}
	}
	return value{p.get(s), *p.doubt(s)}
}

// assign is set for a value that may be in doubt.
func (p *parameter) assign(s *settings, v value) error {
	err := p.set(s, v.text)
	if v.doubt != nil {
		*p.doubt(s) = v.doubt
	}
	return err
}

// initial returns the value that RESET restores.
func (p *parameter) initial(c *Conn) value {
	if p.original != nil {
		return value{text: p.original(c)}
	}
	return p.value(c.initial)
}

// findParameter returns a parameter. As in PostgreSQL, SET may invent one with a dot in its name.
func (s *settings) findParameter(name string, invent bool) (*parameter, error) {
	name = strings.ToLower(name)
	if p := parameters()[name]; p != nil {
		return p, nil
	}
	if _, invented := s.others[name]; invented || invent && strings.Contains(name, ".") && !strings.HasPrefix(name, "pgsift.") {
		if !invented && len(s.others) >= maxNamed {
			return nil, tooMany("parameters", "RESET ALL forgets those that were invented.")
		}
		return new(inertText(name, "")), nil
	}
	unknown := sqlstate.Errorf(sqlstate.UndefinedObject, "unrecognized configuration parameter %q", name)
	if near := spelling.Nearest(name, maps.Keys(parameters())); near != "" {
		return nil, unknown.WithHint("Did you mean %s?", near)
	}
	return nil, unknown.WithHint("SHOW ALL lists those that pgsift has.")
}

func (s *settings) findWritable(name string) (*parameter, error) {
	p, err := s.findParameter(name, true)
	if err == nil && p.set == nil {
		return nil, sqlstate.Errorf(sqlstate.CantChangeRuntimeParam, "parameter %q cannot be changed", p.name)
	}
	return p, err
}

func invalidValue(name, text string) *sqlstate.Error {
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid value for parameter %q: %q", name, text)
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

func parseSwitch(name, text string) (bool, error) {
	on, valid := conffile.ParseBool(text)
	if !valid {
		return false, sqlstate.Errorf(sqlstate.InvalidParameterValue, "parameter %q requires a Boolean value", name)
	}
	return on, nil
}

func switchParameter(name, description string, field func(*settings) *bool) parameter {
	return parameter{
		name: name, description: description, kind: "bool",
		get: func(s *settings) string { return onOrOff(*field(s)) },
		set: func(s *settings, text string) (err error) {
			*field(s), err = parseSwitch(name, text)
			return err
		},
	}
}

// parseChoice returns the one of choices that text is, in any letter case.
func parseChoice(name, text string, choices ...string) (string, error) {
	i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) })
	if i < 0 {
		return "", invalidValue(name, text).WithHint("Available values: %s.", strings.Join(choices, ", "))
	}
	return choices[i], nil
}

func parseCost(name, text string) (float64, error) {
	cost, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(cost >= 0) {
		return 0, invalidValue(name, text).WithHint("Give a number that is not negative.")
	}
	return cost, nil
}

func formatCost(cost float64) string { return strconv.FormatFloat(cost, 'g', 6, 64) }

// bounded is a whole-number parameter, without the means to get and set it.
type bounded struct {
	name, description string
	conffile.Quantity
	least, most int64
}

func (b bounded) read(text string) (int64, error) {
	value, valid := b.Parse(text)
	if !valid || value < b.least || value > b.most {
		return 0, invalidValue(b.name, text).WithHint("Give a value from %s to %s.", b.Format(b.least), b.Format(b.most))
	}
	return value, nil
}

func (b bounded) with(get func(*settings) int64, set func(*settings, int64)) parameter {
	return parameter{
		name: b.name, description: b.description, kind: "integer", quantity: b.Quantity,
		get: func(s *settings) string { return b.Format(get(s)) },
		set: func(s *settings, text string) error {
			value, err := b.read(text)
			if err == nil {
				set(s, value)
			}
			return err
		},
	}
}

func (b bounded) in(field func(*settings) *int64) parameter {
	return b.with(func(s *settings) int64 { return *field(s) }, func(s *settings, value int64) { *field(s) = value })
}

// ofPool makes a parameter of the pool, which every connection shares and no rollback restores.
func (b bounded) ofPool(get func(*Engine) int64, set func(*Engine, int64), original func(*Engine) int64) parameter {
	p := b.with(func(s *settings) int64 {
		s.conn.engine.mu.Lock()
		defer s.conn.engine.mu.Unlock()
		return get(s.conn.engine)
	}, func(s *settings, value int64) { s.conn.engine.configure(func() { set(s.conn.engine, value) }) })
	p.original = func(c *Conn) string { return b.Format(original(c.engine)) }
	return p
}

// pinned makes a parameter of which only one value is built.
func pinned(name, value string) parameter {
	kind := "string"
	if value == "on" || value == "off" {
		kind = "bool"
	}
	return parameter{
		name: name, description: "Only this value is supported.", kind: kind,
		get: func(*settings) string { return value },
		set: func(_ *settings, text string) error {
			if on, isBool := conffile.ParseBool(text); isBool {
				text = onOrOff(on)
			}
			if !strings.EqualFold(text, value) {
				return sqlstate.Unsupported("%s = %q", name, text)
			}
			return nil
		},
	}
}

// doubtable gives a parameter of the cluster a doubt, which any value ends.
func doubtable(p parameter, doubt func(*settings) *error) parameter {
	set := p.set
	p.set = func(s *settings, text string) error {
		*doubt(s) = nil
		return set(s, text)
	}
	p.doubt, p.fromCluster = doubt, true
	return p
}

func perSite(p parameter) parameter {
	p.perSite = true
	return p
}

func fromCluster(p parameter) parameter {
	p.fromCluster = true
	return p
}
