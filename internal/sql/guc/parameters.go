package guc

import (
	"math"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/value/batch"
)

func styleParameters() []Parameter {
	return []Parameter{
		{
			Name: "TimeZone", Description: "The zone in which timestamptz is printed and read.", fromCluster: true,
			Get:   func(s *Settings) string { return s.Style.Datetime.TimeZoneName() },
			Set:   func(s *Settings, text string) error { return s.Style.Datetime.SetTimeZone(text) },
			doubt: func(s *Settings) *error { return &s.Style.Datetime.Doubts.Zone }, perSite: true,
		}, {
			Name: "DateStyle", Description: "The format and field order of dates.", fromCluster: true,
			Get:   func(s *Settings) string { return s.Style.Datetime.DateStyleName() },
			Set:   func(s *Settings, text string) error { return s.Style.Datetime.SetDateStyle(text) },
			doubt: func(s *Settings) *error { return &s.Style.Datetime.Doubts.Order }, perSite: true,
		}, {
			Name: "IntervalStyle", Description: "The format of intervals.", Kind: "enum", fromCluster: true,
			Get:   func(s *Settings) string { return s.Style.Datetime.IntervalStyleName() },
			Set:   func(s *Settings, text string) error { return s.Style.Datetime.SetIntervalStyle(text) },
			doubt: func(s *Settings) *error { return &s.Style.Datetime.Doubts.Intervals }, perSite: true,
		}, {
			Name: "bytea_output", Description: "The format of bytea: hex or escape.", Kind: "enum", fromCluster: true,
			Get: func(s *Settings) string { return map[bool]string{true: "escape", false: "hex"}[s.Style.ByteaEscape] },
			Set: func(s *Settings, text string) error {
				choice, err := parseChoice("bytea_output", text, "escape", "hex")
				s.Style.ByteaEscape = choice == "escape"
				return err
			},
		}, {
			Name: "pgsift.unknown_types", Description: "What a value of a type that pgsift does not know gives: error or bytes.", Kind: "enum",
			Get: func(s *Settings) string { return map[bool]string{true: "bytes", false: "error"}[s.Style.OpaqueAsBytes] },
			Set: func(s *Settings, text string) error {
				choice, err := parseChoice("pgsift.unknown_types", text, "error", "bytes")
				s.Style.OpaqueAsBytes = choice == "bytes"
				return err
			},
		}, {
			Name: "search_path", Description: "The schemas in which names are looked for.", fromCluster: true,
			Get: func(s *Settings) string { return s.SearchPath },
			Set: func(s *Settings, text string) error {
				if _, valid := bind.SplitIdentifiers(text, ','); !valid {
					return invalidValue("search_path", text).WithDetail("List syntax is invalid.")
				}
				s.SearchPath = text
				return nil
			},
		},
		fromCluster(bounded{"extra_float_digits", "Above 0, floats print exactly; otherwise with fewer digits.", conffile.Count, -15, 3}.with(
			func(s *Settings) int64 { return int64(s.Style.ExtraFloatDigits) },
			func(s *Settings, digits int64) { s.Style.ExtraFloatDigits = int(digits) })),
		localeParameter("lc_monetary", "The locale in which money is printed and read.",
			func(s *Settings) *string { return &s.Style.Monetary }, func(s *Settings) *error { return &s.Style.Doubts.Monetary }),
		localeParameter("lc_numeric", "The locale in which to_char prints numbers.",
			func(s *Settings) *string { return &s.Style.Numeric }, func(s *Settings) *error { return &s.Style.Doubts.Numeric }),
		localeParameter("lc_time", "The locale in which to_char prints names after TM.",
			func(s *Settings) *string { return &s.Style.Datetime.Locale }, func(s *Settings) *error { return &s.Style.Datetime.Doubts.Locale }),
		perSite(doubtable(inertText("lc_messages", "C"), func(s *Settings) *error { return &s.messagesLocaleDoubt })),
		doubtable(pinned("quote_all_identifiers", "off"), func(s *Settings) *error { return &s.Style.Doubts.Quoting }),
		doubtable(pinned("standard_conforming_strings", "on"), func(s *Settings) *error { return &s.spelling.conformingStrings }),
		doubtable(pinned("transform_null_equals", "off"), func(s *Settings) *error { return &s.spelling.nullEquals }),
		doubtable(pinned("array_nulls", "on"), func(s *Settings) *error { return &s.Style.Doubts.ArrayNulls }),
		doubtable(pinned("timezone_abbreviations", "Default"), func(s *Settings) *error { return &s.Style.Datetime.Doubts.Abbreviations }),
	}
}

// localeParameter takes any name. What needs the locale refuses one that it does not know.
func localeParameter(name, description string, field func(*Settings) *string, doubt func(*Settings) *error) Parameter {
	return perSite(doubtable(Parameter{
		Name: name, Description: description,
		Get: func(s *Settings) string { return *field(s) },
		Set: func(s *Settings, text string) error {
			*field(s) = text
			return nil
		},
	}, doubt))
}

