//go:build !amd64

package ginpage

import "github.com/pgsift/pgsift/tid"

// decodeQuads has no vector form on this architecture, and leaves every delta to its caller.
func decodeQuads(_ []tid.TID, _ []byte, packed uint64) (count, size int, last uint64) {
	return 0, 0, packed
}
