package sysfunc_test

import (
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

func TestAgainstServer(t *testing.T) {
	schema := differential.ReadFile(t, "../deparse/testdata/schema.sql")
	pgtest.EachMajor(t, func(t *testing.T, major int) {
		pair := differential.Build(t, schema, pgtest.Major(major)).Connect(t, "postgres")
		pair.CheckFile(t, "testdata/definitions.queries")
		pair.CheckFile(t, "testdata/functions.queries")
		pair.CheckFile(t, "testdata/views.queries")
		pair.Check(t, `SET search_path = "Odd Schema", hidden, nothing, public, pg_catalog; SET DateStyle = German; SET TimeZone = 'Asia/Tokyo'`)
		pair.CheckFile(t, "testdata/definitions.queries")
	})
}
