package simd

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestMixEqualsItsPortableTwin(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	buffer := make([]byte, 9000)
	var got, want Lanes
	for size := 0; size <= 8192; size += 32 {
		_, _ = random.Read(buffer)
		rows := buffer[size%61:][:size]
		got.Mix(rows)
		mixPortable(&want, rows)
		if got != want {
			t.Fatalf("the lanes differ after %d bytes", size)
		}
	}
}

func TestPrefetcherEmptiesWhenFull(t *testing.T) {
	var p Prefetcher
	buffer := make([]byte, len(p.addresses)+3)
	for i := range buffer {
		p.Add(&buffer[i])
		PrefetchRange(buffer[:i])
	}
	if p.count != 3 {
		t.Errorf("%d addresses are waiting, want 3", p.count)
	}
	p.Flush()
	if p.count != 0 {
		t.Errorf("%d addresses are waiting after Flush", p.count)
	}
}

func TestCRC32CEqualsItsTwin(t *testing.T) {
	data := make([]byte, 700)
	for i := range data {
		data[i] = byte(i * i >> 3)
	}
	for first := range len(data) - 32 {
		for second := range 32 {
			a, b := data[32:32+first], data[:second]
			if got, want := CRC32C(a, b), crc32cPortable(a, b); got != want {
				t.Fatalf("%d and %d bytes sum to %#x, not %#x", first, second, got, want)
			}
		}
	}
}

func TestSieveEqualsItsTwinAndMissesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	text := func(letters string, n int) []byte {
		b := make([]byte, n)
		for i := range b {
			b[i] = letters[random.IntN(len(letters))]
		}
		return b
	}
	for range 3000 {
		literal, anyCase := text("abA \x00", 1+random.IntN(1+random.IntN(80))), random.IntN(2) == 0
		texts, rows := make([][]byte, 20), []uint16{0, 1, 2, 5, 7, 8, 13, 19}
		for i := range texts {
			texts[i] = text("abcdefgAB \x00\xE9"[:10+random.IntN(3)], random.IntN(200))
			if random.IntN(3) == 0 {
				texts[i] = slices.Insert(texts[i], min(random.IntN(250), len(texts[i])), literal...)
			}
			texts[i] = texts[i][:len(texts[i])-min(random.IntN(2), len(texts[i]))]
		}
		sieve, twin := NewSieve(literal, anyCase), make([]uint16, len(rows))
		kept := sieve.Keep(texts, rows, make([]uint16, len(rows)))
		twin = twin[:siftPortable(sieve, texts, rows, twin)]
		if !slices.Equal(kept, twin) {
			t.Fatalf("%q keeps %v, but in Go %v", literal, kept, twin)
		}
		for _, row := range rows {
			has := bytes.Contains(texts[row], literal) || anyCase && bytes.Contains(bytes.ToLower(texts[row]), bytes.ToLower(literal))
			if has && !slices.Contains(kept, row) {
				t.Fatalf("%q is missed in %q", literal, texts[row])
			}
		}
	}
}

func TestEscaped(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for length := range 300 {
		text := make([]byte, length)
		for i := range text {
			text[i] = "ab\"\\\x00\xff"[random.IntN(6)]
		}
		for _, escape := range []byte{'"', '\\', 0} {
			var want []byte
			for _, c := range text {
				if c == '"' || c == escape {
					want = append(want, escape)
				}
				want = append(want, c)
			}
			out := make([]byte, 2*length)
			portable := out[:escapedPortable(out, text, '"', escape)]
			if got := AppendEscaped([]byte("x"), text, '"', escape); string(got) != "x"+string(want) || string(portable) != string(want) {
				t.Fatalf("%q gives %q and %q, want %q", text, got, portable, want)
			}
		}
	}
}
