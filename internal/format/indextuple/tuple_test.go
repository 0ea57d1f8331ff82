package indextuple

import (
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
)

func FuzzValues(f *testing.F) {
	f.Add([]byte("\x00\x00word\x07abname\x00"))
	f.Add([]byte("\x00\x80\x02.......\x36\x00\x00\x00\x14\x00\x00\x00\x02a\x0f\x01\x01"))
	f.Add([]byte("\x00\x80"))
	f.Fuzz(func(t *testing.T, fromInfo []byte) {
		tuple := Tuple(append(append([]byte("t_tid."), fromInfo...), 0, 0))
		values := tuple.Values()
		for _, layout := range []attr.Layout{{Length: 4, Align: 4}, {Length: attr.Varlena, Align: 4}, {Length: attr.CString, Align: 1}} {
			value, err := values.Next(layout)
			if sqlstate.Is(err, sqlstate.DataCorrupted) {
				return
			}
			if err != nil || values.Offset() > len(tuple) || value == nil && !tuple.HasNulls() {
				t.Fatalf("got %q, %v at %d of %d", value, err, values.Offset(), len(tuple))
			}
		}
	})
}
