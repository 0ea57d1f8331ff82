package conn_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/demo"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/sql/sysfunc"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// meter runs statements under a cap, and holds what each takes from Go's heap to what it charged.
type meter struct {
	engine *conn.Engine
	conn   *conn.Conn
	// slack is what any statement may allocate uncharged.
	slack int64
}

// discarded is a sink that prints nothing.
type discarded struct{}

func (discarded) Begin([]conn.Column, *types.Style) error { return nil }
func (discarded) Rows(*batch.Batch) error                 { return nil }
func (discarded) End(string) error                        { return nil }
func (discarded) Warn(*sqlstate.Error)                    {}

// usage is what the process has allocated so far, and what the pool has been charged.
type usage struct{ large, small, charged int64 }

func (m *meter) usage() (u usage) {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	for _, class := range stats.BySize {
		u.small += int64(class.Size) * int64(class.Mallocs)
	}
	u.large, u.charged = int64(stats.TotalAlloc)-u.small, m.engine.Pool().Stats().Charged()
	return u
}

// run returns how much more a statement allocated than it may, and its error.
func (m *meter) run(sql string, sink conn.Sink) (excess int64, _ error) {
	// Most small objects are garbage at once, such as the digits of one element after another.
	const smallShare = 32
	before := m.usage()
	err := m.conn.Exec(context.Background(), sql, sink)
	after := m.usage()
	return max(after.large-before.large, (after.small-before.small)/smallShare) - (after.charged - before.charged) - m.slack, err
}

// check reports whether the statement could be run at all.
func (m *meter) check(t *testing.T, sql string, newSink func() conn.Sink) (ran bool) {
	t.Helper()
	excess, err := m.run(sql, newSink())
	if excess > 0 {
		// The first statement to need a catalog or a table reads it.
		excess, err = m.run(sql, newSink())
	}
	if excess > 0 {
		t.Errorf("%s\n  allocated %d kB without a charge (error: %.80v)", sql, excess>>10, err)
	}
	if used := m.engine.Pool().Stats().Used(); used != 0 || sqlstate.Is(err, sqlstate.InternalError) {
		t.Fatalf("%s\n  left %d bytes in use (error: %.200v)", sql, used, err)
	}
	return err == nil || sqlstate.From(err).Position == 0
}

func noSink() conn.Sink { return discarded{} }

// TestEveryFunctionIsCharged calls all that the registries have, and every cast through text and every printer, on large values.
func TestEveryFunctionIsCharged(t *testing.T) {
	server := pgtest.Start(t)
	server.Script(t, "postgres", samplesScript())
	engine := differential.OpenEngine(t, server.Stop(t))
	engine.LimitMemory(512 << 20)
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	c, err := engine.Connect("postgres")
	if err != nil {
		t.Fatal(err)
	}
	// The slack is less than a large sample, so that even one copy of that shows.
	m := &meter{engine, c, 450 << 10}
	t.Run("functions", m.checkFunctions)
	t.Run("syntax", m.checkSyntax)
	t.Run("operators", m.checkOperators)
	t.Run("planning", m.checkPlanning)
	t.Run("printers", m.checkPrinters)
}

// routine is a row of pg_proc.
type routine struct {
	signature, name string
	args            []string
	// unbounded has the types of the arguments whose values can be of any size.
	unbounded                       []string
	isAggregate, givesRecord, isSet bool
}

func (m *meter) routines(t *testing.T) (all []routine) {
	result, err := differential.Query(context.Background(), m.conn, `
		SELECT proname, array_to_string(array(SELECT (SELECT typname FROM pg_type WHERE oid = t) FROM unnest(proargtypes) t), ','),
			array_to_string(array(SELECT typname FROM pg_type WHERE oid = ANY (proargtypes) AND typlen < 0), ','),
			prokind = 'a', prorettype = 'record'::regtype AND proallargtypes IS NULL, proretset
		FROM pg_proc WHERE pg_function_is_visible(oid) ORDER BY 1, 2`)
	if err != nil {
		t.Fatal(err)
	}
	implemented := map[string]bool{}
	for _, signature := range slices.Concat(builtin.Signatures(), sysfunc.Signatures()) {
		implemented[signature[strings.Index(signature, ":")+1:]] = true
	}
	list := func(text *string) []string { return strings.FieldsFunc(*text, func(r rune) bool { return r == ',' }) }
	for _, row := range result.Rows {
		r := routine{*row[0] + "(" + *row[1] + ")", *row[0], list(row[1]), list(row[2]), *row[3] == "t", *row[4] == "t", *row[5] == "t"}
		if implemented[r.signature] {
			all = append(all, r)
		}
	}
	return all
}

