package image

import (
	"strconv"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/overlay"
	"github.com/pgsift/pgsift/internal/storage/source"
)

const delaySetting = "recovery_min_apply_delay"

// standby returns what a cluster's settings say of how far it was to follow its WAL.
func (o Options) standby(files source.Files, cluster *control.File) (s overlay.Standby) {
	if !cluster.State.FollowsWAL() {
		return s
	}
	settings, _, err := source.Settings(files, o.Config)
	s.Unknown = err != nil
	if !cluster.Release.Has(version.RecoverySignals) {
		text, err := files.ReadFile(source.RecoveryConfig)
		settings, s.Unknown = conffile.Parse(string(text)), err != nil && !source.IsMissing(err)
	}
	for _, setting := range settings {
		switch {
		case setting.Unknown != "" && (setting.Name == "" || setting.Name == delaySetting):
			s.Unknown = true
		case setting.Name == delaySetting:
			delay, valid := conffile.ParseDuration(setting.Value)
			s.Delay, s.Unknown = delay, !valid
		}
	}
	s.Target = o.recoveryTarget(files, settings)
	return s
}

// recoveryTarget returns nil if the settings have none.
func (o Options) recoveryTarget(files source.Files, settings []conffile.Setting) *overlay.RecoveryTarget {
	setting := func(suffix string) string { return conffile.Last(settings, "recovery_target"+suffix) }
	inclusive, given := conffile.ParseBool(setting("_inclusive"))
	target := &overlay.RecoveryTarget{Name: setting("_name"), Inclusive: inclusive || !given}
	var err error
	switch {
	case setting("_lsn") != "":
		target.LSN, err = walrecord.ParseLSN(setting("_lsn"))
	case setting("_time") != "":
		target.Time, err = o.parseServersTime(files, setting("_time"))
	case setting("_xid") != "":
		var full uint64
		full, err = strconv.ParseUint(strings.TrimSpace(setting("_xid")), 0, 64)
		target.BeforeXID = uint32(full)
	case target.Name == "" && setting("") == "":
		return nil
	}
	if err != nil {
		target.Doubt = sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "the server's recovery target cannot be followed: %v", err).
			WithDetail("The server did not stop cleanly, so only its target says how far it had got.").
			WithHint("Give the moment with " + optionname.Until + ", " + optionname.UntilLSN + " or " + optionname.BeforeXID + ".")
	}
	return target
}

// parseServersTime reads a time in the server's own style, whatever the user's is.
func (o Options) parseServersTime(files source.Files, text string) (time.Time, error) {
	style, err := Options{Config: o.Config}.Style(files)
	if err != nil {
		return time.Time{}, err
	}
	return ParseTime(text, &style)
}
