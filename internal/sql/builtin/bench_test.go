package builtin

import (
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// BenchmarkBatch times one batch. In an argument, # stands for the number of the row.
func BenchmarkBatch(b *testing.B) {
	for _, c := range []struct {
		signature   string
		arg, result types.Kind
		formats     []string
	}{
		{"sum(int4)", types.Int4, types.Int8, []string{"#"}},
		{"sum(int8)", types.Int8, types.Numeric, []string{"#"}},
		{"sum(numeric)", types.Numeric, types.Numeric, []string{"#7.25"}},
		{"sum(float8)", types.Float8, types.Float8, []string{"#.25"}},
		{"avg(float8)", types.Float8, types.Float8, []string{"#.25"}},
		{"max(int8)", types.Int8, types.Int8, []string{"#"}},
		{"int4pl(int4,int4)", types.Int4, types.Int4, []string{"#", "#"}},
		{"int8mod(int8,int8)", types.Int8, types.Int8, []string{"#00", "1#"}},
		{"float8lt(float8,float8)", types.Float8, types.Bool, []string{"#", "1#"}},
		{"numeric_mul(numeric,numeric)", types.Numeric, types.Numeric, []string{"#.25", "#"}},
		{"numeric_lt(numeric,numeric)", types.Numeric, types.Bool, []string{"#.25", "#"}},
		{"textlike(text,text)", types.Text, types.Bool, []string{"customer # of many", "%77%"}},
	} {
		b.Run(c.signature, func(b *testing.B) {
			must := func(err error) {
				if err != nil {
					b.Fatal(err)
				}
			}
			mem := memctx.NewPool().NewContext("benchmark", memctx.General)
			defer mem.Delete()
			site := &Site{Result: &types.Type{Kind: c.result}, Collation: collation.C, Style: &types.Style{}}
			out, err := batch.NewVector(mem, c.result)
			must(err)
			call := &Call{Rows: batch.First(batch.Capacity), Out: out, Mem: mem.NewChild("results", memctx.Bump)}
			for _, format := range c.formats {
				t := &types.Type{Kind: c.arg}
				v, err := batch.NewVector(mem, c.arg)
				must(err)
				for _, row := range call.Rows {
					d, err := t.Parse(strings.ReplaceAll(format, "#", strconv.Itoa(int(row))), types.NoModifier, site.Style)
					must(err)
					v.Set(row, d)
				}
				site.Args, call.Args = append(site.Args, t), append(call.Args, v)
			}
			var run Kernel
			if f, ok := LookupFunction(c.signature); ok {
				run, err = f.Prepare(site)
				must(err)
			} else {
				aggregate, _ := LookupAggregate(c.signature)
				a, err := aggregate.Prepare(site, mem)
				must(err)
				must(a.Grow(1))
				run = func(c *Call) error { return a.Add(c.Args, c.Rows, nil) }
			}
			for b.Loop() {
				must(run(call))
				call.Mem.Reset()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batch.Capacity), "ns/row")
		})
	}
}

func BenchmarkRegistry(b *testing.B) {
	for b.Loop() {
		newRegistry()
	}
}
