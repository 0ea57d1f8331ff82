package conn

import (
	"maps"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/types"
)

// settings is the values of a connection's parameters. A copy is independent.
type settings struct {
	plan.Settings
	style      types.Style
	searchPath string
	batchRows  int64
	// statementTimeout is in milliseconds.
	statementTimeout int64
	// inert has the parameters that were set, but change nothing. It is replaced, never changed.
	inert map[string]string

	conn *Conn
}

func (c *Conn) builtinSettings() settings {
	return settings{
		Settings: plan.Settings{
			EnableSeqScan: true, EnableBitmapScan: true, EnableIndexScan: true, EnableTIDScan: true, EnableSort: true,
			EnableHashJoin: true, EnableNestLoop: true,
			WorkMem: 64 << 20, MaxWorkers: int64(runtime.GOMAXPROCS(0) - 1), ParallelSetupCost: 1000,
		},
		style:      types.Style{ExtraFloatDigits: 1, SingleByte: c.db.Locale.SingleByte, Datetime: datetime.Style{Zoneinfo: c.engine.zoneinfo}},
		searchPath: `"$user", public`,
		batchRows:  batch.Capacity,
		conn:       c,
	}
}

// parameter is something that SET and SHOW know.
type parameter struct {
	name, description string
	get               func(*settings) string
	// set is nil if the parameter cannot be changed.
	set func(s *settings, text string) error
	// fromCluster is set if the cluster's own setting holds at first. Only those that change answers do.
	fromCluster bool
	// original, if set, is what RESET restores, for a parameter of the whole process.
	original func(*Engine) string
}

func invalidValue(name, text string) *sqlstate.Error {
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid value for parameter %q: %q", name, text)
}

func switchParameter(name, description string, field func(*settings) *bool) parameter {
	return parameter{
		name: name, description: description,
		get: func(s *settings) string { return map[bool]string{true: "on", false: "off"}[*field(s)] },
		set: func(s *settings, text string) error {
			value, valid := parseBool(text)
			if !valid {
				return sqlstate.Errorf(sqlstate.InvalidParameterValue, "parameter %q requires a Boolean value", name)
			}
			*field(s) = value
			return nil
		},
	}
}

// bounded is a whole-number parameter, without the means to get and set it.
type bounded struct {
	name, description string
	quantity
	least, most int64
}

func (b bounded) with(get func(*settings) int64, set func(*settings, int64)) parameter {
	return parameter{
		name: b.name, description: b.description,
		get: func(s *settings) string { return b.format(get(s)) },
		set: func(s *settings, text string) error {
			value, valid := b.parse(text)
			if !valid || value < b.least || value > b.most {
				return invalidValue(b.name, text).WithHint("Give a value from %s to %s.", b.format(b.least), b.format(b.most))
			}
			set(s, value)
			return nil
		},
	}
}

func (b bounded) in(field func(*settings) *int64) parameter {
	return b.with(func(s *settings) int64 { return *field(s) }, func(s *settings, value int64) { *field(s) = value })
}

// ofPool makes a parameter of the pool, which every connection shares and no rollback restores.
func (b bounded) ofPool(get func(*Engine) int64, set func(*Engine, int64), original func(*Engine) int64) parameter {
	p := b.with(func(s *settings) int64 {
		s.conn.engine.mu.Lock()
		defer s.conn.engine.mu.Unlock()
		return get(s.conn.engine)
	}, func(s *settings, value int64) { s.conn.engine.configure(func() { set(s.conn.engine, value) }) })
	p.original = func(e *Engine) string { return b.format(original(e)) }
	return p
}

// pinned makes a parameter of which only one value is built.
func pinned(name, value string, others ...string) parameter {
	return parameter{
		name: name, description: "Only this value is supported.",
		get: func(*settings) string { return value },
		set: func(_ *settings, text string) error {
			if on, isBool := parseBool(text); isBool {
				text = map[bool]string{true: "on", false: "off"}[on]
			}
			if !strings.EqualFold(text, value) && !slices.Contains(others, strings.ToLower(text)) {
				return sqlstate.Unsupported("%s = %q", name, text)
			}
			return nil
		},
	}
}

func fromCluster(p parameter) parameter {
	p.fromCluster = true
	return p
}

