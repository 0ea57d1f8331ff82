package builtin

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// datetimeBench runs calls both here and on a server with the same settings.
type datetimeBench struct {
	t     *testing.T
	conn  *pgtest.Conn
	style types.Style
	mem   *memctx.Context
}

func newDatetimeBench(t *testing.T, server *pgtest.Server) *datetimeBench {
	t.Helper()
	b := &datetimeBench{t: t, conn: server.Connect(t, "postgres"), mem: memctx.NewPool().NewContext("test", memctx.General)}
	t.Cleanup(b.mem.Delete)
	b.query(`create function attempt(expression text) returns text language plpgsql as $$
		declare result text;
		begin
			execute 'select case when v is null then ''NULL'' else concat(v) end from (' || expression || ') t(v)' into result;
			return result;
		exception when others then return 'error ' || sqlstate;
		end $$; begin`)
	now, err := strconv.ParseInt(b.query("select (extract(epoch from now() - '2000-01-01 00:00+00') * 1e6)::int8")[0], 10, 64)
	b.must(err)
	b.style.Release = releaseOf(t, b.conn)
	b.style.Datetime.Now, b.style.Datetime.Release = now, b.style.Release
	b.style.ExtraFloatDigits = types.DefaultFloatDigits(b.style.Release)
	return b
}

func (b *datetimeBench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *datetimeBench) query(sql string) (column []string) {
	b.t.Helper()
	result, err := b.conn.Query(sql)
	b.must(err)
	for _, row := range result.Rows {
		column = append(column, *row[0])
	}
	return column
}

func (b *datetimeBench) attempt(queries []string) []string {
	return b.query("select attempt(unnest(array[$e$" + strings.Join(queries, "$e$,$e$") + "$e$]))")
}

func (b *datetimeBench) typeOf(sql string) *types.Type {
	oid, err := strconv.Atoi(b.query("select (" + sql + ")::oid")[0])
	b.must(err)
	return &types.Type{OID: types.OID(oid), Kind: types.BuiltinKind(types.OID(oid))}
}

func (b *datetimeBench) vector(of *types.Type) *batch.Vector {
	v, err := batch.NewVector(b.mem, of.Kind)
	b.must(err)
	return v
}

func (b *datetimeBench) outcome(of *types.Type, out *batch.Vector, err error) string {
	if err != nil {
		return "error " + string(sqlstate.From(err).Code)
	}
	if out.IsNull(0) {
		return "NULL"
	}
	printer, err := of.Printer(&b.style)
	b.must(err)
	text, err := printer(nil, out.Datum(0))
	b.must(err)
	return string(text)
}

// extremeInterval matches the samples that older servers cannot read, or let overflow.
var extremeInterval = regexp.MustCompile(`infinity|\d{6} |\d{10}`)

func (b *datetimeBench) checkFunction(random *rand.Rand, signature string, f Function) {
	name, list, _ := strings.Cut(strings.TrimSuffix(signature, ")"), "(")
	typeNames := strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
	site := Site{Style: &b.style, Result: b.typeOf(fmt.Sprintf(`select prorettype from pg_proc where oid = '"%s"(%s)'::regprocedure`, name, list))}
	call := Call{Rows: batch.First(1), Out: b.vector(site.Result), Mem: b.mem}
	for _, typeName := range typeNames {
		arg := b.typeOf("'" + typeName + "'::regtype")
		site.Args, call.Args = append(site.Args, arg), append(call.Args, b.vector(arg))
	}
	kernel, err := f.Prepare(&site)
	b.must(err)

	samples := 80
	switch {
	case slices.Contains(typeNames, "text"):
		samples = 400
	case len(typeNames) == 0:
		samples = 1
	}
	var queries, outcomes []string
	for range samples {
		literals := make([]string, len(typeNames))
		for i, typeName := range typeNames {
			text := datetimeSample(random, name, typeName, i)
			if typeName == "timestamptz" && !strings.HasSuffix(text, "infinity") {
				text += " +00"
			}
			if typeName == "interval" && !b.style.Datetime.Release.Has(version.InfiniteIntervals) && extremeInterval.MatchString(text) {
				text = "1.99 years"
			}
			datum, err := site.Args[i].Parse(text, types.NoModifier, &b.style)
			b.must(err)
			call.Args[i].Set(0, datum)
			literals[i] = "'" + text + "'::" + typeName
			call.Args[i].Reset()
			if name == "overlaps" && random.IntN(6) == 0 {
				call.Args[i].SetNull(0)
				literals[i] = "null::" + typeName
			}
		}
		call.Out.Reset()
		outcomes = append(outcomes, b.outcome(site.Result, call.Out, kernel(&call)))
		queries = append(queries, fmt.Sprintf(`select "%s"(%s)`, name, strings.Join(literals, ", ")))
	}
	for i, want := range b.attempt(queries) {
		mayRefuse := list == "text,text" || signature == "to_char(interval,text)" || strings.HasPrefix(signature, "timezone(interval") ||
			want == "NULL" && strings.Contains(queries[i], "'timezone")
		if got := outcomes[i]; differs(b.style.Release, got, want) && (!mayRefuse || got != "error 0A000") {
			b.t.Errorf("%s in %s: got %q, want %q", queries[i], b.style.Datetime.TimeZoneName(), got, want)
			return
		}
	}
}

