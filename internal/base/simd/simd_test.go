package simd

import (
	"math/rand/v2"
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
		if mixPortable(&want, rows); got != want {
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
	if p.Flush(); p.count != 0 {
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
