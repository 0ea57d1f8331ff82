package guc

import (
	"fmt"
	"slices"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Assignment is a value for a parameter, as UTF-8.
type Assignment struct{ Name, Value string }

// Origin is what a connection's first settings come from.
type Origin struct {
	Host Host
	DB   *catalog.Database
	// Zoneinfo is "", or the folder of the server's own time zone files.
	Zoneinfo string
	// Inherited is the cluster's own configuration. Options override it, and must be valid.
	Inherited []conffile.Setting
	Options   []Assignment
	Warn      func(*sqlstate.Error)
}

type starter struct {
	Origin
	initial *Settings
}

// Start returns the settings that a connection starts with, and that RESET restores.
func Start(o Origin) (*Settings, error) {
	c := &starter{o, builtinSettings(o)}
	// GMT is PostgreSQL's zone where nothing names one.
	for _, setting := range slices.Concat([]conffile.Setting{conffile.Assign("timezone", "GMT")}, o.Inherited) {
		c.inherit(setting)
	}
	for _, option := range o.Options {
		p, err := c.initial.FindWritable(option.Name)
		if err != nil {
			return nil, err
		}
		text, err := o.DB.Codec().FromUTF8(nil, []byte(option.Value))
		if err != nil {
			return nil, err
		}
		if err := c.startWith(p, string(text)); err != nil {
			return nil, err
		}
	}
	return c.initial, nil
}

// inherit applies one of the cluster's settings. One that cannot be applied is in doubt from then on.
func (c *starter) inherit(setting conffile.Setting) {
	if setting.Name == "" {
		for _, p := range Parameters() {
			if p.perSite {
				c.startInDoubt(p, c.unknownSetting(p, setting.Unknown))
			}
		}
		return
	}
	p, err := c.initial.FindParameter(setting.Name, true)
	if err != nil || !p.fromCluster {
		return
	}
	if setting.Unknown != "" {
		c.startInDoubt(p, c.unknownSetting(p, setting.Unknown))
		return
	}
	if err := c.startWith(p, setting.Value); err != nil {
		unfollowed := sqlstate.Errorf(sqlstate.FeatureNotSupported, "the answer depends on the server's %s = %q, which pgsift cannot follow", p.Name, setting.Value)
		c.startInDoubt(p, unfollowed.WithHint("%s", c.setAdvice(p)))
	}
}

// startInDoubt keeps the error for what depends on a parameter. A server does not start with a value that pgsift
// cannot read for one that has no doubt, and passes over one from ALTER DATABASE with a warning.
func (c *starter) startInDoubt(p *Parameter, doubt *sqlstate.Error) {
	if p.doubt == nil {
		c.Warn(sqlstate.Errorf(sqlstate.Warning, "the cluster's setting of %s is not valid, and %q holds instead", p.Name, p.Get(c.initial)))
		return
	}
	*p.doubt(c.initial) = doubt
}

func (c *starter) unknownSetting(p *Parameter, why string) *sqlstate.Error {
	return source.UnknownSetting(p.Name, why).WithHint("%s Or give the server's postgresql.conf with "+optionname.Config+" FILE.", c.setAdvice(p))
}

// setAdvice says how to give a parameter a value.
func (c *starter) setAdvice(p *Parameter) string {
	switch p.Name {
	case "TimeZone":
		return "Name the zone, as in SET TimeZone = 'Europe/Paris' or PGTZ=Europe/Paris."
	case "DateStyle":
		return "Write dates as 2026-03-04, or name the order, as in SET DateStyle = 'ISO, DMY' or PGDATESTYLE=ISO,DMY."
	case "IntervalStyle":
		return "Give each part of the interval its own sign, or name the style, as in SET IntervalStyle = postgres."
	}
	return fmt.Sprintf("SET %s = '%s' gives the answer under that value.", p.Name, p.Get(c.initial))
}

func (c *starter) startWith(p *Parameter, text string) error {
	changed := c.initial.Copy()
	if err := p.Set(changed, text); err != nil {
		return err
	}
	changed.Isolation = ""
	c.initial = changed
	return nil
}
