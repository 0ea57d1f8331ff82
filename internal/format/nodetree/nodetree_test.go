package nodetree

import (
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const textConstant = "{CONST :consttype 25 :constlen -1 :constisnull false :constvalue 6 [ 24 0 0 0 -61 -87 ]}"

func TestConstantInList(t *testing.T) {
	tree, err := Parse(`{SPEC :name :odd\ \} :list (`+textConstant+` <>) :last true}`, nil)
	if err != nil || !tree.Field("last").IsTrue() || len(tree.Field("list").Items) != 2 {
		t.Fatalf("got %v, %v", tree, err)
	}
	if oid, stored, err := tree.Field("list").Items[0].Constant(); oid != 25 || string(stored) != "é" || err != nil {
		t.Errorf("got %d, %q, %v", oid, stored, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{textConstant, "{CONST :constlen 4 :constvalue 4 [ 1 ]}", "{A :b (", `\`, strings.Repeat("(", 2*maxDepth)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tree, err := Parse(text, nil)
		if err == nil && tree.Word == "CONST" {
			_, _, err = tree.Constant()
		}
		if err != nil && !sqlstate.Is(err, sqlstate.DataCorrupted) {
			t.Fatal(err)
		}
	})
}
