package guc

import (
	"strings"

	"github.com/pgsift/pgsift/internal/sql/rewrite"
)

func rewriteParameters() []Parameter {
	const name = "pgsift.rules_off"
	return []Parameter{{
		Name: name, Description: "The rewrite rules that are not applied to queries, or all.", Kind: "string",
		Get: func(s *Settings) string { return s.Planning.RulesOff.String() },
		Set: func(s *Settings, text string) error {
			rules, known := rewrite.ParseRules(text)
			if !known {
				return invalidValue(name, text).WithHint("Available values: all, or any of %s.", strings.Join(rewrite.Names, ", "))
			}
			s.Planning.RulesOff = rules
			return nil
		},
	}}
}
