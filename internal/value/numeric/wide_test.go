package numeric

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestWideAgainstBigInt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() uint64 {
		return []uint64{0, 1, 1<<64 - 1, 1 << random.IntN(64), 1<<random.IntN(64) - 1, random.Uint64() >> random.IntN(64)}[random.IntN(6)]
	}
	for range 200_000 {
		w, by := wide{word(), word()}, wide{word(), word()}
		// Exact multiples and squares, and what lies just below them, are where an estimate is off by one.
		factor := wide{low: word()}
		if product, fits := []wide{by, factor}[random.IntN(2)].timesWide(factor); fits && random.IntN(2) == 0 {
			w, _ = product.minus(wide{low: random.Uint64N(2)})
		}
		if want := new(big.Int).Sqrt(w.toBig()); w.root() != want.Uint64() {
			t.Fatalf("the root of %v is %d, not %d", w.toBig(), want, w.root())
		}
		if want := len(w.toBig().String()); !w.isZero() && w.digits() != want {
			t.Fatalf("%v has %d digits, not %d", w.toBig(), want, w.digits())
		}
		if by.isZero() {
			continue
		}
		quotient, rest := w.dividedWide(by)
		if q, r := new(big.Int).QuoRem(w.toBig(), by.toBig(), new(big.Int)); q.Cmp(quotient.toBig()) != 0 || r.Cmp(rest.toBig()) != 0 {
			t.Fatalf("%v / %v is %v and %v over, not %v and %v", w.toBig(), by.toBig(), q, r, quotient.toBig(), rest.toBig())
		}
	}
}
