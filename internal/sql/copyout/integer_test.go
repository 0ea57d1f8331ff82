package copyout

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestIntegersPrintAsStrconvDoes(t *testing.T) {
	check := func(v int64) {
		if got := string(appendInteger([]byte("x"), v)); got != "x"+strconv.FormatInt(v, 10) {
			t.Fatalf("%d printed as %s", v, got)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range int64(100_000) {
		check(i)
		check(i * 10_001)
		check(int64(random.Uint64()) >> (i % 64))
	}
	for power := int64(1); power <= 1e17; power *= 10 {
		check(power - 1)
		check(power)
	}
}
