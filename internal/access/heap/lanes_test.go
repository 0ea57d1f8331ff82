package heap

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/tid"
)

// randomTuple has a header that is mostly valid, and bytes that are mostly one-byte headers of short values.
func randomTuple(random *rand.Rand, columns int) heappage.Tuple {
	t := make(heappage.Tuple, random.IntN(12)*random.IntN(30)+20)
	for i := range t {
		t[i] = byte(random.IntN(6)<<1 | min(random.IntN(12), 1))
	}
	if len(t) < heappage.MinTupleSize || random.IntN(10) == 0 {
		return t
	}
	binary.LittleEndian.PutUint16(t[heappage.InfomaskOffset:], uint16(columns+random.IntN(12)-1))
	t[20], t[23] = byte(random.IntN(2)), byte(random.Uint32()|random.Uint32())
	t[22] = byte(t.HeaderSize())
	return t
}

// trace steps through some tuples, and describes all that a decoder would see.
func trace(tuples *Tuples, rows batch.Rows, steps []step) (seen []string, sound int) {
	var l lanes
	var words [laneCount]int64
	var values [batch.Capacity][]byte
	l.begin(tuples, rows, len(steps))
	for i := range steps {
		l.over(&steps[i])
		fastest.lastWords(&l, &words, uint64(i%4*16), uint64(i%2)<<(63-i%4*16))
		if steps[i].length == 0 {
			l.takeVarlenas(&values, rows)
		}
		overrun := l.overrun()
		for lane, row := range rows {
			if overrun>>lane&1 == 0 {
				seen = append(seen, fmt.Sprint(i, lane, l.at(lane), l.absent>>lane&1, words[lane], string(values[row])))
				sound++
			}
		}
	}
	return seen, sound
}

func TestKernelsAgree(t *testing.T) {
	defer func(chosen kernels) { fastest = chosen }(fastest)
	random, tuples, sound := rand.New(rand.NewPCG(1, 2)), new(Tuples), 0
	for range 400 {
		steps := make([]step, 1+random.IntN(20))
		for i := range steps {
			length := []uint32{0, 0, 1, 2, 4, 8}[random.IntN(6)]
			steps[i] = step{length: length, padding: (length - 1) & 7, bit: 1 << i}
		}
		var rows batch.Rows
		for row, gaps := 0, random.IntN(2); len(rows) == 0 || len(rows) < laneCount && random.IntN(50) > 0; row += 1 + gaps {
			tuples.Set(row, randomTuple(random, len(steps)), 0)
			rows = append(rows, uint16(row))
		}
		fastest = portable
		want, count := trace(tuples, rows, steps)
		sound += count
		for number, chosen := range usable {
			fastest = chosen
			if got, _ := trace(tuples, rows, steps); !slices.Equal(got, want) {
				t.Fatalf("kernels %d on %v give\n%q, want\n%q", number, steps, got, want)
			}
		}
	}
	if sound < 10_000 {
		t.Errorf("only %d values were reached", sound)
	}
}

func TestTakeNormalAgreesWithItsTwin(t *testing.T) {
	random, p := rand.New(rand.NewPCG(3, 4)), new(page.Page)
	got, want := new(Tuples), new(Tuples)
	for range 2000 {
		for n := 1; n <= 40; n++ {
			line := uint32(random.IntN(page.Size-30)) | uint32(page.Normal)<<15 | uint32(23+random.IntN(60))<<17
			if random.IntN(20) == 0 {
				line = random.Uint32()
			}
			binary.LittleEndian.PutUint32(p[page.LineOffset(n):], line)
		}
		got.Count = random.IntN(batch.Capacity - 40)
		want.Count = got.Count
		start, first, n, last := got.Count, uint64(tid.New(random.Uint32(), 0)), 1+random.IntN(10), random.IntN(40)
		if a, b := takeNormal(got, p, first, n, last), takeNormalPortable(want, p, first, n, last); a != b || got.Count != want.Count {
			t.Fatalf("stopped at line %d with %d tuples, want %d with %d", a, got.Count, b, want.Count)
		}
		for i := start; i < got.Count; i++ {
			if got.starts[i] != want.starts[i] || got.lengths[i] != want.lengths[i] || got.TIDs[i] != want.TIDs[i] {
				t.Fatalf("tuple %s is not %s", got.TIDs[i], want.TIDs[i])
			}
		}
	}
}
