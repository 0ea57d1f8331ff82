package bind

import (
	"slices"

	"github.com/pgsift/pgsift/internal/value/types"
)

// candidate is one way to read a call: an overload, with the types that it would take.
type candidate struct {
	takes []*types.Type
	// source is the overload's position in the caller's list.
	source int
	// rank orders candidates that take the same types: the lowest hides the others.
	rank int
}

// visible drops the candidates that another with the same types hides.
func visible(candidates []candidate) []candidate {
	return slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool {
		return slices.ContainsFunc(candidates, func(other candidate) bool {
			return other.rank < c.rank && slices.Equal(other.takes, c.takes)
		})
	})
}

func exactMatch(candidates []candidate, given []*types.Type) (candidate, bool) {
	i := slices.IndexFunc(candidates, func(c candidate) bool { return slices.Equal(c.takes, given) })
	if i < 0 {
		return candidate{}, false
	}
	return candidates[i], true
}

// choose narrows candidates by the steps that PostgreSQL's manual gives under
// "Type Conversion". The call is ambiguous if it returns more than one.
func (b *binder) choose(candidates []candidate, given []*types.Type) ([]candidate, error) {
	left, err := b.accepting(candidates, given)
	if err != nil || len(left) <= 1 {
		return left, err
	}
	bases := make([]*types.Type, len(given))
	for i, t := range given {
		bases[i] = t.Base()
	}
	left = b.withMost(left, bases, func(given, taken *types.Type) bool { return given == taken })
	left = b.withMost(left, bases, func(given, taken *types.Type) bool {
		return given == taken || taken.Preferred && taken.Category == given.Category
	})
	left = b.byLiteralCategories(left, bases)
	if len(left) == 1 {
		return left, nil
	}
	// As a last resort, literals are taken to be of the other arguments' one type.
	known := slices.Compact(b.withoutUnknown(bases))
	if len(known) == 1 && slices.Contains(bases, b.unknownType) {
		if assumed, err := b.accepting(left, slices.Repeat(known, len(bases))); err != nil || len(assumed) == 1 {
			return assumed, err
		}
	}
	return left, nil
}

func (b *binder) withoutUnknown(list []*types.Type) []*types.Type {
	return slices.DeleteFunc(slices.Clone(list), func(t *types.Type) bool { return t == b.unknownType })
}

// accepting returns the candidates to which every argument converts implicitly.
func (b *binder) accepting(candidates []candidate, given []*types.Type) (kept []candidate, err error) {
	for _, c := range candidates {
		fits := true
		for i := 0; i < len(given) && fits; i++ {
			if !isGeneric(c.takes[i]) {
				if fits, err = b.canCoerce(given[i], c.takes[i], implicitly); err != nil {
					return nil, err
				}
			}
		}
		if fits {
			if _, fits, err = b.deduce(c.takes, given); err != nil {
				return nil, err
			}
		}
		if fits {
			kept = append(kept, c)
		}
	}
	return kept, nil
}

// withMost keeps the candidates for which the most typed arguments score.
func (b *binder) withMost(candidates []candidate, given []*types.Type, scores func(given, taken *types.Type) bool) (kept []candidate) {
	best := -1
	for _, c := range candidates {
		score := 0
		for i, t := range given {
			if t != b.unknownType && scores(t, c.takes[i]) {
				score++
			}
		}
		if score > best {
			best, kept = score, nil
		}
		if score == best {
			kept = append(kept, c)
		}
	}
	return kept
}

// byLiteralCategories guesses each literal's category, a string if possible, and
// keeps the candidates that take it, preferred types first. It keeps all if it cannot tell.
func (b *binder) byLiteralCategories(candidates []candidate, given []*types.Type) []candidate {
	kept := slices.Clone(candidates)
	for i, t := range given {
		if t != b.unknownType {
			continue
		}
		some := func(test func(*types.Type) bool) bool {
			return slices.ContainsFunc(candidates, func(c candidate) bool { return test(c.takes[i]) })
		}
		category := candidates[0].takes[i].Category
		if some(func(t *types.Type) bool { return t.Category == stringCategory }) {
			category = stringCategory
		} else if some(func(t *types.Type) bool { return t.Category != category }) {
			return candidates
		}
		preferred := some(func(t *types.Type) bool { return t.Category == category && t.Preferred })
		kept = slices.DeleteFunc(kept, func(c candidate) bool {
			return c.takes[i].Category != category || preferred && !c.takes[i].Preferred
		})
	}
	if len(kept) == 0 {
		return candidates
	}
	return kept
}
