package slice

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unicode/utf8"
)

func TestWordsAgreeWithBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const alphabet = "aaaaaaaaaaaaaaaa !#]\x1f\"\\\x80\xa2\xc3\xff"
	stops := NewStops(' ', '"', '\\')
	for range 20000 {
		room := make([]byte, 40)
		for i := range room {
			room[i] = alphabet[random.IntN(len(alphabet))]
		}
		text := room[random.IntN(len(room)):]
		text = text[:random.IntN(len(text)+1)]
		span := slices.IndexFunc(append(slices.Clone(text), 0), func(c byte) bool { return c < ' ' || c == '"' || c == '\\' })
		if got := stops.Span(text); got != span {
			t.Fatalf("%q: a span of %d, want %d", text, got, span)
		}
		if got, want := CountContinuations(text), len(slices.DeleteFunc(slices.Clone(text), utf8.RuneStart)); got != want {
			t.Fatalf("%q: %d continuations, want %d", text, got, want)
		}
	}
}