// inert has PostgreSQL's parameters that scripts often set and that change
// nothing here, with their defaults.
var inert = map[string]string{
	"application_name": "", "client_min_messages": "notice", "check_function_bodies": "on", "row_security": "on",
	"xmloption": "content", "lock_timeout": "0", "idle_in_transaction_session_timeout": "0", "transaction_timeout": "0",
	"default_transaction_read_only": "on", "synchronize_seqscans": "on", "jit": "on", "hash_mem_multiplier": "2",
	"maintenance_work_mem": "64MB", "effective_cache_size": "4GB", "effective_io_concurrency": "16",
	"seq_page_cost": "1", "random_page_cost": "4", "cpu_tuple_cost": "0.01", "cpu_index_tuple_cost": "0.005", "cpu_operator_cost": "0.0025",
	"parallel_tuple_cost": "0.1", "min_parallel_table_scan_size": "8MB", "min_parallel_index_scan_size": "512kB",
	"max_parallel_workers": "8", "parallel_leader_participation": "on", "debug_parallel_query": "off",
	"enable_indexonlyscan": "on", "enable_hashagg": "on", "enable_incremental_sort": "on", "enable_gathermerge": "on",
	"enable_parallel_append": "on", "enable_partition_pruning": "on", "enable_material": "on", "enable_memoize": "on",
	"enable_mergejoin": "on",
}

func inertParameter(name string) parameter {
	return parameter{
		name: name, description: "Accepted, with no effect.",
		get: func(s *settings) string {
			if value, found := s.inert[name]; found {
				return value
			}
			return inert[name]
		},
		set: func(s *settings, text string) error {
			changed := map[string]string{}
			maps.Copy(changed, s.inert)
			changed[name], s.inert = text, changed
			return nil
		},
	}
}

// parameters returns every parameter, by its name in lower case.
var parameters = sync.OnceValue(func() map[string]parameter {
	all := map[string]parameter{}
	for _, p := range slices.Concat(styleParameters(), plannerParameters(), poolParameters()) {
		all[strings.ToLower(p.name)] = p
	}
	for name := range inert {
		all[name] = inertParameter(name)
	}
	return all
})

func styleParameters() []parameter {
	return []parameter{
		{
			name: "TimeZone", description: "The zone in which timestamptz is printed and read.", fromCluster: true,
			get: func(s *settings) string { return s.style.Datetime.TimeZoneName() },
			set: func(s *settings, text string) error { return s.style.Datetime.SetTimeZone(text) },
		}, {
			name: "DateStyle", description: "The format and field order of dates.", fromCluster: true,
			get: func(s *settings) string { return s.style.Datetime.DateStyleName() },
			set: func(s *settings, text string) error { return s.style.Datetime.SetDateStyle(text) },
		}, {
			name: "IntervalStyle", description: "The format of intervals.", fromCluster: true,
			get: func(s *settings) string { return s.style.Datetime.IntervalStyleName() },
			set: func(s *settings, text string) error { return s.style.Datetime.SetIntervalStyle(text) },
		}, {
			name: "bytea_output", description: "The format of bytea: hex or escape.", fromCluster: true,
			get: func(s *settings) string { return map[bool]string{true: "escape", false: "hex"}[s.style.ByteaEscape] },
			set: func(s *settings, text string) error {
				if s.style.ByteaEscape = strings.EqualFold(text, "escape"); !s.style.ByteaEscape && !strings.EqualFold(text, "hex") {
					return invalidValue("bytea_output", text).WithHint("Available values: escape, hex.")
				}
				return nil
			},
		}, {
			name: "search_path", description: "The schemas in which names are looked for.", fromCluster: true,
			get: func(s *settings) string { return s.searchPath },
			set: func(s *settings, text string) error {
				if _, valid := bind.SplitIdentifiers(text, ','); !valid {
					return invalidValue("search_path", text).WithDetail("List syntax is invalid.")
				}
				s.searchPath = text
				return nil
			},
		},
		fromCluster(bounded{"extra_float_digits", "Above 0, floats print exactly; otherwise with fewer digits.", plainCount, -15, 3}.with(
			func(s *settings) int64 { return int64(s.style.ExtraFloatDigits) },
			func(s *settings, digits int64) { s.style.ExtraFloatDigits = int(digits) })),
		{name: "server_encoding", description: "The database's encoding.", get: func(s *settings) string { return s.conn.db.Encoding() }},
		pinned("client_encoding", "UTF8", "utf-8", "unicode"),
		pinned("transaction_read_only", "on"),
		fromCluster(pinned("standard_conforming_strings", "on")),
		fromCluster(pinned("transform_null_equals", "off")),
		fromCluster(pinned("array_nulls", "on")),
		fromCluster(pinned("timezone_abbreviations", "Default")),
	}
}

