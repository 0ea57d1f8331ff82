// Package heap reads tables: it finds the live tuples of pages, in sequence or
// by TID, and decodes their columns into vectors.
//
// # Invariants
//
//   - Only xact says whether a tuple is live.
//   - Every length and offset is checked against its page before it is followed.
//   - A value points into its page unless it had to be detoasted, and nothing is detoasted for a row that a condition has dropped.
//
// # Stepping
//
// Behind a column of varying length, a value's place depends on all before it. So 64 tuples step over their values
// together, a column at a time, and no step waits for the one before or branches on a NULL. Tuples with NULLs go the
// same way. The steps have kernels for AVX2 and AVX-512.
//
// # Prefetching
//
// A sequential scan prefetches 24 pages ahead, in slices between strides of tuples. A bitmap heap scan takes 128 pages
// at a time: it prefetches their line pointers, then their tuples, and then reads them. If the last of those pages had
// to come from the disk, it asks the kernel for all of them at once.
//
// An index-only scan goes by each page's own all-visible flag, since the visibility map of an incremental chain can be
// stale. The flags are remembered, so only a process's first scan reads the table's pages.
package heap
