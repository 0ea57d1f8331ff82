// Package bench measures the pgsift program against psql and a tuned PostgreSQL
// on the same files. Run it with "make bench", or "make bench BENCH=Workloads/btree".
//
// The first run builds setup.sql's cluster (2.5 GB) in .cache/bench. To keep it
// elsewhere, or to use a stopped cluster that has those tables in the database
// postgres, set PGSIFT_BENCH_DATA to its data directory.
package bench
