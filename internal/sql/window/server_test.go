package window

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

const setup = `select setseed(0.5); set timezone = 'America/New_York';
create function pick(variadic text[]) returns text language sql as 'select $1[1 + floor(random() * 12 * cardinality($1))]';
create function maybe(text) returns text language sql as 'select case when random() < 0.95 then $1 end';
create table t as select
	(case when g > 150 then 0 else nullif(floor(sqrt(random() * 60)), 1) end)::int4 p,
	coalesce(pick('9223372036854775807', '-9223372036854775808'), maybe(floor(random() * 90)::text))::int8 i,
	coalesce(pick('NaN', 'Infinity', '-Infinity', '-0', '0'), maybe((floor(random() * 60) / 7)::text))::float8 f,
	coalesce(pick('NaN', 'Infinity', '-Infinity'), maybe(round(random()::numeric * 9, (random() * 2)::int)::text))::numeric n,
	coalesce(pick('infinity', '-infinity'), maybe((date '2024-01-20' + (random() * 70)::int)::text))::date d,
	coalesce(pick('infinity', '-infinity'), maybe((timestamptz '2024-03-08' + (random() * 99)::int * interval '1 h')::text))::timestamptz z,
	maybe(((random() * 24)::int * interval '1 h')::text)::time c,
	coalesce(pick('infinity'), maybe(((random() * 40)::int * interval '12 h')::text))::interval v,
	maybe(chr(97 + (random() * 9)::int)) s,
	maybe((1 + (random() * 3)::int)::text)::int4 k,
	maybe((random() * 1e3)::text)::float8 x,
	maybe(round(random()::numeric * 99, (random() ^ 9 * 4)::int)::text)::numeric m,
	maybe((random() < 0.7)::text)::bool b
from generate_series(1, 330) g`

const columnNames = "pifndzcvskxmb"

var (
	typeOf = map[byte]*types.Type{
		'p': {Kind: types.Int4}, 'i': {Kind: types.Int8}, 'f': {Kind: types.Float8}, 'n': {Kind: types.Numeric}, 'd': {Kind: types.Date},
		'z': {Kind: types.TimestampTZ}, 'c': {Kind: types.Time}, 'v': {Kind: types.Interval}, 's': {Kind: types.Text},
		'k': {Kind: types.Int4}, 'x': {Kind: types.Float8}, 'm': {Kind: types.Numeric}, 'b': {Kind: types.Bool},
	}
	// offsets has, for each order key, a column of its offsets' type and some of them.
	offsets = map[byte]string{
		'i': "i|0|1|3|40|9223372036854775807|-1", 'f': "f|0|0.3|5|Infinity|NaN", 'n': "n|0|0.25|4|Infinity|-1",
		'd': "v|0|1 day|1 mon|infinity", 'z': "v|1 day|24 h|1 h|infinity|-1 s", 'c': "v|0|2 h|1 day|30 h", 'v': "v|1 day|5 days|infinity",
	}
	// A call is its signature, its arguments' columns, and a column of its result's type.
	calls = strings.Split(`row_number()  i|rank()  i|dense_rank()  i|percent_rank()  f|cume_dist()  f|ntile(int4) k k|ntile(int4) p k|`+
		`lag(anyelement) s s|lead(anyelement) n n|lag(anyelement,int4) ip i|lead(anycompatible,int4,anycompatible) nkm n|`+
		`first_value(anyelement) m m|last_value(anyelement) s s|nth_value(anyelement,int4) xk x|nth_value(anyelement,int4) xp x|`+
		`count()  i|count(any) s i|sum(int4) k i|sum(int8) i n|sum(numeric) m n|avg(numeric) m n|sum(numeric) n n|stddev(numeric) m n|`+
		`sum(float8) x x|avg(float8) x x|variance(float8) x x|min(numeric) n n|max(text) s s|min(date) d d|bool_and(bool) b b|`+
		`avg(interval) v v|string_agg(text,text) ss s`, "|")
)

// trial is one window, as a Config and as SQL.
type trial struct {
	t      *testing.T
	random *rand.Rand
	style  types.Style
	config Config
	// order is the input's, and over is the window's definition.
	order, over string
	selected    []string
}

func (c *trial) must(err error) {
	if err != nil {
		c.t.Helper()
		c.t.Fatal(err)
	}
}

func (c *trial) chooseWindow() {
	var keys []string
	if c.random.IntN(4) > 0 {
		name := "ppps"[c.random.IntN(4)]
		c.config.Partition = []tuplesort.Key{{Column: strings.IndexByte(columnNames, name), Collation: collation.C}}
		c.over, keys = fmt.Sprintf("partition by %c ", name), []string{string(name)}
	}
	name, frame := "ifndzcv "[c.random.IntN(8)], &c.config.Frame
	if name != ' ' {
		key := tuplesort.Key{Column: strings.IndexByte(columnNames, name), Descending: c.random.IntN(2) == 0, NullsFirst: c.random.IntN(2) == 0}
		text := string(name) + map[bool]string{true: " desc"}[key.Descending] + map[bool]string{true: " nulls first", false: " nulls last"}[key.NullsFirst]
		c.config.Order, c.over, keys = []tuplesort.Key{key}, c.over+"order by "+text, append(keys, text)
		frame.Mode = Mode(c.random.IntN(3))
	}
	c.order = strings.Join(append(keys, "ctid"), ", ")
	choices := strings.Split("i|0|1|2|7|70|9223372036854775807", "|")
	if frame.Mode == Range {
		choices = strings.Split(offsets[name], "|")
	}
	bound := func(b *Bound, kind BoundKind) string {
		b.Kind = kind
		offset := choices[1+c.random.IntN(len(choices)-1)]
		var err error
		b.Offset, err = typeOf[choices[0][0]].Parse(offset, types.NoModifier, &c.style)
		c.must(err)
		offset = "'" + offset + "'"
		if choices[0] == "i" {
			offset += "::int8"
		}
		return []string{"unbounded preceding", offset + " preceding", "current row", offset + " following", "unbounded following"}[kind]
	}
	start := BoundKind(c.random.IntN(4))
	end := max(start, Preceding)
	end += BoundKind(c.random.IntN(int(UnboundedFollowing-end) + 1))
	frame.Exclude = Exclusion(max(c.random.IntN(10)-6, 0))
	c.over += fmt.Sprintf(" %s between %s and %s exclude %s", []string{"rows", "range", "groups"}[frame.Mode],
		bound(&frame.Start, start), bound(&frame.End, end), []string{"no others", "current row", "group", "ties"}[frame.Exclude])
}

