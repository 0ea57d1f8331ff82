package memctx

import "github.com/pgsift/pgsift/internal/base/invariants"

const (
	freshPattern = 0xA5
	freedPattern = 0xDB
)

// poison fills b in the invariants build, so that reading it unwritten or stale gives wrong answers.
func poison(b []byte, pattern byte) {
	if invariants.Enabled && len(b) > 0 {
		b[0] = pattern
		for filled := 1; filled < len(b); filled *= 2 {
			copy(b[filled:], b[:filled])
		}
	}
}
