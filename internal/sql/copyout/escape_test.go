package copyout

import (
	"bytes"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// A long value is escaped in place, and must come out as it would by way of a copy.
func TestLongValuesAreEscapedInPlace(t *testing.T) {
	backslashed, defused := Defaults(CSV), Defaults(CSV)
	backslashed.Escape, defused.Spreadsheet = '\\', true
	for _, options := range []Options{Defaults(Text), Defaults(CSV), backslashed, defused} {
		e, err := New(options, []string{"a"}, []*types.Type{{OID: types.TextOID, Kind: types.Text}}, &types.Style{})
		if err != nil {
			t.Fatal(err)
		}
		for _, part := range []string{`"`, `\`, "=a", "=;", "a,\"b\\\t\n\x01", "plain"} {
			text := []byte(strings.Repeat(part, longRow+1))
			got, err := e.AppendRow([]byte("before"), []*batch.Vector{{Bytes: [][]byte{text}}}, 0)
			if want := append(e.appendEscaped([]byte("before"), text, false), '\n'); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%+v: repeats of %q gave %.40q, %v", options, part, got, err)
			}
		}
	}
}
