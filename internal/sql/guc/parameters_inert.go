package guc

import (
	"maps"
	"math"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/conffile"
)

// inertParameters returns those of PostgreSQL's parameters that clients and scripts
// often set and that change no query here, with their defaults.
func inertParameters() []Parameter {
	messages := inertChoice("client_min_messages", "notice", "debug5", "debug4", "debug3", "debug2", "debug1", "debug", "log", "info", "warning", "error")
	// The cluster's setting must not hide the warnings of a loss.
	messages.fromCluster = false
	all := []Parameter{
		messages,
		inertChoice("xmloption", "content", "document"),
		inertChoice("plan_cache_mode", "auto", "force_generic_plan", "force_custom_plan"),
	}
	for name, initial := range map[string]string{
		"application_name": "", "default_tablespace": "", "default_table_access_method": "heap", "restrict_nonsystem_relation_kind": "",
		"debug_parallel_query": "off", "synchronous_commit": "on", "constraint_exclusion": "partition", "session_replication_role": "origin",
		"password_encryption": "scram-sha-256", "log_statement": "none", "log_min_duration_statement": "-1", "log_min_messages": "warning",
		"default_toast_compression": "pglz", "xmlbinary": "base64",
		"min_parallel_table_scan_size": "8MB", "min_parallel_index_scan_size": "512kB", "effective_cache_size": "4GB",
	} {
		all = append(all, inertText(name, initial))
	}
	for name := range strings.FieldsSeq(`check_function_bodies row_security synchronize_seqscans jit escape_string_warning
		parallel_leader_participation enable_hashagg enable_incremental_sort enable_gathermerge enable_parallel_append
		enable_partition_pruning enable_material enable_memoize enable_async_append enable_parallel_hash
		enable_presorted_aggregate geqo`) {
		all = append(all, inertSwitch(name, "on"))
	}
	for name := range strings.FieldsSeq("default_transaction_deferrable enable_partitionwise_join enable_partitionwise_aggregate track_io_timing") {
		all = append(all, inertSwitch(name, "off"))
	}
	deferrable := inertSwitch("transaction_deferrable", "off")
	deferrable.PerTransaction, deferrable.fromCluster = true, false
	all = append(all, deferrable)
	for name := range strings.FieldsSeq("lock_timeout idle_in_transaction_session_timeout idle_session_timeout transaction_timeout client_connection_check_interval") {
		all = append(all, inertNumber(name, conffile.Duration, "0"))
	}
	all = append(all, inertNumber("maintenance_work_mem", conffile.Memory, "64MB"))
	for name, initial := range map[string]string{
		"effective_io_concurrency": "16", "max_parallel_workers": "8", "scram_iterations": "4096",
		"join_collapse_limit": "8", "from_collapse_limit": "8", "default_statistics_target": "100",
		"max_parallel_maintenance_workers": "2", "geqo_threshold": "12", "tcp_keepalives_idle": "0", "tcp_keepalives_interval": "0", "tcp_keepalives_count": "0",
	} {
		all = append(all, inertNumber(name, conffile.Count, initial))
	}
	for name, initial := range map[string]string{
		"hash_mem_multiplier": "2", "seq_page_cost": "1", "random_page_cost": "4", "cpu_tuple_cost": "0.01", "cpu_index_tuple_cost": "0.005",
		"cpu_operator_cost": "0.0025", "parallel_tuple_cost": "0.1", "cursor_tuple_fraction": "0.1", "jit_above_cost": "100000",
	} {
		all = append(all, inert(name, "real", initial, func(text string) (string, error) {
			cost, err := parseCost(name, text)
			return formatCost(cost), err
		}))
	}
	return all
}

// inert makes a parameter that only keeps its value. shown turns what SET is given into what SHOW prints.
func inert(name, kind, initial string, shown func(text string) (string, error)) Parameter {
	return Parameter{
		Name: name, Description: "Accepted, with no effect on results.", Kind: kind, fromCluster: true,
		Get: func(s *Settings) string {
			if value, found := s.others[name]; found {
				return value
			}
			return initial
		},
		Set: func(s *Settings, text string) (err error) {
			changed := map[string]string{}
			maps.Copy(changed, s.others)
			changed[name], err = shown(text)
			if err := checkKeptSettings(changed); err != nil {
				return err
			}
			s.others = changed
			return err
		},
	}
}

// maxKeptSettings bounds the text that a connection keeps in parameters, which is outside the memory limit.
const maxKeptSettings = 4 << 20

func checkKeptSettings(values map[string]string) error {
	bytes := 0
	for name, value := range values {
		bytes += len(name) + len(value)
	}
	if bytes > maxKeptSettings {
		return sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "a connection's settings may have at most %d MB of text", maxKeptSettings>>20).
			WithHint("Give long values to the statement as parameters. RESET ALL forgets those that were set.")
	}
	return nil
}

func inertText(name, initial string) Parameter {
	return inert(name, "string", initial, func(text string) (string, error) { return text, nil })
}

// inertChoice makes a parameter whose default is the first choice.
func inertChoice(name string, choices ...string) Parameter {
	return inert(name, "enum", choices[0], func(text string) (string, error) { return parseChoice(name, text, choices...) })
}

func inertSwitch(name, initial string) Parameter {
	return inert(name, "bool", initial, func(text string) (string, error) {
		on, err := parseSwitch(name, text)
		return onOrOff(on), err
	})
}

func inertNumber(name string, q conffile.Quantity, initial string) Parameter {
	p := inert(name, "integer", initial, func(text string) (string, error) {
		value, err := bounded{name: name, Quantity: q, most: math.MaxInt32 * q.Base}.read(text)
		return q.Format(value), err
	})
	p.Quantity = q
	return p
}
