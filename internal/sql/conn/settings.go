package conn

import (
	"slices"
	"time"

	"github.com/pgsift/pgsift/internal/sql/guc"
	"github.com/pgsift/pgsift/internal/value/types"
)

// startSettings finds the settings that the connection starts with, and that RESET restores.
func (c *Conn) startSettings(role types.OID, options []guc.Assignment) error {
	own, err := c.engine.clusterSettings(login{c.db, role})
	if err != nil {
		return err
	}
	for _, warning := range own.warnings {
		c.warnOnce(warning)
	}
	if !c.choosesEncoding {
		options = c.engine.environment
	}
	c.initial, err = guc.Start(guc.Origin{
		Host: settingsHost{c}, DB: c.db, Zoneinfo: c.engine.zoneinfo, Inherited: own.settings, Options: slices.Concat(c.engine.presets, options), Warn: c.warnOnce,
	})
	return err
}

func claimOf(s *guc.Settings) claim { return claim{s.Planning.WorkMem, s.MemoryLimit} }

// use replaces the connection's settings.
func (c *Conn) use(s *guc.Settings) {
	if c.settings == nil || claimOf(c.settings) != claimOf(s) {
		c.engine.configure(func() { c.engine.claims[c] = claimOf(s) })
	}
	c.settings, c.db = s, s.DB
}

// reportedNames has the parameters whose values the protocol tells a client unasked.
var reportedNames = []string{
	"application_name", "client_encoding", "datestyle", "default_transaction_read_only", "in_hot_standby", "integer_datetimes",
	"intervalstyle", "is_superuser", "scram_iterations", "search_path", "server_encoding", "server_version",
	"session_authorization", "standard_conforming_strings", "timezone",
}

// Report passes on, in the server's encoding, the values that a client must be
// told of and that have changed since the last call.
func (c *Conn) Report(tell func(name, value string)) {
	if c.reported == c.settings {
		return
	}
	for _, name := range reportedNames {
		p := guc.Parameters()[name]
		if value := p.Get(c.settings); c.reported == nil || value != p.Get(c.reported) {
			tell(p.Name, value)
		}
	}
	c.reported = c.settings
}

// settingsHost implements guc.Host.
type settingsHost struct{ *Conn }

func (h settingsHost) User() string     { return h.user }
func (h settingsHost) IsClient() bool   { return h.choosesEncoding }
func (h settingsHost) HasStarted() bool { return h.settings != nil }

func (h settingsHost) HasQueried() bool {
	return h.transaction.queried || len(h.transaction.savepoints) > 0
}

func (h settingsHost) Pool(p guc.PoolParameter) (current, original int64) {
	e := h.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	switch p {
	case guc.MemoryLimit:
		return e.limit, e.defaultLimit
	case guc.Retain:
		return e.retention(), retainByWorkMem
	default:
		return e.idleTimeout.Milliseconds(), defaultIdleTimeout.Milliseconds()
	}
}

func (h settingsHost) SetPool(p guc.PoolParameter, value int64) {
	e := h.engine
	e.configure(func() {
		switch p {
		case guc.MemoryLimit:
			e.limit = value
		case guc.Retain:
			e.retain = max(value, retainByWorkMem)
		default:
			e.idleTimeout = time.Duration(value) * time.Millisecond
			e.pool.SetIdleTimeout(e.idleTimeout)
		}
	})
}
