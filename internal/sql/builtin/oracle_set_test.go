package builtin

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// oracleSetRows is how many rows of each call are compared.
const oracleSetRows = 7

func (o *oracle) checkSet(call oracleCall, rows [][]*string, mayRefuse bool) {
	columns := []string{"e"}
	if len(call.site.Outputs) > 1 {
		columns = []string{"(e).key", "(e).value"}
	}
	for i, column := range columns {
		columns[i] = fmt.Sprintf("pg_temp.shown(%s)", column)
	}
	wanted := o.outcomes(o.types["text"], fmt.Sprintf("array_to_string(array(select concat(%s) from (select %s e limit %d) s), '')",
		strings.Join(columns, ", "), call.sql(func(i int) string { return "r.a" + strconv.Itoa(i) }), oracleSetRows), "select * from "+oracleTable(rows))
	f, _ := LookupSet(call.signature)
	generator, err := f.Prepare(call.site)
	o.must(err)
	args, out := o.vectors(call.site, rows), make([]*batch.Vector, len(call.site.Outputs))
	for i, t := range call.site.Outputs {
		out[i] = o.vector(t)
	}
	for _, row := range batch.First(len(rows)) {
		values := make([]types.Element, len(args))
		for i, v := range args {
			values[i] = v.Element(row)
		}
		if got := o.generate(generator, values, call.site.Outputs, out); differs(o.style.Release, got, wanted[row]) && (!mayRefuse || got != refusedOutcome) {
			o.t.Errorf("%s: got %.200q, want %.200q", call.sql(func(i int) string { return oracleLiteral(rows[row][i]) }), got, wanted[row])
			return
		}
	}
}

// generate asks for a call's rows a few at a time.
func (o *oracle) generate(generator Generator, args []types.Element, outputs []*types.Type, out []*batch.Vector) string {
	for _, v := range out {
		v.Reset()
	}
	made, err := 0, generator.Start(args)
	for n := 1; n > 0 && made < oracleSetRows && err == nil; made += n {
		n, err = generator.Next(out, made, min(3, oracleSetRows-made), o.mem)
	}
	if err != nil {
		return o.outcome(nil, nil, 0, err)
	}
	text := "="
	for _, row := range batch.First(made) {
		for i, v := range out {
			text += o.outcome(outputs[i], v, row, nil)
		}
	}
	return text
}