// neverLarge matches the types of varying length that have a small limit of their own, or that only a catalog has.
var neverLarge = regexp.MustCompile(`^(numeric|inet|cidr|(int[48]|num|date|ts|tstz)range|pg_node_tree|pg_attribute|pg_type)$`)

func (m *meter) checkFunctions(t *testing.T) {
	calls := 0
	for _, r := range m.routines(t) {
		for _, name := range r.unbounded {
			if samples[name].large == nil && !neverLarge.MatchString(name) && !strings.HasPrefix(name, "any") && name != "record" {
				t.Errorf("%s: there is no large sample of type %s", r.signature, name)
			}
		}
		statements, ran := r.statements(), false
		for _, sql := range statements {
			ran = m.check(t, sql, noSink) || ran
		}
		calls += len(statements)
		if len(statements) > 0 && !ran {
			t.Errorf("%s could not be called as %s", r.signature, statements[0])
		}
	}
	if calls < 1000 {
		t.Errorf("there were only %d calls", calls)
	}
}

// statements gives each argument each of its large values in turn. The rest are harmless, but for one at a time.
func (r *routine) statements() (all []string) {
	for _, args := range r.instantiate() {
		small := make([][]string, len(args))
		for i, name := range args {
			small[i] = r.smallValues(i, name)
		}
		if slices.ContainsFunc(args, func(name string) bool { return samples[name].large != nil }) || r.name == "array_fill" {
			all = append(all, r.vary(small)...)
		}
		for i, name := range args {
			for n := range samples[name].large {
				choices := slices.Clone(small)
				choices[i] = []string{largeValue(name, n)}
				if name == "text" && slowOnText.MatchString(r.name) {
					choices[i][0] = "left(" + choices[i][0] + ", 20000)"
				}
				if n == 0 {
					all = append(all, r.vary(choices)...)
				} else {
					all = append(all, r.vary(choices)[:1]...)
				}
			}
		}
	}
	return all
}

// instantiate returns the actual types of the arguments, once for each instance that fits.
func (r *routine) instantiate() (all [][]string) {
	for _, instance := range instances {
		args := slices.Clone(r.args)
		for i, name := range args {
			if strings.HasPrefix(name, "any") || name == "record" {
				args[i] = instance[strings.NewReplacer("compatiblearray", "array", "compatible", "element").Replace(name)]
			}
		}
		if !slices.Contains(args, "") && !slices.ContainsFunc(all, func(other []string) bool { return slices.Equal(other, args) }) {
			all = append(all, args)
		}
	}
	return all
}

func (r *routine) smallValues(position int, typeName string) (values []string) {
	for _, k := range keywords {
		if (k.position == position || k.position == position-len(r.args)) && k.signatures.MatchString(r.signature) {
			return k.words
		}
	}
	for i := range max(len(samples[typeName].small), 1) {
		values = append(values, smallColumn(typeName, i))
	}
	return values
}

// vary returns the call with the first choice of each argument, and then those that differ from it in one.
func (r *routine) vary(choices [][]string) []string {
	first := make([]string, len(choices))
	for i := range choices {
		first[i] = choices[i][0]
	}
	statements := []string{r.statement(first)}
	for i := range choices {
		for _, other := range choices[i][1:] {
			statements = append(statements, r.statement(slices.Concat(first[:i], []string{other}, first[i+1:])))
		}
	}
	return statements
}

