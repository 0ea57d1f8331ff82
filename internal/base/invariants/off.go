//go:build !invariants

package invariants

// Enabled reports whether this build runs the slow checks.
const Enabled = false
