package types_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pgsift/pgsift/internal/value/types"
)

func TestBytesSetAndPadding(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	value := func() []byte {
		b := bytes.Repeat([]byte(" "), random.IntN(24))
		for i := 0; i < 2 && len(b) > 0; i++ {
			b[random.IntN(len(b))/(1+random.IntN(4))] = "a \x00"[random.IntN(3)]
		}
		return b[:random.IntN(len(b)+1)]
	}
	for round := range 20000 {
		kind, members := types.Text, make([]types.Element, random.IntN(14))
		if round%2 == 0 {
			kind = types.Bpchar
		}
		for i := range members {
			members[i].Bytes = value()
		}
		sought, got := value(), make([]int64, 1)
		if trimmed := types.TrimPadding(sought); !bytes.Equal(trimmed, bytes.TrimRight(sought, " ")) {
			t.Fatalf("%q is trimmed to %q", sought, trimmed)
		}
		(&types.Type{Kind: kind}).NewBytesSet(members).Test([][]byte{sought}, []uint16{0}, got, 1)
		want := slices.ContainsFunc(members, func(member types.Element) bool {
			return bytes.Equal(member.Bytes, sought) || kind == types.Bpchar && bytes.Equal(types.TrimPadding(member.Bytes), types.TrimPadding(sought))
		})
		if (got[0] == 1) != want {
			t.Fatalf("%q in %v of kind %d gives %d", sought, members, kind, got[0])
		}
	}
}
