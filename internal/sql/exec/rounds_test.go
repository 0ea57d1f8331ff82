//go:build !race

package exec_test

const predicateRounds = 150
