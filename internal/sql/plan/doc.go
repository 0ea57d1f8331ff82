// Package plan decides how to run a bound query: which indexes to use, in which
// order to test conditions, and on how many cores. A plan never changes while it runs.
//
// Costs are microseconds of one core in this engine, not PostgreSQL's units.
//
// The steps are: fold constants; turn each column's conditions into a keyset.Set of ranges; cost the indexes; order the joins; add
// run-time filters; and, last, parallelize. An estimate changes a query's speed, never its answer.
//
// The join order is searched in full for a dear join of up to 9 tables, and greedily otherwise. Estimates use the cluster's
// extended statistics and foreign keys, and try a condition such as LIKE on the values that ANALYZE has kept.
//
// A prepared statement's new values get a plan of their own, as with PostgreSQL's custom plans, unless that would be the
// same plan: the query reads one table, which is tiny or has one of its B-trees searched, and has no partial index; and each
// parameter is only equated with a column, and is not one of that column's most common values.
package plan