func plannerParameters() []parameter {
	return []parameter{
		switchParameter("enable_seqscan", "Allows sequential scans.", func(s *settings) *bool { return &s.EnableSeqScan }),
		switchParameter("enable_bitmapscan", "Allows bitmap scans.", func(s *settings) *bool { return &s.EnableBitmapScan }),
		switchParameter("enable_indexscan", "Allows ordered index scans.", func(s *settings) *bool { return &s.EnableIndexScan }),
		switchParameter("enable_tidscan", "Allows scans of a range of ctid.", func(s *settings) *bool { return &s.EnableTIDScan }),
		switchParameter("enable_hashjoin", "Allows hash joins.", func(s *settings) *bool { return &s.EnableHashJoin }),
		switchParameter("enable_nestloop", "Allows nested loops.", func(s *settings) *bool { return &s.EnableNestLoop }),
		switchParameter("enable_sort", "Allows a sort where an index has the order.", func(s *settings) *bool { return &s.EnableSort }),
		bounded{"work_mem", "The memory of each bitmap, sort and hash table, for each participant.", memoryAmount, 64 << 10, math.MaxInt32 << 10}.
			in(func(s *settings) *int64 { return &s.WorkMem }),
		bounded{"max_parallel_workers_per_gather", "The most workers that may join a query.", plainCount, 0, 1024}.
			in(func(s *settings) *int64 { return &s.MaxWorkers }),
		bounded{"statement_timeout", "How long a statement may run; 0 is for ever.", duration, 0, math.MaxInt32}.
			in(func(s *settings) *int64 { return &s.statementTimeout }),
		bounded{"pgsift.batch_size", "The most rows that a scan gives at once.", plainCount, 1, batch.Capacity}.
			in(func(s *settings) *int64 { return &s.batchRows }),
		{
			name: "parallel_setup_cost", description: "The microseconds of estimated work that earn one more worker; 0 forces all.",
			get: func(s *settings) string { return strconv.FormatFloat(s.ParallelSetupCost, 'g', 6, 64) },
			set: func(s *settings, text string) (err error) {
				if s.ParallelSetupCost, err = strconv.ParseFloat(text, 64); err != nil || !(s.ParallelSetupCost >= 0) {
					return invalidValue("parallel_setup_cost", text).WithHint("Give a number that is not negative.")
				}
				return nil
			},
		},
	}
}

func poolParameters() []parameter {
	const most = 1 << 50
	return []parameter{
		bounded{"pgsift.memory_limit", "The cap on the memory of all queries together.", memoryAmount, 1 << 20, most}.ofPool(
			func(e *Engine) int64 { return e.pool.Stats().Limit() &^ 1023 },
			func(e *Engine, bytes int64) { e.pool.SetLimit(bytes) },
			func(e *Engine) int64 { return e.defaultLimit &^ 1023 }),
		bounded{"pgsift.pool_retain", "How much freed memory is kept; -1 is the largest work_mem times the cores.", memoryAmount, -1 << 10, most}.ofPool(
			func(e *Engine) int64 { return e.retention() &^ 1023 },
			func(e *Engine, bytes int64) { e.retain = max(bytes, retainByWorkMem) },
			func(*Engine) int64 { return -1 << 10 }),
		bounded{"pgsift.pool_idle_timeout", "How long freed memory is kept.", duration, 0, math.MaxInt32}.ofPool(
			func(e *Engine) int64 { return e.idleTimeout.Milliseconds() },
			func(e *Engine, milliseconds int64) {
				e.idleTimeout = time.Duration(milliseconds) * time.Millisecond
				e.pool.SetIdleTimeout(e.idleTimeout)
			},
			func(*Engine) int64 { return defaultIdleTimeout.Milliseconds() }),
	}
}
