package conn

import (
	"math"
	"time"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/value/batch"
)

func styleParameters() []parameter {
	return []parameter{
		{
			name: "TimeZone", description: "The zone in which timestamptz is printed and read.", fromCluster: true,
			get:   func(s *settings) string { return s.style.Datetime.TimeZoneName() },
			set:   func(s *settings, text string) error { return s.style.Datetime.SetTimeZone(text) },
			doubt: func(s *settings) *error { return &s.style.Datetime.Doubts.Zone }, perSite: true,
		}, {
			name: "DateStyle", description: "The format and field order of dates.", fromCluster: true,
			get:   func(s *settings) string { return s.style.Datetime.DateStyleName() },
			set:   func(s *settings, text string) error { return s.style.Datetime.SetDateStyle(text) },
			doubt: func(s *settings) *error { return &s.style.Datetime.Doubts.Order }, perSite: true,
		}, {
			name: "IntervalStyle", description: "The format of intervals.", kind: "enum", fromCluster: true,
			get:   func(s *settings) string { return s.style.Datetime.IntervalStyleName() },
			set:   func(s *settings, text string) error { return s.style.Datetime.SetIntervalStyle(text) },
			doubt: func(s *settings) *error { return &s.style.Datetime.Doubts.Intervals }, perSite: true,
		}, {
			name: "bytea_output", description: "The format of bytea: hex or escape.", kind: "enum", fromCluster: true,
			get: func(s *settings) string { return map[bool]string{true: "escape", false: "hex"}[s.style.ByteaEscape] },
			set: func(s *settings, text string) error {
				choice, err := parseChoice("bytea_output", text, "escape", "hex")
				s.style.ByteaEscape = choice == "escape"
				return err
			},
		}, {
			name: "pgsift.unknown_types", description: "What a value of a type that pgsift does not know gives: error or bytes.", kind: "enum",
			get: func(s *settings) string { return map[bool]string{true: "bytes", false: "error"}[s.style.OpaqueAsBytes] },
			set: func(s *settings, text string) error {
				choice, err := parseChoice("pgsift.unknown_types", text, "error", "bytes")
				s.style.OpaqueAsBytes = choice == "bytes"
				return err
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
		fromCluster(bounded{"extra_float_digits", "Above 0, floats print exactly; otherwise with fewer digits.", conffile.Count, -15, 3}.with(
			func(s *settings) int64 { return int64(s.style.ExtraFloatDigits) },
			func(s *settings, digits int64) { s.style.ExtraFloatDigits = int(digits) })),
		localeParameter("lc_monetary", "The locale in which money is printed and read.",
			func(s *settings) *string { return &s.style.Monetary }, func(s *settings) *error { return &s.style.Doubts.Monetary }),
		localeParameter("lc_numeric", "The locale in which to_char prints numbers.",
			func(s *settings) *string { return &s.style.Numeric }, func(s *settings) *error { return &s.style.Doubts.Numeric }),
		localeParameter("lc_time", "The locale in which to_char prints names after TM.",
			func(s *settings) *string { return &s.style.Datetime.Locale }, func(s *settings) *error { return &s.style.Datetime.Doubts.Locale }),
		perSite(doubtable(inertText("lc_messages", "C"), func(s *settings) *error { return &s.messagesLocaleDoubt })),
		doubtable(pinned("quote_all_identifiers", "off"), func(s *settings) *error { return &s.style.Doubts.Quoting }),
		doubtable(pinned("standard_conforming_strings", "on"), func(s *settings) *error { return &s.spelling.conformingStrings }),
		doubtable(pinned("transform_null_equals", "off"), func(s *settings) *error { return &s.spelling.nullEquals }),
		doubtable(pinned("array_nulls", "on"), func(s *settings) *error { return &s.style.Doubts.ArrayNulls }),
		doubtable(pinned("timezone_abbreviations", "Default"), func(s *settings) *error { return &s.style.Datetime.Doubts.Abbreviations }),
	}
}

// localeParameter takes any name. What needs the locale refuses one that it does not know.
func localeParameter(name, description string, field func(*settings) *string, doubt func(*settings) *error) parameter {
	return perSite(doubtable(parameter{
		name: name, description: description,
		get: func(s *settings) string { return *field(s) },
		set: func(s *settings, text string) error {
			*field(s) = text
			return nil
		},
	}, doubt))
}

func plannerParameters() []parameter {
	return []parameter{
		{
			name: "pgsift.rows", description: "Which versions of users' rows are read: live, deleted or all.", kind: "enum",
			get: func(s *settings) string { return s.Rows.String() },
			set: func(s *settings, text string) (err error) {
				s.Rows, err = heap.ParseVersions(text)
				return err
			},
		},
		untilParameter(),
		switchParameter("pgsift.salvage", "Skips damaged data with a warning, where a query would fail.", func(s *settings) *bool { return &s.Salvage }),
		switchParameter("enable_seqscan", "Allows sequential scans.", func(s *settings) *bool { return &s.EnableSeqScan }),
		switchParameter("enable_bitmapscan", "Allows bitmap scans.", func(s *settings) *bool { return &s.EnableBitmapScan }),
		switchParameter("enable_indexscan", "Allows ordered index scans.", func(s *settings) *bool { return &s.EnableIndexScan }),
		switchParameter("enable_indexonlyscan", "Allows index-only scans.", func(s *settings) *bool { return &s.EnableIndexOnlyScan }),
		switchParameter("enable_tidscan", "Allows scans of a range of ctid.", func(s *settings) *bool { return &s.EnableTIDScan }),
		switchParameter("enable_hashjoin", "Allows hash joins.", func(s *settings) *bool { return &s.EnableHashJoin }),
		switchParameter("enable_mergejoin", "Allows merge joins.", func(s *settings) *bool { return &s.EnableMergeJoin }),
		switchParameter("enable_nestloop", "Allows nested loops.", func(s *settings) *bool { return &s.EnableNestLoop }),
		switchParameter("enable_sort", "Allows a sort where an index has the order.", func(s *settings) *bool { return &s.EnableSort }),
		bounded{"work_mem", "The memory of each bitmap, sort and hash table, for each participant.", conffile.Memory, 64 << 10, math.MaxInt32 << 10}.
			in(func(s *settings) *int64 { return &s.WorkMem }),
		bounded{"max_parallel_workers_per_gather", "The most workers that may join a query.", conffile.Count, 0, 1024}.
			in(func(s *settings) *int64 { return &s.MaxWorkers }),
		bounded{"statement_timeout", "How long a statement may run; 0 is for ever.", conffile.Duration, 0, math.MaxInt32}.
			in(func(s *settings) *int64 { return &s.statementTimeout }),
		bounded{"pgsift.batch_size", "The most rows that a scan gives at once.", conffile.Count, 1, batch.Capacity}.
			in(func(s *settings) *int64 { return &s.batchRows }),
		{
			name: "parallel_setup_cost", description: "The microseconds of estimated work that earn one more worker; 0 forces all.",
			kind: "real",
			get:  func(s *settings) string { return formatCost(s.ParallelSetupCost) },
			set: func(s *settings, text string) (err error) {
				s.ParallelSetupCost, err = parseCost("parallel_setup_cost", text)
				return err
			},
		},
	}
}

const maxMemory = 1 << 50

// memoryLimitParameter is the pool's own for the operator. For a client of the wire protocol
// it is a setting of the connection, so a cap that one client lowers comes back when it leaves.
func memoryLimitParameter() parameter {
	b := bounded{"pgsift.memory_limit", "The cap on the memory of all queries together.", conffile.Memory, MinMemoryLimit, maxMemory}
	operators := b.ofPool(
		func(e *Engine) int64 { return e.limit &^ 1023 },
		func(e *Engine, bytes int64) { e.limit = bytes },
		func(e *Engine) int64 { return e.defaultLimit &^ 1023 })
	p := operators
	p.get = func(s *settings) string {
		if s.memoryLimit == 0 {
			return operators.get(s)
		}
		return b.Format(s.memoryLimit)
	}
	p.set = func(s *settings, text string) (err error) {
		if !s.conn.choosesEncoding {
			return operators.set(s, text)
		}
		s.memoryLimit, err = b.read(text)
		if s.memoryLimit > s.conn.engine.defaultLimit {
			return sqlstate.Errorf(sqlstate.InvalidParameterValue, "%s cannot be above the server's limit of %s", b.name, operators.original(s.conn)).
				WithHint(`Start "pgsift serve" with a higher --memory-limit.`)
		}
		return err
	}
	p.original = func(c *Conn) string {
		if c.choosesEncoding {
			return p.get(c.initial)
		}
		return operators.original(c)
	}
	return p
}

func poolParameters() []parameter {
	return []parameter{
		memoryLimitParameter(),
		bounded{"pgsift.pool_retain", "How much freed memory is kept; -1 is the largest work_mem times the cores.", conffile.Memory, -1 << 10, maxMemory}.ofPool(
			func(e *Engine) int64 { return e.retention() &^ 1023 },
			func(e *Engine, bytes int64) { e.retain = max(bytes, retainByWorkMem) },
			func(*Engine) int64 { return -1 << 10 }),
		bounded{"pgsift.pool_idle_timeout", "How long freed memory is kept.", conffile.Duration, 0, math.MaxInt32}.ofPool(
			func(e *Engine) int64 { return e.idleTimeout.Milliseconds() },
			func(e *Engine, milliseconds int64) {
				e.idleTimeout = time.Duration(milliseconds) * time.Millisecond
				e.pool.SetIdleTimeout(e.idleTimeout)
			},
			func(*Engine) int64 { return defaultIdleTimeout.Milliseconds() }),
	}
}