func (r *routine) statement(args []string) string {
	call := fmt.Sprintf(`"%s"(%s)`, r.name, strings.Join(args, ", "))
	switch last := len(args) - 1; {
	case r.name == "mode" || strings.HasPrefix(r.name, "percentile_"):
		return fmt.Sprintf("SELECT %s(%s) WITHIN GROUP (ORDER BY %s) FROM s", r.name, strings.Join(args[:last], ", "), args[last])
	case r.isAggregate:
		return "SELECT " + call + " FROM s, generate_series(1, 3)"
	case r.givesRecord:
		return "SELECT count(*) FROM s, " + call + " AS r(a text[])"
	case variadic.MatchString(r.signature):
		return fmt.Sprintf("SELECT %s(%s) FROM s", r.name, strings.Join(append(args[:last:last], "VARIADIC "+args[last]), ", "))
	case r.isSet:
		return "SELECT " + call + " FROM s LIMIT 2000"
	}
	return "SELECT " + call + " FROM s"
}

var variadic = regexp.MustCompile(`^(jsonb?_extract_path(_text)?|jsonb_delete)\(.*_text\)|multirange\(_`)

// eachLarge visits the large samples.
func eachLarge(visit func(typeName, column string)) {
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		for i := range samples[name].large {
			visit(name, largeValue(name, i))
		}
	}
}

// checkSyntax covers what has no row in pg_proc.
func (m *meter) checkSyntax(t *testing.T) {
	eachLarge(func(typeName, column string) {
		forms := []string{"X::text", "ARRAY[X, X]", "ARRAY(SELECT X FROM generate_series(1, 3))", "ROW(X, X)", "ROW(ROW(ROW(X)))::text", "to_jsonb(X)"}
		if strings.HasPrefix(typeName, "_") {
			forms = append(forms, "X[2:]", "X::text[]", "X[1] <> ALL (X)", "X::char(30)[]")
		}
		for _, form := range forms {
			m.check(t, "SELECT "+strings.ReplaceAll(form, "X", column)+" FROM s", noSink)
		}
		// Looking up a role for each item makes much garbage, and takes long.
		if typeName != "_aclitem" {
			m.check(t, fmt.Sprintf(`SELECT text_of_%s::"%s" FROM texts`, column, typeName), noSink)
		}
	})
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		m.check(t, fmt.Sprintf(`SELECT %s::"%s" FROM s`, largeColumn("text", 1), name), noSink)
	}
}

// checkOperators covers the keys that are made of values.
func (m *meter) checkOperators(t *testing.T) {
	eachLarge(func(typeName, column string) {
		if !slices.Contains([]string{"text", "bpchar", "citext", "jsonb", "_int4", "pair"}, typeName) {
			return
		}
		for _, query := range []string{
			"SELECT x FROM v GROUP BY x", "SELECT x FROM v ORDER BY x", "SELECT x FROM v ORDER BY x FETCH FIRST ROW WITH TIES",
			"SELECT DISTINCT ON (x) x FROM v ORDER BY x", "SELECT 1 FROM v a JOIN v b USING (x, i)", "SELECT x IN (SELECT x FROM v) FROM v",
			"SELECT x FROM v EXCEPT SELECT x FROM v", "SELECT rank() OVER (ORDER BY x), lag(x) OVER () FROM v", "SELECT greatest(x, x) FROM v",
		} {
			m.check(t, "WITH v AS (SELECT "+column+" AS x, i FROM s, generate_series(1, 2) i) "+query, noSink)
		}
	})
}

// checkPlanning covers large constants, which become search keys.
func (m *meter) checkPlanning(t *testing.T) {
	for _, sql := range []string{
		"SELECT FROM indexed WHERE id = ANY (array_fill(1, ARRAY[30000]))",
		"SELECT FROM indexed WHERE id = ANY (ARRAY(SELECT generate_series(1, 30000)))",
		"SELECT FROM indexed WHERE tags && string_to_array(repeat('a,', 30000), ',')",
		"EXPLAIN SELECT FROM indexed WHERE tags[1] = repeat(chr(39), 500000)",
	} {
		if !m.check(t, sql, noSink) {
			t.Errorf("%s could not be run", sql)
		}
	}
}

