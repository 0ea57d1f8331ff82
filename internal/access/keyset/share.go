package keyset

// Share is one worker's part of an index's pages. Every worker walks the same
// path through the index and takes the TIDs of its own pages only, so they need
// no lock. The zero Share is the whole index.
type Share struct{ Part, Parts int }

// Owns reports whether an index block is in the share.
func (s Share) Owns(block uint32) bool {
	if s.Parts <= 1 {
		return true
	}
	// Hashed, since the pages that a search visits can lie at any stride.
	const goldenRatio = 0x9E3779B9
	return int(uint64(block*goldenRatio)*uint64(s.Parts)>>32) == s.Part
}
