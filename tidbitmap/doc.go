// Package tidbitmap provides the set of TIDs behind a bitmap scan: filled in
// any order, combined with AND and OR, read back in block order, and held to a
// memory budget by remembering only the page where it cannot afford the offsets.
//
// A bitmap holds candidates, not answers. Every row of a lossy page, and every
// listed row of a page marked for recheck, must be tested again.
//
// # Structure
//
// Blocks are grouped in runs of 256, which hang from a radix tree, so the set
// is ordered by construction and never rehashes. A run begins as a list of
// 4-byte entries, which are only appended: they are sorted when the run is
// read. Once a grid with a row of bits for each page would be smaller, the run
// becomes that. All of it lies in segments from a memory context, linked by
// offsets.
package tidbitmap
