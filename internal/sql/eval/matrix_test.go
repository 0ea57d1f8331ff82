package eval_test

import (
	"fmt"
	"strings"
)

var (
	matrixColumns = strings.Fields(`b i2 i4 i8 f4 f8 n amount t v c nm ch by u o x td d tm ts tz iv j jb m dp dc dn da dm ai at av an am ad '1' NULL`)
	matrixTypes   = strings.Fields(`bool int2 int4 int8 float4 float8 numeric numeric(12,1) text varchar(2) char(3) name "char" bytea uuid oid xid tid
		date time(0) timestamp(0) timestamptz interval(0) json jsonb mood code price numbers int8[] text[] varchar(1)[] numeric(5,1)[] mood[] regclass`)
	matrixUnary = []string{
		"-%s", "abs(%s)", "round(%s)", "round(%s, 1)", "length(%s)", "upper(%s)", "concat(%s)", "to_jsonb(%s)", "ARRAY[%s]", "NOT %s", "(%s)[1]",
		"count(%s)", "count(DISTINCT %s)", "min(%s)", "max(%s)", "sum(%s)", "avg(%s)", "stddev(%s)", "array_agg(%s)", "string_agg(%s, ',')",
	}
	matrixBinary = []string{
		"%s = %s", "%s < %s", "%s + %s", "%s - %s", "%s * %s", "%s / %s", "%s || %s", "%s @> %s",
		"coalesce(%s, %s)", "nullif(%s, %s)", "greatest(%s, %s)", "%s = ANY (%s)", "%s IN (%s, NULL, NULL)",
	}
	// matrixFilters leave out the values that overflow, so that one of them can show results.
	matrixFilters = []string{"", " WHERE id IN (1, 2, 3)"}
)

// matrixQueries puts every type through every cast, and every pair of types through overload resolution.
func matrixQueries() (queries []string) {
	for i, column := range matrixColumns {
		queries = append(queries,
			fmt.Sprintf("SELECT id FROM edge ORDER BY %s DESC, id", column),
			fmt.Sprintf("SELECT min(id), count(*) FROM edge GROUP BY %s", column))
		for _, filter := range matrixFilters {
			for _, name := range matrixTypes {
				queries = append(queries, fmt.Sprintf("SELECT %s::%s FROM edge%s", column, name, filter))
			}
			for _, form := range matrixUnary {
				queries = append(queries, "SELECT "+fmt.Sprintf(form, column)+" FROM edge"+filter)
			}
		}
		for j, other := range matrixColumns {
			for k, form := range matrixBinary {
				queries = append(queries, "SELECT "+fmt.Sprintf(form, column, other)+" FROM edge"+matrixFilters[(i+j+k)%2])
			}
		}
	}
	return queries
}
