package builtin

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// TestAgainstServer calls every signature on edge values, here and in PostgreSQL.
func TestAgainstServer(t *testing.T) {
	server := pgtest.Start(t, pgtest.Locale("en_US.UTF-8"))
	if path := pgtest.LocalePath(t); path != "" {
		t.Setenv("LOCPATH", path)
	}
	for _, database := range []struct{ name, options string }{
		{"c", "locale 'C'"},
		{"en_us", ""},
		{"ascii", "locale 'C' encoding 'SQL_ASCII'"},
		{"builtin", "locale_provider builtin builtin_locale 'PG_UNICODE_FAST'"},
	} {
		t.Run(database.name, func(t *testing.T) {
			t.Parallel()
			_, err := server.Connect(t, "postgres").Query(fmt.Sprintf("create database %q template template0 %s", database.name, database.options))
			if err != nil {
				t.Fatal(err)
			}
			newOracle(t, server.Connect(t, database.name)).checkAll(database.name, func(string) bool { return false })
		})
	}
}

func (o *oracle) checkAll(database string, isLeftOut func(signature string) bool) {
	// Dates and times have samples, and a test, of their own.
	datetimes := registry{functions: map[string]Function{}, aggregates: map[string]Aggregate{}, sets: map[string]SetFunction{}}
	datetimes.addDatetime()
	datetimes.addOtherTypes()
	for _, signature := range Signatures() {
		proc, exists := o.procs[signature]
		f, isFunction := LookupFunction(signature)
		aggregate, isAggregate := LookupAggregate(signature)
		if isLeftOut(signature) || strings.Contains(signature, ":") || datetimes.functions[signature].Prepare != nil || datetimes.sets[signature].Prepare != nil ||
			strings.HasPrefix(signature, "range_agg(") || !exists && oracleRetired.MatchString(signature) {
			continue
		}
		if !exists || proc.aggregate != isAggregate {
			o.t.Errorf("the server has no such function or aggregate: %s", signature)
			continue
		}
		if oracleExemptions.MatchString(signature) {
			continue
		}
		mayRefuse := oracleRefusals.MatchString(signature)
		for _, call := range o.calls(proc) {
			switch {
			case !o.hasSamples(call):
			case database != "c" && (call.site.Collation != o.collation && call.site.Result.Collation == 0 || oracleLocaleFree.MatchString(signature)):
			case isFunction:
				o.checkFunction(call, f, o.combinations(call), mayRefuse)
			case isAggregate:
				o.checkAggregate(call, aggregate)
			default:
				o.checkSet(call, o.combinations(call), mayRefuse)
			}
			o.mem.Reset()
		}
	}
}

// hasSamples is false for the types that have tests of their own.
func (o *oracle) hasSamples(call oracleCall) bool {
	return call.site.Result != nil && !slices.ContainsFunc(call.site.Args, func(t *types.Type) bool { return t == nil || oracleSamples[t.Name] == nil })
}

func (o *oracle) samples(call oracleCall, position int) (values []*string) {
	texts := oracleSamples[call.site.Args[position].Name]
	for _, override := range oracleArguments {
		if override.position == position && override.signatures.MatchString(call.signature) {
			texts = override.samples
		}
	}
	if len(texts) == 0 {
		o.t.Fatalf("%s: no samples of type %s", call.signature, call.site.Args[position].Name)
	}
	for i := range texts {
		values = append(values, &texts[i])
	}
	if !call.strict {
		values = append(values, nil)
	}
	return values
}

// combinations returns the product of the arguments' samples, or a batch of them at random.
func (o *oracle) combinations(call oracleCall) [][]*string {
	random := rand.New(rand.NewPCG(uint64(len(call.signature)), 1))
	rows := [][]*string{nil}
	for position := range call.site.Args {
		var longer [][]*string
		for _, value := range o.samples(call, position) {
			for _, row := range rows {
				longer = append(longer, append(slices.Clip(row), value))
			}
		}
		random.Shuffle(len(longer), func(i, j int) { longer[i], longer[j] = longer[j], longer[i] })
		rows = longer[:min(len(longer), batch.Capacity)]
	}
	return rows
}

