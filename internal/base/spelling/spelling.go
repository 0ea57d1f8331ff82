// Package spelling finds the name that a user probably meant.
package spelling

import (
	"iter"
	"strings"
)

// Nearest returns the candidate that is fewest edits from name, ignoring letter
// case, or "" if none is close. Ties go to the one that sorts first.
func Nearest(name string, candidates iter.Seq[string]) string {
	wanted := []rune(strings.ToLower(name))
	best, bestEdits := "", min(len(wanted)/3+1, len(wanted)-1, 3)
	for candidate := range candidates {
		letters := []rune(strings.ToLower(candidate))
		if max(len(letters)-len(wanted), len(wanted)-len(letters)) > bestEdits {
			continue
		}
		if n := edits(wanted, letters); n < bestEdits || n == bestEdits && (best == "" || candidate < best) {
			best, bestEdits = candidate, n
		}
	}
	return best
}

// edits counts insertions, deletions, replacements and swaps of neighbours.
func edits(a, b []rune) int {
	older, previous, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range current {
		current[j] = j
	}
	for i := range a {
		older, previous, current = previous, current, older
		current[0] = i + 1
		for j := range b {
			replace := previous[j]
			if a[i] != b[j] {
				replace++
			}
			current[j+1] = min(replace, previous[j+1]+1, current[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				current[j+1] = min(current[j+1], older[j-1]+1)
			}
		}
	}
	return current[len(b)]
}
