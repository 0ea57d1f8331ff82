package conn

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/types"
)

// settings is the values of a connection's parameters. Once in use it never
// changes, so savepoints, cursors and workers may keep a pointer to it.
type settings struct {
	plan.Settings
	style      types.Style
	searchPath string
	batchRows  int64
	spelling   spellingDoubts
	// statementTimeout is in milliseconds.
	statementTimeout int64
	// memoryLimit is 0 unless a client of the wire protocol has set one.
	memoryLimit int64
	// isolation is "" in a transaction that has defaultIsolation.
	isolation, defaultIsolation string
	// others has the parameters that were set and that queries do not read, as SHOW
	// prints them. It is replaced, never changed.
	others map[string]string

	conn       *Conn
	generation uint64
}

// copy returns settings to change. Only the connection's own goroutine calls it.
func (s *settings) copy() *settings {
	copied := *s
	s.conn.generations++
	copied.generation = s.conn.generations
	return &copied
}

func (s *settings) isolationLevel() string { return cmp.Or(s.isolation, s.defaultIsolation) }

func (s *settings) claim() claim { return claim{s.WorkMem, s.memoryLimit} }

// use replaces the connection's settings.
func (c *Conn) use(s *settings) {
	if c.settings == nil || c.settings.claim() != s.claim() {
		c.engine.configure(func() { c.engine.workMem[c] = s.claim() })
	}
	c.settings = s
}

func (c *Conn) builtinSettings() *settings {
	release := c.engine.cluster.Source.Control().Release
	s := &settings{
		Settings: plan.Settings{
			EnableSeqScan: true, EnableBitmapScan: true, EnableIndexScan: true, EnableTIDScan: true, EnableSort: true,
			EnableHashJoin: true, EnableNestLoop: true,
			WorkMem: 64 << 20, MaxWorkers: int64(runtime.GOMAXPROCS(0) - 1), ParallelSetupCost: 1000,
		},
		style: types.Style{
			ExtraFloatDigits: 1, Encoding: c.db.Codec(),
			Client: encoding.UTF8, Monetary: "C", Numeric: "C", Release: release,
			Datetime: datetime.Style{Zoneinfo: c.engine.zoneinfo, Release: release},
		},
		searchPath:       `"$user", public`,
		batchRows:        batch.Capacity,
		defaultIsolation: "read committed",
		conn:             c,
	}
	if c.choosesEncoding {
		s.style.Client = c.db.Codec()
	}
	return s
}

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
	for _, setting := range slices.Concat([]conffile.Setting{{Name: "timezone", Value: "GMT"}}, own.settings) {
		p, err := c.initial.findParameter(setting.Name, true)
		if err != nil || !p.fromCluster {
			continue
		}
		if err := c.startWith(p, setting.Value); err != nil {
			c.warnOnce(sqlstate.Errorf(sqlstate.Warning, "the cluster's setting of %s is not applied: %v", p.name, err).
				WithHint("Results follow %s = %s instead.", p.name, p.get(c.initial)))
		}
	}
	for _, option := range slices.Concat(c.engine.presets, options) {
		p, err := c.initial.findWritable(option.Name)
		if err != nil {
			return err
		}
		value, err := c.db.Codec().FromUTF8(nil, []byte(option.Value))
		if err != nil {
			return err
		}
		if err := c.startWith(p, string(value)); err != nil {
			return err
		}
	}
	return nil
}

func (c *Conn) startWith(p *parameter, text string) error {
	changed := c.initial.copy()
	err := p.set(changed, text)
	if changed.isolation = ""; err == nil {
		c.initial = changed
	}
	return err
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
		p := parameters()[name]
		if value := p.get(c.settings); c.reported == nil || value != p.get(c.reported) {
			tell(p.name, value)
		}
	}
	c.reported = c.settings
}
