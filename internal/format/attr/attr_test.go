package attr

import (
	"bytes"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

func FuzzValue(f *testing.F) {
	for _, seed := range []string{
		"\x07ab", "\x00\x00\x00\x00\x18\x00\x00\x00ab", "\x01\x12\x10\x27\x00\x00\x00\x10\x00\x00value id",
		"\x36\x00\x00\x00\x14\x00\x00\x00\x02a\x0f\x01\x01", "\x2e\x00\x00\x00\x02\x00\x00\x40\x20ab", "\x22\x00\x00\x00\xff\xff\xff\x3f",
	} {
		f.Add([]byte(seed), uint8(0))
		f.Add([]byte(seed), uint8(1))
	}
	f.Fuzz(func(t *testing.T, data []byte, offset uint8) {
		for _, layout := range []Layout{{8, 8}, {CString, 1}, {Varlena, 4}, {Varlena, 8}} {
			start, end := layout.Span(data, int(offset))
			if end > len(data) {
				continue
			}
			if start < int(offset) || end <= start {
				t.Fatalf("%v after %d spans %d to %d", layout, offset, start, end)
			}
			if layout.Length != Varlena {
				continue
			}
			var err error
			if form, body := Open(data[start:end]); form == External {
				_, err = DecodePointer(body)
			} else if form == Compressed {
				body, err = DecompressOnHeap(body)
				if len(body) > maxExpansion*len(data) {
					t.Fatalf("%d bytes became %d", len(data), len(body))
				}
			}
			if err != nil && !sqlstate.Is(err, sqlstate.DataCorrupted) {
				t.Fatal(err)
			}
		}
	})
}

// expandByBytes is pglz at its plainest. It returns nil for bad input.
func expandByBytes(input []byte) (out []byte) {
	for len(input) > 0 {
		flags := input[0]
		input = input[1:]
		if len(input) == 0 {
			return nil
		}
		for bit := 0; bit < 8 && len(input) > 0; bit++ {
			if flags>>bit&1 == 0 {
				out, input = append(out, input[0]), input[1:]
				continue
			}
			distance, length, size := pglzReference(input)
			if distance == 0 || distance > len(out) {
				return nil
			}
			for range length {
				out = append(out, out[len(out)-distance])
			}
			input = input[size:]
		}
	}
	return out
}

func FuzzPGLZ(f *testing.F) {
	for _, seed := range []string{"\x02a\x0f\x01\xff", "\x18abc\x04\x03\x00\x02", "\x00abcdefgh\x01\x01\x08", "\x01\x00\x01", "\x02a\x0f\x01"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		want := expandByBytes(input)
		if out := make([]byte, len(want)); want != nil && (!expandPGLZ(out, input) || !bytes.Equal(out, want)) {
			t.Fatalf("got %q, want %q", out, want)
		}
		if expandPGLZ(make([]byte, max(len(want)+1, maxExpansion*len(input))), input) {
			t.Fatal("the output was not filled, yet it passed")
		}
	})
}
