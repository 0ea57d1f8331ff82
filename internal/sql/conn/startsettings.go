package conn

import (
	"fmt"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

// startSettings finds the settings that the connection starts with, and that RESET restores.
func (c *Conn) startSettings(role types.OID, options []Assignment) error {
	own, err := c.engine.clusterSettings(login{c.db, role})
	if err != nil {
		return err
	}
	for _, warning := range own.warnings {
		c.warnOnce(warning)
	}
	c.initial = c.builtinSettings()
	// GMT is PostgreSQL's zone where nothing names one.
	for _, setting := range slices.Concat([]conffile.Setting{conffile.Assign("timezone", "GMT")}, own.settings) {
		c.inherit(setting)
	}
	if !c.choosesEncoding {
		options = c.engine.environment
	}
	for _, option := range slices.Concat(c.engine.presets, options) {
		p, err := c.initial.findWritable(option.Name)
		if err != nil {
			return err
		}
		text, err := c.db.Codec().FromUTF8(nil, []byte(option.Value))
		if err != nil {
			return err
		}
		if err := c.startWith(p, string(text)); err != nil {
			return err
		}
	}
	return nil
}

// inherit applies one of the cluster's settings. One that cannot be applied is in doubt from then on.
func (c *Conn) inherit(setting conffile.Setting) {
	if setting.Name == "" {
		for _, p := range parameters() {
			if p.perSite {
				c.startInDoubt(p, c.unknownSetting(p, setting.Unknown))
			}
		}
		return
	}
	p, err := c.initial.findParameter(setting.Name, true)
	if err != nil || !p.fromCluster {
		return
	}
	if setting.Unknown != "" {
		c.startInDoubt(p, c.unknownSetting(p, setting.Unknown))
		return
	}
	if err := c.startWith(p, setting.Value); err != nil {
		unfollowed := sqlstate.Errorf(sqlstate.FeatureNotSupported, "the answer depends on the server's %s = %q, which pgsift cannot follow", p.name, setting.Value)
		c.startInDoubt(p, unfollowed.WithHint("%s", c.setAdvice(p)))
	}
}

// startInDoubt keeps the error for what depends on a parameter. A server does not start with a value that pgsift
// cannot read for one that has no doubt, and passes over one from ALTER DATABASE with a warning.
func (c *Conn) startInDoubt(p *parameter, doubt *sqlstate.Error) {
	if p.doubt == nil {
		c.warnOnce(sqlstate.Errorf(sqlstate.Warning, "the cluster's setting of %s is not valid, and %q holds instead", p.name, p.get(c.initial)))
		return
	}
	*p.doubt(c.initial) = doubt
}

func (c *Conn) unknownSetting(p *parameter, why string) *sqlstate.Error {
	return source.UnknownSetting(p.name, why).WithHint("%s Or give the server's postgresql.conf with --config FILE.", c.setAdvice(p))
}

// setAdvice says how to give a parameter a value.
func (c *Conn) setAdvice(p *parameter) string {
	switch p.name {
	case "TimeZone":
		return "Name the zone, as in SET TimeZone = 'Europe/Paris' or PGTZ=Europe/Paris."
	case "DateStyle":
		return "Write dates as 2026-03-04, or name the order, as in SET DateStyle = 'ISO, DMY' or PGDATESTYLE=ISO,DMY."
	case "IntervalStyle":
		return "Give each part of the interval its own sign, or name the style, as in SET IntervalStyle = postgres."
	}
	return fmt.Sprintf("SET %s = '%s' gives the answer under that value.", p.name, p.get(c.initial))
}

func (c *Conn) startWith(p *parameter, text string) error {
	changed := c.initial.copy()
	if err := p.set(changed, text); err != nil {
		return err
	}
	changed.isolation = ""
	c.initial = changed
	return nil
}
