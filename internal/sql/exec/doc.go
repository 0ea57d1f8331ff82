// Package exec runs plans. Operators pull batches from their inputs; each has a
// fixed set of output vectors, and all its state belongs to one participant.
//
// A parallel plan gives every participant its own copy of a pipeline. They share
// only counters that hand out morsels, the joins' tables, and two barriers for each bitmap.
//
// # Invariants
//
//   - A batch's bytes live until its producer is asked for the next batch.
//   - A plan is never written to, so any number of cursors may run one.
//   - Where order can show, a parallel plan gives the very rows of the serial one, in the same order.
//
// # Pipelines
//
// A pipeline is a source with the steps that handle each batch as it comes. Each participant runs all of it on
// the morsels that it takes: runs of blocks, leaves of an index, small partitions, the partitions of a
// finished aggregate, or stretches of a finished sort. A sort's morsels keep a window's partition or a DISTINCT ON group together.
//
// The participants feed an aggregate, a sort or a join's table directly. Where order matters, they copy
// their rows into a few parcels, which the reader merges by morsel.
//
// # Parallel bitmap scans
//
// In PostgreSQL one process builds the bitmap, and all then contend for its iterator. Here all build it, and none shares what it reads.
//
//  1. Every participant walks the same path through each index, and takes the TIDs of its own share of the pages into a
//     private bitmap. That divides even one key's long posting list. A B-tree leaf goes to the first that
//     reaches it. A long list of keys is cut into pieces instead.
//  2. The table's runs of 256 blocks are divided into partitions by a hash. After a barrier, each participant takes a
//     partition from all the private bitmaps. A block is in exactly one partition, so no row is read twice.
//  3. AND, OR, the heap scan and partial aggregation then stay within that partition, with no lock.
//  4. Cores differ in speed, so there are six partitions for each participant, and whoever finishes one takes the
//     next. If the rows must come in heap order, there is one each.
//
// For a = 1 AND b = 2 on two participants:
//
//	index on a, share 0 ─┐               ┌─ a AND b in partition 0 ─ heap ─ aggregate
//	index on b, share 0 ─┤               │
//	                     ├── barrier ────┤
//	index on a, share 1 ─┤               │
//	index on b, share 1 ─┘               └─ a AND b in partition 1 ─ heap ─ aggregate
//
// A small bitmap is made whole by each participant, and they take a few of its pages at a time. See bitmapmaker.go.
package exec
