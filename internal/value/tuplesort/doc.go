// Package tuplesort orders rows for ORDER BY, in parallel and in bounded memory.
//
// Each participant encodes its rows once, and then moves only 16-byte entries:
// a row's address and a prefix of its first key that orders as an integer.
// Entries are radix sorted. Those that tie get the next part of the key as their
// prefix and are sorted again, until only a type's own comparison can tell them apart.
// Text under a locale is first put in order by the locale's sort keys, and then checked.
// Past WorkMem a participant writes sorted runs to disk. The output merges them all.
//
// Runs in memory are cut into morsels, which any number of Readers merge side by side. Rows lie scattered, so each look at
// one misses the cache. Where the first prefixes tell most rows apart, ties are therefore left to whoever merges the morsel
// and is about to decode it.
//
// Rows that tie on every key come in order of participant, and then of arrival.
//
// # Invariants
//
//   - If two prefixes differ, they order as their keys do. If they are equal they say nothing.
//   - A row in memory never moves until its participant spills, or a top-N sort drops it.
//   - Participants share nothing until all are sealed, and no morsel divides the keys that Config.Together names.
//
// # Contexts
//
// A full sort frees its rows all at once, so they lie in a Bump context. A top-N sort drops whole chunks of
// rows as it goes, and uses a Generation context. The rows of a merge from disk die in order too, but a batch at a
// time: with them in a Generation context, BenchmarkMethods/external takes 5 to 20% longer than with a Bump context that is reset.
package tuplesort
