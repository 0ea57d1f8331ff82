package conn

import (
	"cmp"
	"runtime"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/storage/moment"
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
	// db is the connection's database at the moment until.
	db        *catalog.Database
	until     moment.Moment
	batchRows int64
	spelling  spellingDoubts
	// Only SHOW depends on lc_messages.
	messagesLocaleDoubt error
	searchConfigDoubt   error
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
		c.engine.configure(func() { c.engine.claims[c] = s.claim() })
	}
	c.settings, c.db = s, s.db
}

func (c *Conn) builtinSettings() *settings {
	release := c.engine.cluster.Source.Control().Release
	s := &settings{
		Settings: plan.Settings{
			EnableSeqScan: true, EnableBitmapScan: true, EnableIndexScan: true, EnableIndexOnlyScan: true, EnableTIDScan: true, EnableSort: true,
			EnableHashJoin: true, EnableMergeJoin: true, EnableNestLoop: true,
			WorkMem: 64 << 20, MaxWorkers: int64(runtime.GOMAXPROCS(0) - 1), ParallelSetupCost: 1000,
		},
		style: types.Style{
			ExtraFloatDigits: types.DefaultFloatDigits(release), Encoding: c.db.Codec(),
			Client: encoding.UTF8, Monetary: "C", Numeric: "C", Release: release,
			Datetime: datetime.Style{Zoneinfo: c.engine.zoneinfo, Locale: "C", Release: release},
		},
		db:               c.db,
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
