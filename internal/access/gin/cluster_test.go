package gin_test

import (
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/pgsift/pgsift/internal/access/gin"
	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// column returns the first column of a query's result, which has no NULLs.
func column(t testing.TB, conn *pgtest.Conn, sql string) (values []string) {
	t.Helper()
	result, err := conn.Query(sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	for _, row := range result.Rows {
		values = append(values, *row[0])
	}
	return values
}

type tidSet map[tid.TID]bool

// rowsWhere returns the rows that the server's sequential scan finds.
func rowsWhere(t testing.TB, conn *pgtest.Conn, table, condition string) tidSet {
	t.Helper()
	rows := tidSet{}
	for _, text := range column(t, conn, `set enable_bitmapscan = off;
		select (ctid::text::point)[0]::int8 * 65536 + (ctid::text::point)[1]::int8 from `+table+" where "+condition) {
		number, err := strconv.ParseUint(text, 10, 64)
		check(t, err)
		rows[tid.TID(number)] = true
	}
	return rows
}

func openCluster(t testing.TB, dir string) *catalog.Cluster {
	t.Helper()
	src, err := datadir.Open(dir, datadir.Options{})
	check(t, err)
	t.Cleanup(func() { check(t, src.Close()) })
	cluster, err := catalog.Open(src, memctx.NewPool())
	check(t, err)
	return cluster
}

// onlyIndex returns a table, and its one index.
func onlyIndex(t testing.TB, cluster *catalog.Cluster, database, table string) (*catalog.Relation, *gin.Index) {
	t.Helper()
	db, err := cluster.Database(database)
	check(t, err)
	relation, err := db.FindRelation("public", table, nil)
	check(t, err)
	indexes, err := relation.Indexes()
	check(t, err)
	index, err := indexes[0].GIN()
	check(t, err)
	return relation, index
}

func drain(scan *gin.Scan, index *gin.Index, probe *gin.Probe, share keyset.Share, visit func([]tid.TID)) error {
	err := scan.Start(index, probe, share)
	for err == nil && !scan.Done() {
		var tids []tid.TID
		tids, err = scan.Next()
		visit(tids)
	}
	return err
}

// run evaluates a query as the engine does: each probe over all the shares, then AND and OR.
func run(t testing.TB, index *gin.Index, q gin.Query, parts int) tidSet {
	t.Helper()
	found := tidSet{}
	var scan gin.Scan
	for part := 0; part < parts && q.Probe != nil; part++ {
		check(t, drain(&scan, index, q.Probe, keyset.Share{Part: part, Parts: parts}, func(tids []tid.TID) {
			for _, id := range tids {
				found[id] = true
			}
		}))
	}
	for i, child := range q.Children {
		if rows := run(t, index, child, parts); q.All && i > 0 {
			maps.DeleteFunc(found, func(id tid.TID, _ bool) bool { return !rows[id] })
		} else {
			maps.Copy(found, rows)
		}
	}
	return found
}

func countShared(a, b tidSet) (count int) {
	for id := range a {
		if b[id] {
			count++
		}
	}
	return count
}

func sorted(set tidSet) []tid.TID { return slices.Sorted(maps.Keys(set)) }
