package moment

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]Moment{
		"\uFEFF END\r\n":      {End: true},
		"0/3000a28":           {LSN: 0x3000A28},
		" 1F / 10 ":           {LSN: 0x1F00000010},
		"before:81234":        {BeforeXID: 81234},
		"Before : 81234":      {BeforeXID: 81234},
		"after 4294967303":    {AfterXID: 7},
		"POINT: Step 2: keys": {Point: "Step 2: keys"},
		"04/03/2026 10:00":    {Time: "04/03/2026 10:00"},
		" 20 minutes ago":     {Time: "20 minutes ago"},
	} {
		got, err := Parse(text)
		if err != nil || got != want {
			t.Errorf("%q is %+v (%v), not %+v", text, got, err, want)
		}
		if again, err := Parse(got.String()); err != nil || again != want {
			t.Errorf("%q reads back as %+v (%v)", got, again, err)
		}
	}
	for _, text := range []string{"", " ", "0/0", "123456789/0", "before:", "after:-1", "before:0", "after:4294967296", "before:noon", "point: "} {
		if got, err := Parse(text); err == nil {
			t.Errorf("%q passes for %+v", text, got)
		}
	}
}
