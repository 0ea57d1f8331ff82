// Package gin searches PostgreSQL's GIN indexes. An operator class turns a
// condition into a Query: ANDs and ORs over probes, each of which yields the
// TIDs filed under a set of keys. The caller combines those as bitmaps.
//
// For example, tags @> '{a,b}' is probe(a) AND probe(b). PostgreSQL instead merges its keys' lists and calls a consistent
// function for each TID; as bitmaps, the probes are independent, and workers can divide even one of them.
//
// A Query may yield too many TIDs, which the table's rows are then tested for, but never too few. So each probe also reads the pending list.
package gin
