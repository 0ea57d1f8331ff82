// Package tidbitmap provides the set of TIDs behind a bitmap scan: filled in
// any order, combined with AND and OR, read back in block order, and held to a
// memory budget by remembering only the page where it cannot afford the offsets.
//
//	bitmap := tidbitmap.New(mem, 4<<20)
//	err := bitmap.AddBatch(tids, false)
//	it := bitmap.Iterate()
//	n := it.Next(pages, offsets)
//
// A bitmap holds candidates, not answers. Every row of a lossy page, and every
// listed row of a page marked for recheck, must be tested again.
//
// # Invariants
//
//   - No TID that was added is ever lost. Turning lossy only adds candidates.
//   - Pages come out in ascending order, each once, and so do a page's offsets.
//   - One goroutine at a time may change or iterate a bitmap. Any number may take their
//     partitions of it at once, with [Bitmap.UnionPartition].
//
// # Why
//
// PostgreSQL's TIDBitmap is a hash table of pages. It doubles seven times for a modest query, is
// sorted before it is read, and is freed afterwards. This one grows without moving what it has,
// is read in place, and keeps its memory when it is reset.
//
// # Structure
//
// Blocks are grouped in runs of 256, which hang from a radix tree, so the set
// is ordered by construction and never rehashes. A run begins as a list of
// 4-byte entries, which are only appended: they are sorted when the run is
// read. Once a grid with a row of bits for each page would be smaller, the run
// becomes that. All of it lies in segments from a memory context, linked by
// offsets.
//
// The tree and the allocator within those segments are the package's own. Their links are 32 bits, and
// Reset forgets them all in constant time, which a scan of a thousand partitions does for each.
// BenchmarkOwnStructures puts radixtree and a General context in their place: a refill of three
// TIDs then takes 20 times as long, and of 17,000 or 100,000 TIDs over twice as long.
package tidbitmap
