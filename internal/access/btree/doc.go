// Package btree searches PostgreSQL's B-tree indexes. One algorithm serves
// points, ranges, lists and skip scans, in both directions: look at the next
// entry, then either take the whole run of entries that match as it does, or
// jump to the first place where one could.
//
// With an index on (a, b) and the condition b = 5:
//
//	entry     (1,2) (1,5) (1,5) (1,8) (2,1) ... (2,5) (2,6)
//	action    jump  take        jump            take  jump
//	goal      (1,5)             (2,5)                 (3,5)
//
// So a skip scan costs a jump for each value of a, and one that has nothing to skip reads the leaves in turn. There is no cliff between.
//
// # Invariants
//
//   - Every jump moves on, so a scan ends even in a damaged tree.
//   - The image never changes, so there are no locks or pins. A split that a crash interrupted is still met, and right links are followed for it.
//   - Only columns whose order is known to be the index's steer a search. Conditions on the others are tested on each entry.
package btree
