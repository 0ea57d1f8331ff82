package datetime

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
)

// oracle is a connection and a Style that have the same settings and the same now.
type oracle struct {
	conn  *pgtest.Conn
	style Style
}

func newOracle(t *testing.T, server *pgtest.Server) *oracle {
	t.Helper()
	o := &oracle{conn: server.Connect(t, "postgres")}
	o.column(t, `create function pg_temp.attempt(expression text) returns text language plpgsql as $$
		declare result text;
		begin
			execute 'select (' || expression || ')::text' into result;
			return result;
		exception when others then return 'error ' || sqlstate;
		end $$`)
	o.style.Zoneinfo = ServerZoneinfo(pgtest.Program(t, pgtest.DefaultMajor, "postgres"))
	o.column(t, "begin")
	o.style.Now = wholeNumber(o.column(t, "select (extract(epoch from now() - '2000-01-01 00:00+00') * 1e6)::int8")[0])
	return o
}

func (o *oracle) column(t *testing.T, sql string) []string {
	t.Helper()
	result, err := o.conn.Query(sql)
	if err != nil {
		t.Fatalf("%.200s: %v", sql, err)
	}
	values := make([]string, len(result.Rows))
	for i, row := range result.Rows {
		values[i] = *row[0]
	}
	return values
}

// evaluate returns each expression's text, or "error" and its SQLSTATE.
func (o *oracle) evaluate(t *testing.T, expressions []string) []string {
	t.Helper()
	return o.column(t, "select pg_temp.attempt(unnest(array[$e$"+strings.Join(expressions, "$e$,$e$")+"$e$]))")
}

func (o *oracle) set(t *testing.T, zone, dates, intervals string) {
	t.Helper()
	o.column(t, fmt.Sprintf("set timezone = '%s'; set datestyle = '%s'; set intervalstyle = '%s'", zone, dates, intervals))
	for _, err := range []error{o.style.SetTimeZone(zone), o.style.SetDateStyle(dates), o.style.SetIntervalStyle(intervals)} {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func outcome(text []byte, err error) string {
	if err != nil {
		return "error " + string(sqlstate.From(err).Code)
	}
	return string(text)
}

// codec reads and prints one type, with one typmod.
type codec struct {
	name    string
	convert func(text string, s *Style) ([]byte, error)
}

func codecOf[T any](name string, typmod int32, parse func(string, int32, *Style) (T, error), format func([]byte, T, *Style) ([]byte, error)) codec {
	return codec{name, func(text string, s *Style) ([]byte, error) {
		v, err := parse(text, typmod, s)
		if err != nil {
			return nil, err
		}
		return format(nil, v, s)
	}}
}

var (
	dateCodec        = codecOf("date", -1, ParseDate, AppendDate)
	timeCodec        = codecOf("time", -1, ParseTime, AppendTime)
	timestampCodec   = codecOf("timestamp", -1, ParseTimestamp, AppendTimestamp)
	timestampTZCodec = codecOf("timestamptz", -1, ParseTimestampTZ, AppendTimestampTZ)
	intervalCodec    = codecOf("interval", -1, ParseInterval, AppendInterval)
)

// strictness says which differences from PostgreSQL a list of spellings may have.
type strictness int

const (
	// exactly allows none, not even in the SQLSTATE.
	exactly strictness = iota
	// orRefused allows 0A000 for anything, and any error where PostgreSQL has one.
	orRefused
)

func (o *oracle) compare(t *testing.T, c codec, level strictness, spellings []string) {
	t.Helper()
	expressions := make([]string, len(spellings))
	for i, text := range spellings {
		expressions[i] = fmt.Sprintf("'%s'::%s", text, c.name)
	}
	failures := 0
	for i, want := range o.evaluate(t, expressions) {
		got := outcome(c.convert(spellings[i], &o.style))
		bothFail := strings.HasPrefix(got, "error") && strings.HasPrefix(want, "error")
		if got == want || level == orRefused && (bothFail || got == "error 0A000") {
			continue
		}
		t.Errorf("%s in %s, %s, %s: got %q, want %q", expressions[i], o.style.TimeZoneName(), o.style.DateStyleName(), o.style.IntervalStyleName(), got, want)
		failures++
		if failures == 10 {
			return
		}
	}
}

func TestAgainstPostgres(t *testing.T) {
	server := pgtest.Start(t)
	for name, test := range map[string]func(*testing.T, *oracle){
		"settings":           testSettings,
		"values":             testValues,
		"offset changes":     testOffsetChanges,
		"abbreviations":      testAbbreviations,
		"datetime spellings": testDatetimeSpellings,
		"interval spellings": testIntervalSpellings,
		"interval modifiers": testIntervalModifiers,
		"random spellings":   testRandomSpellings,
	} {
		t.Run(name, func(t *testing.T) { test(t, newOracle(t, server)) })
	}
}
