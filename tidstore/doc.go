// Package tidstore provides an exact, compact set of TIDs, such as the dead ones
// that a vacuum collects from a table and then looks up for every index entry.
//
// A Builder takes the offsets of one block at a time, from one goroutine or
// several. It finishes as a Store, which never changes, so any number of
// goroutines can read it without locks.
//
//	builder := tidstore.NewBuilder(mem)
//	err := builder.Set(7, []uint16{2, 9})
//	store, err := builder.Finish()
//
// # Invariants
//
//   - The set is exact. Unlike a bitmap it has no budget: a caller watches [Builder.Bytes], and works in rounds.
//   - TIDs come out in ascending order.
//
// # Why
//
// VACUUM once kept its dead TIDs in a sorted array, at six bytes each, and made a binary search of it for
// every index entry. A radix tree of bitmaps is several times smaller, and a probe touches two or three cache lines.
//
// # Structure
//
// Blocks are taken in groups of 64, which are the keys of an adaptive radix tree.
// A group of up to three TIDs lies in the tree's own slot. A larger one has a
// leaf: a mask of the blocks that are present, then a row for each. The rows are
// bitmaps or lists of offsets, whichever is smaller for that group.
package tidstore
