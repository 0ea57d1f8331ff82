package image

import (
	"slices"

	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/storage/overlay"
	"github.com/pgsift/pgsift/internal/storage/source"
)

const delaySetting = "recovery_min_apply_delay"

var targetSettings = []string{"recovery_target", "recovery_target_lsn", "recovery_target_name", "recovery_target_time", "recovery_target_xid"}

// standby returns what a cluster's settings say of how far it was to follow its WAL.
func (o Options) standby(files source.Files, cluster *control.File) (s overlay.Standby) {
	if !cluster.State.FollowsWAL() {
		return s
	}
	settings, _, err := source.Settings(files, o.Config)
	s.Unknown = err != nil
	for _, setting := range settings {
		switch {
		case setting.Unknown != "" && (setting.Name == "" || setting.Name == delaySetting):
			s.Unknown = true
		case setting.Name == delaySetting:
			delay, valid := conffile.ParseDuration(setting.Value)
			s.Delay, s.Unknown = delay, !valid
		}
	}
	s.HasTarget = slices.ContainsFunc(targetSettings, func(name string) bool { return conffile.Last(settings, name) != "" })
	return s
}