func (m *meter) checkPrinters(t *testing.T) {
	// These formats have buffers of their own.
	moreSlack := map[output.Format]int64{output.Table: m.slack, output.Parquet: 3 * m.slack, output.XLSX: 2 * m.slack}
	eachLarge(func(_, column string) {
		for _, format := range output.Formats {
			m := &meter{m.engine, m.conn, m.slack + moreSlack[format]}
			m.check(t, "SELECT "+column+" FROM s -- "+string(format), func() conn.Sink { return output.New(format, io.Discard, nil) })
		}
		for _, options := range []string{"FORMAT binary", "FORMAT csv, ENCODING 'WIN1251'"} {
			m.check(t, "COPY (SELECT "+column+" FROM s) TO STDOUT ("+options+")", func() conn.Sink { return output.New(output.Copy, io.Discard, nil) })
		}
	})
}

func cappedDemo(t *testing.T) *conn.Conn {
	t.Helper()
	src, err := demo.Open()
	if err != nil {
		t.Fatal(err)
	}
	engine := differential.EngineOn(t, src)
	engine.LimitMemory(16 << 20)
	c, err := engine.Connect("shop")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// TestLargeValuesUnderTheCap requires that what fits succeeds, and that what does not fails cleanly.
func TestLargeValuesUnderTheCap(t *testing.T) {
	c := cappedDemo(t)
	// Each gives N for a size N.
	for _, query := range []string{
		`SELECT length(replace(repeat('a', 1000), 'a', repeat('b', N / 1000)))`,
		`SELECT cardinality(string_to_array(repeat('a,', N - 1), ','))`,
		`SELECT jsonb_array_length(('[' || repeat('1,', N - 1) || '1]')::jsonb)`,
		`SELECT count(*) FROM json_array_elements(('[' || repeat('1,', N - 1) || '1]')::json)`,
		`SELECT cardinality(ARRAY(SELECT 'some text' FROM generate_series(1, N)))`,
		`SELECT length(jsonb_pretty(('[[[[' || repeat('1,', N - 1) || '1]]]]')::jsonb)) / 19 / 1000 * 1000`,
		`SELECT count(*) FROM jsonb_object_keys((SELECT jsonb_object_agg(i, null) FROM generate_series(1, N) i))`,
		`SELECT upper(range_agg(int4range(i, i + 1))) - 1 FROM generate_series(1, N) i`,
	} {
		tooLarge := strings.ReplaceAll(query, "N", "100000000")
		if _, err := differential.Query(t.Context(), c, tooLarge); !sqlstate.Is(err, sqlstate.OutOfMemory) {
			t.Errorf("%s\n  got %v", tooLarge, err)
		}
		fits := strings.ReplaceAll(query, "N", "100000")
		if result, err := differential.Query(t.Context(), c, fits); err != nil || differential.Lines(result)[0] != "100000" {
			t.Errorf("%s\n  got %v, %v", fits, differential.Lines(result), err)
		}
	}
}

// A batch whose results do not fit together is computed a few rows at a time.
func TestWideResultsUnderTheCap(t *testing.T) {
	const query = "SELECT sum(length(repeat('x', 100000 + i))) FROM generate_series(1, 1500) i"
	if result, err := differential.Query(t.Context(), cappedDemo(t), query); err != nil || differential.Lines(result)[0] != "151125750" {
		t.Errorf("got %v, %v", differential.Lines(result), err)
	}
}

// A large constant lives in the memory of one run, so a prepared statement must compute it again for the next.
func TestLargeConstantsAreNotKept(t *testing.T) {
	c := cappedDemo(t)
	const script = `PREPARE p AS WITH w AS MATERIALIZED (SELECT repeat('x', 1500000) AS x)
		SELECT (SELECT count(*) FROM w WHERE x = repeat('x', 1500000) AND md5(x) = md5(x || left(note, 0))) FROM orders WHERE note > '' LIMIT 1;
		EXECUTE p; SELECT length(repeat('y', 1500000) || repeat('z', 1500000)); EXECUTE p`
	if result, err := differential.Query(t.Context(), c, script); err != nil || differential.Lines(result)[0] != "1" {
		t.Errorf("got %v, %v", differential.Lines(result), err)
	}
}