func TestDatetimeFunctions(t *testing.T) {
	b := newDatetimeBench(t, pgtest.Start(t))
	r := registry{functions: map[string]Function{}, aggregates: map[string]Aggregate{}}
	r.addDatetime()
	random := rand.New(rand.NewPCG(1, 1))
	for _, zone := range []string{"America/New_York", "America/Sao_Paulo", "Asia/Kolkata"} {
		b.query("set timezone = '" + zone + "'")
		b.must(b.style.Datetime.SetTimeZone(zone))
		b.checkAll(random, func(string) bool { return false })
	}
	for range 200 {
		b.checkAggregate(random, "sum", r.aggregates["sum(interval)"])
		b.checkAggregate(random, "avg", r.aggregates["avg(interval)"])
	}
}

func (b *datetimeBench) checkAll(random *rand.Rand, isLeftOut func(signature string) bool) {
	r := registry{functions: map[string]Function{}, aggregates: map[string]Aggregate{}}
	r.addDatetime()
	for _, signature := range slices.Sorted(maps.Keys(r.functions)) {
		// The server's statements begin later than its transaction.
		if signature != "statement_timestamp()" && !isLeftOut(signature) {
			b.checkFunction(random, signature, builtins().functions[signature])
		}
	}
}

// checkAggregate gathers values in one accumulator's second group, and merges that into another's first.
func (b *datetimeBench) checkAggregate(random *rand.Rand, name string, aggregate Aggregate) {
	interval := b.typeOf("'interval'::regtype")
	input, out := b.vector(interval), b.vector(interval)
	rows, literals := batch.First(1+random.IntN(4)), ""
	for _, row := range rows {
		if random.IntN(4) == 0 {
			input.SetNull(row)
			continue
		}
		text := datetimeSample(random, name, "interval", 0)
		datum, err := interval.Parse(text, types.NoModifier, &b.style)
		b.must(err)
		input.Set(row, datum)
		literals += ",'" + text + "'"
	}
	var accumulators [2]Accumulator
	for i := range accumulators {
		var err error
		accumulators[i], err = aggregate.Prepare(&Site{}, b.mem)
		b.must(err)
		b.must(accumulators[i].Grow(2))
	}
	err := accumulators[0].Add([]*batch.Vector{input}, rows, []int32{1, 1, 1, 1})
	if err == nil {
		b.must(accumulators[1].Merge(accumulators[0], []int32{1}, []int32{0}))
		err = accumulators[1].Results(0, 1, out, b.mem)
	}
	query := fmt.Sprintf("select %s(v) from unnest(array[null%s]::interval[]) v", name, literals)
	if got, want := b.outcome(interval, out, err), b.attempt([]string{query})[0]; got != want {
		b.t.Errorf("%s: got %q, want %q", query, got, want)
	}
}
