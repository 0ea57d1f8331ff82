package builtin

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// oracle is a connection to one database, with as much of its catalog as a Site needs.
type oracle struct {
	t         *testing.T
	conn      *pgtest.Conn
	types     map[string]*types.Type
	procs     map[string]oracleProc
	collation *collation.Collation
	style     types.Style
	mem       *memctx.Context
}

// oracleProc is a row of pg_proc.
type oracleProc struct {
	signature, name, result     string
	args                        []string
	strict, variadic, aggregate bool
	// outputs has the types of the OUT parameters.
	outputs []string
}

// oracleCall is a function at one choice of actual types.
type oracleCall struct {
	oracleProc
	site *Site
}

// Outcomes are written as "=value", "!SQLSTATE" or nullOutcome.
const (
	nullOutcome    = "NULL"
	refusedOutcome = "!" + string(sqlstate.FeatureNotSupported)
)

func newOracle(t *testing.T, conn *pgtest.Conn) *oracle {
	t.Helper()
	o := &oracle{t: t, conn: conn, types: map[string]*types.Type{}, procs: map[string]oracleProc{}}
	o.mem = memctx.NewPool().NewContext("oracle", memctx.General)
	t.Cleanup(o.mem.Delete)
	o.query("create type mood as enum ('sad', 'ok', 'happy')")
	o.query(`create function pg_temp.shown(v anyelement) returns text language plpgsql as
		$$ begin return case when num_nulls(v) = 1 then 'NULL' else concat('=', v) end; end $$`)
	o.loadTypes()
	for _, row := range o.query(`select proname, proisstrict, provariadic <> 0, oid in (select aggfnoid from pg_aggregate),
			array_to_string(array(select (select typname from pg_type where oid = t) from unnest(proargtypes) t), ','),
			(select typname from pg_type where oid = prorettype),
			array_to_string(array(select (select typname from pg_type where oid = t) from unnest(proallargtypes, proargmodes) a(t, m) where m = 'o'), ' ') from pg_proc`) {
		signature := version.NewestSignature(row[0] + "(" + row[4] + ")")
		o.procs[signature] = oracleProc{
			signature: signature, name: row[0], result: row[5], args: strings.Fields(strings.ReplaceAll(row[4], ",", " ")),
			strict: row[1] == "t", variadic: row[2] == "t", aggregate: row[3] == "t", outputs: strings.Fields(row[6]),
		}
	}
	// Older servers lack some of these columns.
	row := o.query(`select coalesce(d->>'datlocprovider', 'c'), d->>'datcollate', d->>'datctype', coalesce(d->>'datlocale', ''),
		coalesce(d->>'datcollversion', ''), d->>'encoding' from pg_database p, to_json(p) d where datname = current_database()`)[0]
	number, err := strconv.Atoi(row[5])
	o.must(err)
	codec, _ := encoding.ByNumber(number)
	o.style = types.Style{Encoding: codec, Client: codec, Release: releaseOf(t, conn)}
	o.style.ExtraFloatDigits = types.DefaultFloatDigits(o.style.Release)
	o.style.Monetary = o.query("show lc_monetary")[0][0]
	o.style.Datetime.Release = o.style.Release
	o.collation = collation.New(collation.Spec{
		Name: "default", Provider: row[0][0], Collate: row[1], Ctype: row[2], Locale: row[3], Version: row[4],
		Deterministic: true, Encoding: codec,
	})
	return o
}

func releaseOf(t *testing.T, conn *pgtest.Conn) *version.Release {
	result, err := conn.Query("select current_setting('server_version_num')::int / 10000")
	if err != nil {
		t.Fatal(err)
	}
	release, err := version.ByMajor(*result.Rows[0][0])
	if err != nil {
		t.Fatal(err)
	}
	return release
}

func (o *oracle) must(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

func (o *oracle) query(sql string) (rows [][]string) {
	o.t.Helper()
	result, err := o.conn.Query(sql)
	if err != nil {
		o.t.Fatalf("%v in %.600s", err, sql)
	}
	for _, values := range result.Rows {
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = *value
		}
		rows = append(rows, row)
	}
	return rows
}

func (o *oracle) loadTypes() {
	number := func(text string) int {
		n, err := strconv.Atoi(text)
		o.must(err)
		return n
	}
	for _, row := range o.query(`select typname, oid, typlen, 2 ^ (strpos('csid', typalign::text) - 1), typcollation, typarray,
			coalesce((select typname from pg_type where oid = t.typelem and t.typlen < 0), '') from pg_type t order by typlen < 0 and typelem <> 0, oid`) {
		t := &types.Type{
			Name: row[0], OID: types.OID(number(row[1])), Length: number(row[2]), Align: number(row[3]),
			Collation: types.OID(number(row[4])), ArrayOID: types.OID(number(row[5])), Element: o.types[row[6]],
		}
		t.Kind = types.BuiltinKind(t.OID)
		if t.Element != nil {
			t.Kind = types.Array
		}
		o.types[t.Name] = t
	}
	var labels []types.Label
	for _, row := range o.query("select oid, enumlabel from pg_enum order by enumsortorder") {
		labels = append(labels, types.Label{OID: types.OID(number(row[0])), Text: row[1]})
	}
	o.types["mood"].Kind, o.types["mood"].Labels = types.Enum, types.NewLabels(labels)
}

