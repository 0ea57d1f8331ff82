package picture

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/value/numeric"
)

const attempt = `create function attempt(value text, template text, writes bool) returns text language plpgsql as $$
	begin if writes then return '=' || to_char(value::numeric, template); end if; return '=' || to_number(value, template);
	exception when others then return sqlstate; end $$`

func outcome(value, template string, writes bool) string {
	p, err := New([]byte(template), Locale{})
	var result []byte
	switch {
	case err != nil:
	case writes:
		stored, _ := numeric.Parse(value, -1)
		result, err = p.AppendNumeric(nil, numeric.Load(stored))
	default:
		if result, err = p.Read([]byte(value)); err == nil {
			result = numeric.AppendText(nil, result)
		}
	}
	if err != nil {
		return string(sqlstate.From(err).Code)
	}
	return "=" + string(result)
}

func TestAgainstServer(t *testing.T) {
	const cases = 20000
	conn := pgtest.Start(t).Connect(t, "postgres")
	random := rand.New(rand.NewPCG(1, 1))
	some := func(words string, most int) (text string) {
		choices := strings.Split(words, "|")
		for range 1 + random.IntN(most) {
			text += choices[random.IntN(len(choices))]
		}
		return text
	}
	var values, templates, list []string
	for i := range cases {
		value := some("|-", 1) + some("0|0|1|2|9", 3) + "." + some("0|0|5|9", 3)
		if i%2 == 1 {
			value = some(`1|2|0|7|1|,|.|-|+| |<|$|é`, 7)
		}
		template := some(`9|9|9|9|9|9|0|0|.|D|,|G|FM|FM|S|MI|PL|SG|PR|L|th| |é|"9"|V|B|C`, 8)
		if i%20 == 0 {
			template = some(`RN|rn|FMRN|xrn |9.9EEEE|99.999EEEE|0eeee|9.EEEE|9V99|FM99V9S`, 1)
		}
		values, templates, list = append(values, value), append(templates, template), append(list, value+"~"+template)
	}
	result, err := conn.Query(fmt.Sprintf(`%s; select attempt(split_part(c, '~', 1), split_part(c, '~', 2), n %% 2 = 1)
		from string_to_table('%s', '|') with ordinality t(c, n)`, attempt, strings.Join(list, "|")))
	if err != nil || len(result.Rows) != cases {
		t.Fatalf("%d rows, %v", len(result.Rows), err)
	}
	refused := 0
	for i, row := range result.Rows {
		if got := outcome(values[i], templates[i], i%2 == 0); got == string(sqlstate.FeatureNotSupported) {
			refused++
		} else if got != *row[0] {
			t.Errorf("%q by %q (writing: %v): got %q, want %q", values[i], templates[i], i%2 == 0, got, *row[0])
		}
	}
	if refused > cases*2/3 {
		t.Errorf("%d of %d were refused", refused, cases)
	}
}
