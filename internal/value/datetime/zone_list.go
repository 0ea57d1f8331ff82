package datetime

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// ZoneState is a zone as it is at some instant.
type ZoneState struct {
	Name, Label string
	East        int64
	IsSummer    bool
}

// Zones lists the zones that have a file, as they are at the statement's start.
func (s *Style) Zones() ([]ZoneState, error) {
	zones := s.zonesIn(cmp.Or(s.Zoneinfo, hostZoneinfo), "")
	if len(zones) == 0 {
		return nil, sqlstate.Unsupported("listing time zones on a host that has no %s", hostZoneinfo).WithHint("Install tzdata.")
	}
	return zones, nil
}

// zonesIn leaves out those that count leap seconds, as a server does.
func (s *Style) zonesIn(root, folder string) (zones []ZoneState) {
	const deepest = 10
	if folder == "right" || strings.Count(folder, "/") >= deepest {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(root, folder)) // A file has none.
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		rules := loadZoneFile(root, name)
		if rules == nil {
			zones = append(zones, s.zonesIn(root, name)...)
			continue
		}
		now, _ := ruledZone(name, rules, false).moment(floorDiv(s.Now, second))
		label, east := now.Zone()
		zones = append(zones, ZoneState{name, label, int64(east), now.IsDST()})
	}
	return zones
}
