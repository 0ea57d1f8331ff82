package churn

import (
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

func TestExpressions(t *testing.T) {
	for text, want := range map[string]int64{
		"1 + 2 * 3": 7, "(1+2) * -3": -9, "-7 / 2": -3, "-7 % 2": -1, "010": 10, "100 * :scale + :client_id": 100,
		"RANDOM(5, 5)": 5, "abs(-4)": 4, "least(3, 1, 2) + greatest(3, 9)": 10, "2 -- two": 2,
	} {
		w := NewWorkload(true)
		if err := w.AddCommand(`\set`, []string{"x", text}); err != nil || w.trial.values["x"] != want {
			t.Errorf("%s is %d (%v), want %d", text, w.trial.values["x"], err, want)
		}
	}
	for text, want := range map[string]sqlstate.Code{
		"1 / 0": sqlstate.DivisionByZero, "9223372036854775807 + 1": sqlstate.NumericValueOutOfRange,
		"random(2, 1)": sqlstate.InvalidParameterValue, ":missing": sqlstate.UndefinedParameter,
		"random(-9223372036854775807 - 1, 9223372036854775807)": sqlstate.NumericValueOutOfRange,
		"1.5": sqlstate.FeatureNotSupported, "1 | 2": sqlstate.FeatureNotSupported, "1 +": sqlstate.FeatureNotSupported,
		"random_zipfian(1, 9, 2)": sqlstate.FeatureNotSupported, strings.Repeat("(", 9999): sqlstate.FeatureNotSupported,
	} {
		if err := NewWorkload(true).AddCommand(`\set`, []string{"x", text}); !sqlstate.Is(err, want) {
			t.Errorf("%.50s: got %v, want code %s", text, err, want)
		}
	}
}

func TestVariablesInSQL(t *testing.T) {
	const sql = "SELECT 1-:a, x::a, y[1:b], /* :a */ :a::int -- :a\n;"
	w := NewWorkload(false)
	must(t, w.AddCommand(`\set`, []string{"a", "-5"}))
	must(t, w.AddSQL(sql))
	for v, want := range map[*variables]string{
		nil:     "SELECT 1- $1, x::a, y[1:b], /* :a */  $2::int",
		w.trial: "SELECT 1- -5, x::a, y[1:b], /* :a */  -5::int",
	} {
		if got := w.steps[1].sql(v); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if err := w.AddSQL("SELECT ':a days'"); !sqlstate.Is(err, sqlstate.SyntaxError) {
		t.Errorf("a parameter in quotes: %v", err)
	}
}

func FuzzWorkload(f *testing.F) {
	f.Add("random(1, :scale * 9)", "SELECT :a, ':a' /* :a */;")
	f.Add("-(1)", "SET LOCAL work_mem TO 64")
	f.Fuzz(func(t *testing.T, expression, sql string) {
		w := NewWorkload(true)
		if w.AddCommand(`\set`, []string{"a", expression}) == nil && w.AddSQL(sql) == nil && w.Check() == nil && w.steps[1].sql(w.trial) == "" {
			t.Error("an empty query was admitted")
		}
	})
}