func (c *trial) chooseCall() {
	parts := strings.Split(calls[c.random.IntN(len(calls))], " ")
	call := Call{Signature: parts[0], Filter: -1, Site: &builtin.Site{Result: typeOf[parts[2][0]], Collation: collation.C, Style: &c.style}}
	call.Aggregate, _ = builtin.LookupAggregate(call.Signature)
	for _, name := range []byte(parts[1]) {
		call.Args, call.Site.Args = append(call.Args, strings.IndexByte(columnNames, name)), append(call.Site.Args, typeOf[name])
	}
	name, _, _ := strings.Cut(parts[0], "(")
	text := strings.Replace(name+"("+strings.Join(strings.Split(parts[1], ""), ",")+")", "count()", "count(*)", 1)
	if ownFunctions[call.Signature] == nil && c.random.IntN(4) == 0 {
		call.Filter, text = strings.IndexByte(columnNames, 'b'), text+" filter (where b)"
	}
	c.config.Calls, c.selected = append(c.config.Calls, call), append(c.selected, text+" over w")
}

// run gives the window the input's columns of rows, in small batches, and returns its output as text.
func (c *trial) run(mem *memctx.Context, rows [][]*string) (lines []string, err error) {
	input, err := rowstore.NewVectors(mem, c.config.Columns)
	c.must(err)
	w, err := New(mem, c.config, input, func() (batch.Rows, error) {
		if len(rows) == 0 {
			return nil, nil
		}
		n := min(c.random.IntN(40), len(rows))
		for i, v := range input {
			v.Reset()
			for _, at := range batch.First(n) {
				value := types.Element{Null: rows[at][i] == nil}
				if !value.Null {
					value.Datum, err = c.config.Columns[i].Parse(*rows[at][i], types.NoModifier, &c.style)
					c.must(err)
				}
				v.Store(at, value)
			}
		}
		rows = rows[n:]
		return batch.First(n), nil
	})
	c.must(err)
	defer w.Close()
	outputs := slices.Clone(c.config.Columns)
	for _, call := range c.config.Calls {
		outputs = append(outputs, call.Site.Result)
	}
	for {
		given, err := w.Next(c.t.Context())
		if given == nil {
			return lines, err
		}
		for _, at := range given {
			row := make([]*string, len(outputs))
			for i, v := range w.Columns() {
				if !v.IsNull(at) {
					printer, err := outputs[i].Printer(&c.style)
					c.must(err)
					text, err := printer(nil, v.Datum(at))
					c.must(err)
					row[i] = new(string(text))
				}
			}
			lines = append(lines, line(row))
		}
	}
}

func line(row []*string) (text string) {
	for _, value := range row {
		if value != nil {
			text += *value
		}
		text += "|"
	}
	return text
}

func TestAgainstServer(t *testing.T) {
	conn, pool := pgtest.Start(t).Connect(t, "postgres"), memctx.NewPool()
	if _, err := conn.Query(setup); err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(300) {
		c := &trial{t: t, random: rand.New(rand.NewPCG(seed, 0)), style: types.Style{ExtraFloatDigits: 1}}
		c.must(c.style.Datetime.SetTimeZone("America/New_York"))
		for _, name := range []byte(columnNames) {
			c.config.Columns = append(c.config.Columns, typeOf[name])
		}
		c.chooseWindow()
		for range 1 + c.random.IntN(3) {
			c.chooseCall()
		}
		sorted := "select * from t order by " + c.order
		sql := fmt.Sprintf("select *, %s from (%s) t window w as (%s)", strings.Join(c.selected, ", "), sorted, c.over)
		input, err := conn.Query(sorted)
		c.must(err)
		mem := pool.NewContext("query", memctx.Bump)
		got, err := c.run(mem, input.Rows)
		mem.Delete()
		want, wantErr := conn.Query(sql)
		if pgtest.SQLState(wantErr) == string(sqlstate.InternalError) {
			// The server can lose its place when EXCLUDE TIES leads it outside the frame.
			continue
		}
		if err != nil || wantErr != nil {
			// With several faults, which comes first may differ.
			if err == nil || wantErr == nil || len(c.selected) == 1 && string(sqlstate.From(err).Code) != pgtest.SQLState(wantErr) {
				t.Errorf("%s: got %v, want %v", sql, err, wantErr)
			}
			continue
		}
		for i, row := range want.Rows {
			if len(got) != len(want.Rows) || got[i] != line(row) {
				t.Fatalf("%s: row %d of %d is\n%s, want\n%s", sql, i, len(got), got[i:min(i+1, len(got))], line(row))
			}
		}
	}
}