// calls returns the function once, or once for each instance of its polymorphic types.
func (o *oracle) calls(proc oracleProc) (calls []oracleCall) {
	instances := []string{""}
	for _, arg := range proc.args {
		switch {
		case strings.HasSuffix(arg, "range"):
			// Ranges have tests of their own.
			return nil
		case arg == "anyenum":
			instances = []string{"mood"}
		case arg == "any" || arg == "anynonarray":
			instances = oracleInstances.scalars
		case strings.HasPrefix(arg, "any"):
			instances = oracleInstances.elements
		}
	}
	for _, instance := range instances {
		actual := func(declared string) *types.Type {
			switch {
			case declared == "anyarray" || declared == "anycompatiblearray":
				return o.types["_"+instance]
			case strings.HasPrefix(declared, "any"):
				return o.types[instance]
			}
			return o.types[declared]
		}
		site := &Site{Result: actual(proc.result), Style: &o.style}
		for _, arg := range proc.args {
			site.Args = append(site.Args, actual(arg))
		}
		site.Outputs = []*types.Type{site.Result}
		if len(proc.outputs) > 1 {
			site.Outputs = nil
			for _, name := range proc.outputs {
				site.Outputs = append(site.Outputs, actual(name))
			}
		}
		if proc.variadic && proc.args[len(proc.args)-1] == "any" {
			site.Args = append(site.Args, o.types["text"])
		}
		switch {
		case slices.Contains(site.Args, o.types["name"]):
			site.Collation = collation.C
		case slices.ContainsFunc(site.Args, func(t *types.Type) bool { return t != nil && (t.Collation != 0 || t.Kind == types.JSONB) }):
			site.Collation = o.collation
		}
		calls = append(calls, oracleCall{proc, site})
	}
	return calls
}

// sql returns the call's text, given that of each argument's value.
func (c oracleCall) sql(argument func(position int) string) string {
	args := make([]string, len(c.site.Args))
	for i, t := range c.site.Args {
		args[i] = fmt.Sprintf("%s::%q", argument(i), t.Name)
	}
	if last := len(c.args) - 1; c.variadic && c.args[last] != "any" {
		args[last] = "variadic " + args[last]
	}
	if c.aggregate && len(args) == 0 {
		args = []string{"*"}
	}
	return fmt.Sprintf("%q(%s)", c.name, strings.Join(args, ", "))
}

func oracleLiteral(value *string) string {
	if value == nil {
		return "NULL"
	}
	return "'" + strings.ReplaceAll(*value, "'", "''") + "'"
}

// oracleTable returns rows as a FROM item with the columns a0, a1... and n, which counts from 1.
func oracleTable(rows [][]*string) string {
	columns, names := []string{fmt.Sprintf("generate_series(1, %d)", len(rows))}, "n"
	for position := range rows[0] {
		literals := make([]string, len(rows))
		for i, row := range rows {
			literals[i] = oracleLiteral(row[position])
		}
		columns = append(columns, "unnest(array["+strings.Join(literals, ",")+"]::text[])")
		names += ", a" + strconv.Itoa(position)
	}
	return "rows from (" + strings.Join(columns, ", ") + ") t(" + names + ")"
}

// outcomes evaluates an expression for each row r of a query, catching errors on the server.
func (o *oracle) outcomes(result *types.Type, expression, query string) (outcomes []string) {
	for _, row := range o.query(fmt.Sprintf(`create or replace function pg_temp.outcomes() returns setof text language plpgsql as $body$
		declare r record;
		begin
			for r in %s loop
				begin
					return next pg_temp.shown((%s)::%q);
				exception when others then return next '!' || sqlstate;
				end;
			end loop;
		end $body$; select pg_temp.outcomes()`, query, expression, result.Name)) {
		outcomes = append(outcomes, row[0])
	}
	return outcomes
}

func (o *oracle) vector(t *types.Type) *batch.Vector {
	v, err := batch.NewVector(o.mem, t.Kind)
	o.must(err)
	return v
}

// vectors parses rows into one vector for each argument.
func (o *oracle) vectors(site *Site, rows [][]*string) (args []*batch.Vector) {
	for position, t := range site.Args {
		v := o.vector(t)
		for i, row := range rows {
			if row[position] == nil {
				v.SetNull(uint16(i))
				continue
			}
			d, err := t.Parse(*row[position], types.NoModifier, &o.style)
			o.must(err)
			v.Set(uint16(i), d)
		}
		args = append(args, v)
	}
	return args
}

func (o *oracle) outcome(t *types.Type, out *batch.Vector, row uint16, err error) string {
	switch {
	case err != nil:
		return "!" + string(sqlstate.From(err).Code)
	case out.IsNull(row):
		return nullOutcome
	}
	printer, err := t.Printer(&o.style)
	o.must(err)
	text, err := printer([]byte("="), out.Datum(row))
	o.must(err)
	return string(text)
}