// checkFunction computes each row alone, and then as one batch those that succeeded.
func (o *oracle) checkFunction(call oracleCall, f Function, rows [][]*string, mayRefuse bool) {
	wanted := o.outcomes(call.site.Result, call.sql(func(i int) string { return "r.a" + strconv.Itoa(i) }), "select * from "+oracleTable(rows))
	kernel, err := f.Prepare(call.site)
	if err != nil {
		o.t.Errorf("%s: %v", call.signature, err)
		return
	}
	c := &Call{Args: o.vectors(call.site, rows), Out: o.vector(call.site.Result), Mem: o.mem}
	agrees := func(row uint16, got string) bool {
		if differs(o.style.Release, got, wanted[row]) {
			o.t.Errorf("%s: got %.100q, want %.100q", call.sql(func(i int) string { return oracleLiteral(rows[row][i]) }), got, wanted[row])
		}
		return !differs(o.style.Release, got, wanted[row])
	}
	var succeeded batch.Rows
	for _, row := range batch.First(len(rows)) {
		c.Rows = batch.Rows{row}
		c.Out.Reset()
		err := kernel(c)
		got := o.outcome(call.site.Result, c.Out, row, err)
		if (!mayRefuse || got != refusedOutcome) && !agrees(row, got) {
			return
		}
		if err == nil {
			succeeded = append(succeeded, row)
		}
		if f.WordComparison != 0 {
			order := cmp.Compare(c.Args[0].Words[row], c.Args[1].Words[row])
			agrees(row, "="+strconv.FormatBool(f.WordComparison.include(order))[:1])
		}
	}
	// A document cannot be a key.
	if len(succeeded) == 0 && (!strings.HasSuffix(call.name, "_build_object") || call.site.Args[0].Kind != types.JSONB) {
		o.t.Errorf("%s has no result for any sample", call.signature)
	}
	c.Rows, c.Out = succeeded, o.vector(call.site.Result)
	err = kernel(c)
	for _, row := range succeeded {
		if !agrees(row, o.outcome(call.site.Result, c.Out, row, err)) {
			return
		}
	}
}

// checkAggregate draws groups of a few rows, and computes each alone, all together, and in merged halves.
func (o *oracle) checkAggregate(call oracleCall, aggregate Aggregate) {
	const groupCount, rowCount = 120, 360
	random := rand.New(rand.NewPCG(2, 2))
	call.strict = false
	rows, groups := make([][]*string, rowCount), make([]int32, rowCount)
	members := make([]batch.Rows, groupCount)
	for position := range call.site.Args {
		values := o.samples(call, position)
		for i := range rows {
			rows[i] = append(rows[i], values[random.IntN(len(values))])
		}
	}
	labelled := make([][]*string, rowCount)
	for i := range rows {
		// The server's sort keeps equal values in order only among fewer than 7.
		for groups[i] = random.Int32N(groupCount); call.withinGroup() && len(members[groups[i]]) == 6; {
			groups[i] = random.Int32N(groupCount)
		}
		if earlier := members[groups[i]]; call.withinGroup() && len(earlier) > 0 && len(rows[i]) > 1 {
			rows[i][0] = rows[earlier[0]][0]
		}
		members[groups[i]] = append(members[groups[i]], uint16(i))
		labelled[i] = append(slices.Clip(rows[i]), new(strconv.Itoa(int(groups[i]))))
	}
	o.query("drop table if exists input; create temporary table input as select * from " + oracleTable(labelled))
	expression, grouping := call.sql(func(i int) string { return "a" + strconv.Itoa(i) }), ""
	if call.withinGroup() {
		expression, grouping = call.orderedSetSQL()
	}
	wanted := o.outcomes(call.site.Result,
		fmt.Sprintf("(select %s from input where a%d = r.g::text %s)", expression, len(call.site.Args), grouping),
		fmt.Sprintf("select generate_series(0, %d) g", groupCount-1))

	args := o.vectors(call.site, rows)
	accumulate := func(n int, rows batch.Rows, groups []int32) (Accumulator, error) {
		if call.withinGroup() {
			rows = o.sortedByLast(call.site, args, rows)
		}
		a, err := aggregate.Prepare(call.site, o.mem)
		o.must(err)
		o.must(a.Grow(1))
		o.must(a.Grow(n))
		return a, cmp.Or(a.Add(args, rows[:len(rows)/2], groups), a.Add(args, rows[len(rows)/2:], groups))
	}
	out := o.vector(call.site.Result)
	check := func(how string, group int, a Accumulator, first int, err error) {
		out.Reset()
		if got := o.outcome(call.site.Result, out, 0, cmp.Or(err, a.Results(first, 1, out, o.mem))); differs(o.style.Release, got, wanted[group]) {
			o.t.Fatalf("%s %s of %s: got %.100q, want %.100q", call.signature, how, describeRows(rows, members[group]), got, wanted[group])
		}
	}
	for group := range groupCount {
		a, err := accumulate(1, members[group], nil)
		check("alone", group, a, 0, err)
	}

	fails := func(group int32) bool { return wanted[group][0] == '!' }
	sound := slices.DeleteFunc(slices.Clone(batch.First(rowCount)), func(row uint16) bool { return fails(groups[row]) })
	together, err := accumulate(groupCount, sound, groups)
	o.must(err)
	merged := together
	if aggregate.Mergeable(call.site) {
		merged, err = accumulate(groupCount, sound[len(sound)/2:], groups)
		o.must(err)
		earlier, err := accumulate(groupCount, sound[:len(sound)/2], groups)
		o.must(err)
		for group := range int32(groupCount) {
			o.must(merged.Merge(earlier, []int32{group}, []int32{group}))
		}
	}
	for group := range groupCount {
		if !fails(int32(group)) {
			check("grouped", group, together, group, nil)
			check("merged", group, merged, group, nil)
		}
	}
}

func describeRows(rows [][]*string, chosen batch.Rows) (literals []string) {
	for _, row := range chosen {
		for _, value := range rows[row] {
			literals = append(literals, oracleLiteral(value))
		}
	}
	return literals
}
