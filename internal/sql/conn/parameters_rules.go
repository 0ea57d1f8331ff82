package conn

import (
	"strings"

	"github.com/pgsift/pgsift/internal/sql/rewrite"
)

func rewriteParameters() []parameter {
	const name = "pgsift.rules_off"
	return []parameter{{
		name: name, description: "The rewrite rules that are not applied to queries, or all.", kind: "string",
		get: func(s *settings) string { return s.RulesOff.String() },
		set: func(s *settings, text string) error {
			rules, known := rewrite.ParseRules(text)
			if !known {
				return invalidValue(name, text).WithHint("Available values: all, or any of %s.", strings.Join(rewrite.Names, ", "))
			}
			s.RulesOff = rules
			return nil
		},
	}}
}
