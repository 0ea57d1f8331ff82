package rewrite

import (
	"slices"
	"strings"
)

// Rules is a set of rules.
type Rules uint32

// The rules. Each is described where its function is. Any may be off, and the statement still means the same.
const (
	PullUp Rules = 1 << iota
	Merge
	SpellComputed
	FactorOr
	ReduceOuterJoins
	SemiJoins
	Unnest
	AntiJoins
	UniqueSemiJoins
	PruneJoins
	PruneDistinct
	DeriveEqualities
	DeriveFromOr
	PushConditions
	PushLimits
	AggregateEarly
	PruneColumns
	// Costing makes Unnest and AggregateEarly wait for an estimate that says that they pay.
	Costing
)

// Names has the name of each rule, in the order of their bits.
var Names = []string{
	"pull_up", "merge", "spell_computed", "factor_or", "reduce_outer_joins", "semi_joins", "unnest", "anti_joins", "unique_semi_joins",
	"prune_joins", "prune_distinct", "derive_equalities", "derive_from_or", "push_conditions", "push_limits", "aggregate_early",
	"prune_columns", "costing",
}

// ParseRules reads names with commas or spaces between them, or "all". It reports whether it knows each.
func ParseRules(text string) (rules Rules, known bool) {
	for _, name := range strings.Fields(strings.ReplaceAll(strings.ToLower(text), ",", " ")) {
		switch i := slices.Index(Names, name); {
		case name == "all":
			rules = 1<<len(Names) - 1
		case i < 0:
			return 0, false
		default:
			rules |= 1 << i
		}
	}
	return rules, true
}

// String returns what ParseRules reads.
func (rules Rules) String() string {
	var names []string
	for i, name := range Names {
		if rules&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}
