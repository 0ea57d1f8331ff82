package builtin

import (
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

func TestCollationsOutOfReach(t *testing.T) {
	absent := collation.New(collation.Spec{Name: "absent", Provider: 'c', Collate: "xx_XX.UTF-8", Deterministic: true})
	loose := collation.New(collation.Spec{Name: "loose", Provider: 'c', Collate: "xx_XX.UTF-8"})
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
		for under, refused := range map[*collation.Collation]bool{absent: c.needsOrder, loose: c.needsDeterministic} {
			_, err := f.Prepare(&Site{Args: []*types.Type{text, text}, Collation: under, Style: &types.Style{}})
			if (err != nil) != refused || refused && !sqlstate.Is(err, sqlstate.FeatureNotSupported) {
				t.Errorf("%s under %s: got %v, want a refusal: %v", c.signature, under.Name(), err, refused)
			}
		}
	}
}
