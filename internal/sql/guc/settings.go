// Package guc has the parameters that SET and SHOW know, which PostgreSQL calls GUCs, and a connection's values of them.
//
// A parameter is a pair of functions between its text and a Settings. What only a connection or the process knows, it asks of a Host.
package guc

import (
	"cmp"
	"runtime"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Settings is the values of a connection's parameters. Once in use it never
// changes, so savepoints, cursors and workers may keep a pointer to it.
type Settings struct {
	Planning   plan.Settings
	Style      types.Style
	SearchPath string
	// DB is the connection's database at the moment Until.
	DB        *catalog.Database
	Until     moment.Moment
	BatchRows int64
	spelling  spellingDoubts
	// Only SHOW depends on lc_messages.
	messagesLocaleDoubt error
	searchConfigDoubt   error
	// StatementTimeout is in milliseconds.
	StatementTimeout int64
	// MemoryLimit is 0 unless a client of the wire protocol has set one.
	MemoryLimit int64
	// Isolation is "" in a transaction that has defaultIsolation.
	Isolation, defaultIsolation string
	// others has the parameters that were set and that queries do not read, as SHOW
	// prints them. It is replaced, never changed.
	others map[string]string

	host Host
	// Generation differs between any two Settings of a connection, and latest counts them.
	Generation uint64
	latest     *uint64
}

// Copy returns settings to change. Only the connection's own goroutine calls it.
func (s *Settings) Copy() *Settings {
	copied := *s
	*s.latest++
	copied.Generation = *s.latest
	return &copied
}

// IsolationLevel returns that of the transaction.
func (s *Settings) IsolationLevel() string { return cmp.Or(s.Isolation, s.defaultIsolation) }

// MessageLevel returns client_min_messages, or "" if it was never set.
func (s *Settings) MessageLevel() string { return s.others["client_min_messages"] }

// PathIn returns the search path's schemas in a database.
func (s *Settings) PathIn(db *catalog.Database) (catalog.Path, error) {
	names, _ := bind.SplitIdentifiers(s.SearchPath, ',') // SET has checked it.
	for i, name := range names {
		if name == "$user" {
			names[i] = s.host.User()
		}
	}
	return db.SearchPath(names)
}

func builtinSettings(o Origin) *Settings {
	release := o.DB.Cluster().Source.Control().Release
	s := &Settings{
		Planning: plan.Settings{
			EnableSeqScan: true, EnableBitmapScan: true, EnableIndexScan: true, EnableIndexOnlyScan: true, EnableTIDScan: true, EnableSort: true,
			EnableHashJoin: true, EnableMergeJoin: true, EnableNestLoop: true,
			WorkMem: 64 << 20, MaxWorkers: int64(runtime.GOMAXPROCS(0) - 1), ParallelSetupCost: 1000,
		},
		Style: types.Style{
			ExtraFloatDigits: types.DefaultFloatDigits(release), Encoding: o.DB.Codec(),
			Client: encoding.UTF8, Monetary: "C", Numeric: "C", Release: release,
			Datetime: datetime.Style{Zoneinfo: o.Zoneinfo, Locale: "C", Release: release},
		},
		DB:               o.DB,
		SearchPath:       `"$user", public`,
		BatchRows:        batch.Capacity,
		defaultIsolation: "read committed",
		host:             o.Host,
		latest:           new(uint64),
	}
	if o.Host.IsClient() {
		s.Style.Client = o.DB.Codec()
	}
	return s
}
