// Package tidstore provides an exact, compact set of TIDs, such as the dead ones
// that a vacuum collects from a table and then looks up for every index entry.
//
// A Builder takes the offsets of one block at a time, from one goroutine or
// several. It finishes as a Store, which never changes, so any number of
// goroutines can read it without locks.
//
// # Structure
//
// Blocks are taken in groups of 64, which are the keys of an adaptive radix tree.
// A group of up to three TIDs lies in the tree's own slot. A larger one has a
// leaf: a mask of the blocks that are present, then a row for each. The rows are
// bitmaps or lists of offsets, whichever is smaller for that group.
package tidstore
