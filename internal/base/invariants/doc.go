// Package invariants turns on checks that are too slow for a release build.
// Build or test with -tags invariants to get them.
package invariants
