package builtin

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/pgsift/pgsift/memctx"
)

func TestGroupStringsAgainstModel(t *testing.T) {
	mem := memctx.NewPool().NewContext("test", memctx.General)
	defer mem.Delete()
	random := rand.New(rand.NewPCG(1, 1))
	var strings groupStrings
	model := make([][]byte, 500)
	for step := range 10_000 {
		group := random.Int32N(int32(len(model)))
		data := bytes.Repeat([]byte{byte(step)}, random.IntN(1<<random.IntN(11)))
		offset := []int{0, len(model[group]), len(model[group]), random.IntN(len(model[group]) + 1)}[random.IntN(4)]
		if err := strings.write(mem, group, offset, data); err != nil {
			t.Fatal(err)
		}
		model[group] = append(append([]byte{}, model[group][:offset]...), data...)
		for _, checked := range []int32{group, random.Int32N(int32(len(model)))} {
			if got, want := strings.get(checked), model[checked]; !bytes.Equal(got, want) || (got == nil) != (want == nil) {
				t.Fatalf("step %d: group %d has %q, want %q", step, checked, got, want)
			}
		}
	}
}
