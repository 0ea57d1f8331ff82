package builtin

import (
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

func TestCollationsOutOfReach(t *testing.T) {
	icu := collation.New(collation.Spec{Name: "icu", Provider: 'i', Locale: "en", Deterministic: true})
	loose := collation.New(collation.Spec{Name: "loose", Provider: 'i', Locale: "en"})
	for _, c := range []struct {
		signature                      string
		needsOrder, needsDeterministic bool
	}{
		{"texteq(text,text)", false, true},
		{"bpcharne(bpchar,bpchar)", false, true},
		{"text_lt(text,text)", true, true},
		{"text_pattern_lt(text,text)", false, false},
		{"textlike(text,text)", false, true},
		{"texticlike(text,text)", false, true},
		{"textregexeq(text,text)", false, true},
		{"strpos(text,text)", false, true},
		{"textcat(text,text)", false, false},
	} {
		f, _ := LookupFunction(c.signature)
		text := &types.Type{Kind: types.Text}
		for under, refused := range map[*collation.Collation]bool{icu: c.needsOrder, loose: c.needsDeterministic} {
			_, err := f.Prepare(&Site{Args: []*types.Type{text, text}, Collation: under, Style: &types.Style{}})
			if (err != nil) != refused || refused && !sqlstate.Is(err, sqlstate.FeatureNotSupported) {
				t.Errorf("%s under %s: got %v, want a refusal: %v", c.signature, under.Name(), err, refused)
			}
		}
	}
}
