package guc

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// tuningPrefixes begin the names of settings that change no answer. pgsift does not know them all.
var tuningPrefixes = []string{"enable_", "jit", "log_", "geqo", "max_parallel", "min_parallel", "parallel_", "temp_", "vacuum_", "force_parallel", "pgsift."}

// ApplyClause follows a function's SET clause, which is name=value.
func (s *Settings) ApplyClause(clause string) error {
	name, text, _ := strings.Cut(clause, "=")
	name = strings.ToLower(name)
	if slices.ContainsFunc(tuningPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) && (Parameters()[name] == nil || strings.Contains(name, ".")) {
		return nil
	}
	p, err := s.FindWritable(name)
	if err == nil {
		err = p.Set(s, text)
	}
	if err != nil {
		return sqlstate.Unsupported("the function's SET %s = %q", name, text).WithDetail("%s", sqlstate.From(err).Message)
	}
	return nil
}
