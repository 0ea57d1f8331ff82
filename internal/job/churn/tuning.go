package churn

import (
	"regexp"

	"github.com/pgsift/pgsift/internal/storage/source"
)

// shapesQueries matches the settings that decide a query's plan and memory. None of them names a file, a program or a host.
var shapesQueries = regexp.MustCompile(`^(work_mem|hash_mem_multiplier|shared_buffers|effective_cache_size|effective_io_concurrency|plan_cache_mode|search_path|` +
	`max_connections|max_worker_processes|max_locks_per_transaction|(max|min)_parallel_\w+|jit|enable_\w+|\w+_cost|\w+_collapse_limit)$`)

// tuning returns those of a cluster's settings as NAME=VALUE, for its copy, which
// has neither the server's command line nor a configuration that lies outside.
func tuning(cluster source.Files, progress func(string)) (assignments []string, err error) {
	settings, _, err := source.Settings(cluster, nil)
	for _, setting := range settings {
		if setting.Unknown != "" {
			progress(setting.Unknown + " PostgreSQL's defaults stand in for what it sets.")
		} else if shapesQueries.MatchString(setting.Name) {
			assignments = append(assignments, setting.Name+"="+setting.Value)
		}
	}
	return assignments, err
}
