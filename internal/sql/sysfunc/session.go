package sysfunc

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/datetime"
)

func (r *registry) addSession() {
	r.add(func(c *call) value {
		return text(fmt.Sprintf("PostgreSQL %d.0 (pgsift) on %s-%s, %d-bit", c.Release().Major, runtime.GOARCH, runtime.GOOS, strconv.IntSize))
	}, "version()")
	r.add(func(c *call) value { return text(c.session.User()) }, "current_user()", "getpgusername()")
	r.add(func(c *call) value { return text(c.session.SessionUser()) }, "session_user()")
	r.add(func(c *call) value { return number(c.session.ProcessID()) }, "pg_backend_pid()")
	r.add(func(c *call) value { return append(c.schemas(false), null)[0] }, "current_schema()")
	r.add(func(c *call) value { return c.array(c.schemas(c.flag(0))) }, "current_schemas(bool)")
	r.add(currentSetting, "current_setting(text)", "current_setting(text,bool)")
	r.add(setConfig, "set_config(text,text,bool)")
	r.add(func(c *call) value {
		name, err := SnapshotName(c.session)
		c.Fail(err)
		return text(name)
	}, "pg_export_snapshot()")
	r.sets["pg_show_all_settings()"] = allSettings
	r.sets["pg_timezone_names()"] = timeZones

	// Any recovery ended before the first query, and a connection can make neither temporary tables nor changes.
	r.add(constant(boolean(false)), "pg_is_in_recovery()")
	r.add(constant(number(0)), "pg_my_temp_schema()", "pg_trigger_depth()")
	// Pools call this to reset a connection, which here can hold no lock.
	r.add(constant(value{}), "pg_advisory_unlock_all()")
	r.add(func(c *call) value {
		return c.fail(sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "recovery is not in progress"))
	}, "pg_is_wal_replay_paused()")
	// Extensions are available to an installation of the server, not to a cluster.
	r.sets["pg_available_extensions()"] = func(*call) [][]value { return nil }
}

// schemas returns the names of the schemas on the search path, with pg_catalog if it is listed or implicit is set.
func (c *call) schemas(implicit bool) (names []value) {
	setting, err := c.session.Setting("search_path")
	c.Fail(err)
	listed := slices.ContainsFunc(strings.Split(setting, ","), func(name string) bool {
		name = strings.TrimSpace(name)
		return strings.EqualFold(name, "pg_catalog") || name == `"pg_catalog"`
	})
	for _, schema := range c.path {
		if schema != catalog.SystemSchema || listed || implicit {
			names = append(names, text(c.NamespaceForm(schema).Nspname))
		}
	}
	return names
}

func currentSetting(c *call) value {
	shown, err := c.session.Setting(c.text(0))
	if c.flag(1) && sqlstate.Is(err, sqlstate.UndefinedObject) {
		return null
	}
	c.Fail(err)
	return text(shown)
}

func setConfig(c *call) value {
	switch {
	case c.args[0].Null:
		return c.fail(sqlstate.Errorf(sqlstate.NullValueNotAllowed, "SET requires parameter name"))
	case c.args[1].Null:
		return c.fail(sqlstate.Unsupported("set_config with a NULL value").WithHint("Use RESET."))
	}
	shown, err := c.session.SetSetting(c.text(0), c.text(1), c.flag(2))
	c.Fail(err)
	return text(shown)
}

func timeZones(c *call) (rows [][]value) {
	zones, err := c.site.Style.Datetime.Zones()
	c.Fail(err)
	for _, zone := range zones {
		offset := datetime.Interval{Micros: zone.East * int64(time.Second/time.Microsecond)}
		rows = append(rows, []value{text(zone.Name), text(zone.Label), text(string(offset.AppendStored(nil))), boolean(zone.IsSummer)})
	}
	return rows
}

func knownText(known *string) value {
	if known == nil {
		return null
	}
	return text(*known)
}

// allSettings gives the columns of pg_settings. Those that describe a server's configuration files are NULL.
func allSettings(c *call) (rows [][]value) {
	for _, s := range c.session.Settings() {
		context, source := "user", "default"
		if s.ReadOnly {
			context = "internal"
		}
		current, initial := knownText(s.Value), knownText(s.Initial)
		if current.Null != initial.Null || !bytes.Equal(current.Bytes, initial.Bytes) {
			source = "session"
		}
		rows = append(rows, []value{
			text(s.Name), current, optionalText(s.Unit), null, optionalText(s.Description), null, text(context), text(s.Type), text(source),
			null, null, null, initial, initial, null, null, boolean(false),
		})
	}
	return rows
}

// SnapshotName is the same for all the connections that see the same rows, since those never change.
func SnapshotName(s Session) (string, error) {
	until, err := s.Setting("pgsift.until")
	rows, rowsErr := s.Setting("pgsift.rows")
	return fmt.Sprintf("00000001-%08X-1", crc32.ChecksumIEEE([]byte(rows+" "+until))), cmp.Or(err, rowsErr)
}
