//go:build race

package exec_test

// The race detector makes each round about ten times slower.
const predicateRounds = 50
