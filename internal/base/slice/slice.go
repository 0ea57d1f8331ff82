// Package slice has the operations on slices that package slices lacks.
package slice

import "slices"

// All reports whether every item passes a test.
func All[T any](list []T, test func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !test(item) })
}

// Map returns a new slice of what change gives for each item.
func Map[T, R any](list []T, change func(T) R) []R {
	changed := make([]R, len(list))
	for i, item := range list {
		changed[i] = change(item)
	}
	return changed
}

// Partition divides a list into those that pass a test and the others, each in their order.
func Partition[T any](list []T, test func(T) bool) (passed, failed []T) {
	for _, item := range list {
		if test(item) {
			passed = append(passed, item)
		} else {
			failed = append(failed, item)
		}
	}
	return passed, failed
}
