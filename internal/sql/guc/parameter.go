package guc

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

// Parameter is something that SET and SHOW know.
type Parameter struct {
	Name, Description string
	// Kind and Quantity are what pg_settings says of it.
	Kind     string
	Quantity conffile.Quantity

	Get func(*Settings) string
	// Set is nil if the parameter cannot be changed. After an error the settings are undefined.
	Set func(s *Settings, text string) error
	// fromCluster is set if the cluster's own setting holds at first. Those that tune pgsift have defaults of their own.
	fromCluster    bool
	PerTransaction bool
	// doubt, if set, is where the error is kept that stands for a value which is not known or not followed.
	// Get then gives the value that results are printed under. A Set that gives the whole value ends the doubt.
	doubt func(*Settings) *error
	// perSite is set if the default says nothing of a server whose configuration is not at hand.
	perSite bool
	// original, if set, is what RESET restores, for a parameter of the whole process.
	original func(initial *Settings) string
}

// Parameters returns every parameter, by its name in lower case.
var Parameters = sync.OnceValue(func() map[string]*Parameter {
	all := map[string]*Parameter{}
	for _, p := range slices.Concat(styleParameters(), plannerParameters(), rewriteParameters(), poolParameters(), sessionParameters(), serverFacts(), searchParameters(), inertParameters()) {
		p.Kind = cmp.Or(p.Kind, "string")
		all[strings.ToLower(p.Name)] = &p
	}
	return all
})

// Value is all that settings hold of one parameter.
type Value struct {
	Text  string
	Doubt error
}

// Value returns what some settings hold of the parameter.
func (p *Parameter) Value(s *Settings) Value {
	if p.doubt == nil {
		return Value{Text: p.Get(s)}
	}
	return Value{p.Get(s), *p.doubt(s)}
}

// Assign is Set for a value that may be in doubt.
func (p *Parameter) Assign(s *Settings, v Value) error {
	err := p.Set(s, v.Text)
	if v.Doubt != nil {
		*p.doubt(s) = v.Doubt
	}
	return err
}

// IsReadOnly reports whether SET refuses the parameter.
func (p *Parameter) IsReadOnly() bool { return p.Set == nil }

// Initial returns the value that RESET restores, given the settings that the connection started with.
func (p *Parameter) Initial(initial *Settings) Value {
	if p.original != nil {
		return Value{Text: p.original(initial)}
	}
	return p.Value(initial)
}

const maxInvented = 10_000

// FindParameter returns a parameter. As in PostgreSQL, SET may invent one with a dot in its name.
func (s *Settings) FindParameter(name string, invent bool) (*Parameter, error) {
	name = strings.ToLower(name)
	if p := Parameters()[name]; p != nil {
		return p, nil
	}
	if _, invented := s.others[name]; invented || invent && strings.Contains(name, ".") && !strings.HasPrefix(name, "pgsift.") {
		if !invented && len(s.others) >= maxInvented {
			return nil, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "a connection may have at most %d parameters", maxInvented).
				WithHint("RESET ALL forgets those that were invented.")
		}
		return new(inertText(name, "")), nil
	}
	unknown := sqlstate.Errorf(sqlstate.UndefinedObject, "unrecognized configuration parameter %q", name)
	if near := spelling.Nearest(name, maps.Keys(Parameters())); near != "" {
		return nil, unknown.WithHint("Did you mean %s?", near)
	}
	return nil, unknown.WithHint("SHOW ALL lists those that pgsift has.")
}

// FindWritable is FindParameter for SET.
func (s *Settings) FindWritable(name string) (*Parameter, error) {
	p, err := s.FindParameter(name, true)
	if err == nil && p.Set == nil {
		return nil, sqlstate.Errorf(sqlstate.CantChangeRuntimeParam, "parameter %q cannot be changed", p.Name)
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

func switchParameter(name, description string, field func(*Settings) *bool) Parameter {
	return Parameter{
		Name: name, Description: description, Kind: "bool",
		Get: func(s *Settings) string { return onOrOff(*field(s)) },
		Set: func(s *Settings, text string) (err error) {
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

func (b bounded) with(get func(*Settings) int64, set func(*Settings, int64)) Parameter {
	return Parameter{
		Name: b.name, Description: b.description, Kind: "integer", Quantity: b.Quantity,
		Get: func(s *Settings) string { return b.Format(get(s)) },
		Set: func(s *Settings, text string) error {
			value, err := b.read(text)
			if err == nil {
				set(s, value)
			}
			return err
		},
	}
}

func (b bounded) in(field func(*Settings) *int64) Parameter {
	return b.with(func(s *Settings) int64 { return *field(s) }, func(s *Settings, value int64) { *field(s) = value })
}

// ofPool makes a parameter of the pool, which every connection shares and no rollback restores.
func (b bounded) ofPool(which PoolParameter) Parameter {
	// A value is rounded down to whole units, so -1 is one of them.
	shown := func(value int64) int64 { return value - (value%b.Base+b.Base)%b.Base }
	p := b.with(func(s *Settings) int64 {
		current, _ := s.host.Pool(which)
		return shown(current)
	}, func(s *Settings, value int64) { s.host.SetPool(which, value) })
	p.original = func(s *Settings) string {
		_, original := s.host.Pool(which)
		return b.Format(shown(original))
	}
	return p
}

// pinned makes a parameter of which only one value is built.
func pinned(name, value string) Parameter {
	kind := "string"
	if value == "on" || value == "off" {
		kind = "bool"
	}
	return Parameter{
		Name: name, Description: "Only this value is supported.", Kind: kind,
		Get: func(*Settings) string { return value },
		Set: func(_ *Settings, text string) error {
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
func doubtable(p Parameter, doubt func(*Settings) *error) Parameter {
	set := p.Set
	p.Set = func(s *Settings, text string) error {
		*doubt(s) = nil
		return set(s, text)
	}
	p.doubt, p.fromCluster = doubt, true
	return p
}

func perSite(p Parameter) Parameter {
	p.perSite = true
	return p
}

func fromCluster(p Parameter) Parameter {
	p.fromCluster = true
	return p
}