func plannerParameters() []Parameter {
	return []Parameter{
		{
			Name: "pgsift.rows", Description: "Which versions of users' rows are read: live, deleted or all.", Kind: "enum",
			Get: func(s *Settings) string { return s.Planning.Rows.String() },
			Set: func(s *Settings, text string) (err error) {
				s.Planning.Rows, err = heap.ParseVersions(text)
				return err
			},
		},
		untilParameter(),
		switchParameter("pgsift.salvage", "Skips damaged data with a warning, where a query would fail.", func(s *Settings) *bool { return &s.Planning.Salvage }),
		switchParameter("enable_seqscan", "Allows sequential scans.", func(s *Settings) *bool { return &s.Planning.EnableSeqScan }),
		switchParameter("enable_bitmapscan", "Allows bitmap scans.", func(s *Settings) *bool { return &s.Planning.EnableBitmapScan }),
		switchParameter("enable_indexscan", "Allows ordered index scans.", func(s *Settings) *bool { return &s.Planning.EnableIndexScan }),
		switchParameter("enable_indexonlyscan", "Allows index-only scans.", func(s *Settings) *bool { return &s.Planning.EnableIndexOnlyScan }),
		switchParameter("enable_tidscan", "Allows scans of a range of ctid.", func(s *Settings) *bool { return &s.Planning.EnableTIDScan }),
		switchParameter("enable_hashjoin", "Allows hash joins.", func(s *Settings) *bool { return &s.Planning.EnableHashJoin }),
		switchParameter("enable_mergejoin", "Allows merge joins.", func(s *Settings) *bool { return &s.Planning.EnableMergeJoin }),
		switchParameter("enable_nestloop", "Allows nested loops.", func(s *Settings) *bool { return &s.Planning.EnableNestLoop }),
		switchParameter("enable_sort", "Allows a sort where an index has the order.", func(s *Settings) *bool { return &s.Planning.EnableSort }),
		bounded{"work_mem", "The memory of each bitmap, sort and hash table, for each participant.", conffile.Memory, 64 << 10, math.MaxInt32 << 10}.
			in(func(s *Settings) *int64 { return &s.Planning.WorkMem }),
		bounded{"max_parallel_workers_per_gather", "The most workers that may join a query.", conffile.Count, 0, 1024}.
			in(func(s *Settings) *int64 { return &s.Planning.MaxWorkers }),
		bounded{"statement_timeout", "How long a statement may run; 0 is for ever.", conffile.Duration, 0, math.MaxInt32}.
			in(func(s *Settings) *int64 { return &s.StatementTimeout }),
		bounded{"pgsift.batch_size", "The most rows that a scan gives at once.", conffile.Count, 1, batch.Capacity}.
			in(func(s *Settings) *int64 { return &s.BatchRows }),
		{
			Name: "parallel_setup_cost", Description: "The microseconds of estimated work that earn one more worker; 0 forces all.",
			Kind: "real",
			Get:  func(s *Settings) string { return formatCost(s.Planning.ParallelSetupCost) },
			Set: func(s *Settings, text string) (err error) {
				s.Planning.ParallelSetupCost, err = parseCost("parallel_setup_cost", text)
				return err
			},
		},
	}
}

const maxMemory = 1 << 50

// memoryLimitParameter is the pool's own for the operator. For a client of the wire protocol
// it is a setting of the connection, so a cap that one client lowers comes back when it leaves.
func memoryLimitParameter() Parameter {
	b := bounded{"pgsift.memory_limit", "The cap on the memory of all queries together.", conffile.Memory, MinMemoryLimit, maxMemory}
	operators := b.ofPool(MemoryLimit)
	p := operators
	p.Get = func(s *Settings) string {
		if s.MemoryLimit == 0 {
			return operators.Get(s)
		}
		return b.Format(s.MemoryLimit)
	}
	p.Set = func(s *Settings, text string) (err error) {
		if !s.host.IsClient() {
			return operators.Set(s, text)
		}
		s.MemoryLimit, err = b.read(text)
		if _, most := s.host.Pool(MemoryLimit); s.MemoryLimit > most {
			return sqlstate.Errorf(sqlstate.InvalidParameterValue, "%s cannot be above the server's limit of %s", b.name, operators.original(s)).
				WithHint(`Start "pgsift serve" with a higher --memory-limit.`)
		}
		return err
	}
	p.original = func(initial *Settings) string {
		if initial.host.IsClient() {
			return p.Get(initial)
		}
		return operators.original(initial)
	}
	return p
}

func poolParameters() []Parameter {
	return []Parameter{
		memoryLimitParameter(),
		bounded{"pgsift.pool_retain", "How much freed memory is kept; -1 is the largest work_mem times the cores.", conffile.Memory, -1 << 10, maxMemory}.ofPool(Retain),
		bounded{"pgsift.pool_idle_timeout", "How long freed memory is kept.", conffile.Duration, 0, math.MaxInt32}.ofPool(IdleTimeout),
	}
}
