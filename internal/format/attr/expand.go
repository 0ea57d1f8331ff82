package attr

import "github.com/pierrec/lz4/v4"

// Layout: access/toast_compression.h.

// ExpandPGLZ reports whether headerless pglz data expands to exactly fill out.
func ExpandPGLZ(out, input []byte) bool { return expandPGLZ(out, input) }

// ExpandLZ4 reports whether an LZ4 block expands to exactly fill out.
func ExpandLZ4(out, input []byte) bool {
	n, err := lz4.UncompressBlock(input, out)
	return err == nil && n == len(out)
}
