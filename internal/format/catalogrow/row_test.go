package catalogrow

import (
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/version"
)

func FuzzRow(f *testing.F) {
	varlena := attr.Layout{Length: attr.Varlena, Align: 4}
	layout := NewLayout([]version.Column{
		{Name: "oid", Layout: attr.Layout{Length: 4, Align: 4}},
		{Name: "text", Layout: varlena},
		{Name: "vector", Layout: varlena},
		{Name: "name", Layout: attr.Layout{Length: 64, Align: 1}},
	})
	f.Add([]byte("\x04\x00\x00\x09\x18\x00oid.\x09abc\x68\x00\x00\x00dimsdatatype\x01\x00\x00\x00low.\x07\x00" + string(zeros[:])))
	f.Add([]byte("\x04\x00\x01\x09\x18\x03oid.\x36\x00\x00\x00\x14\x00\x00\x00\x02a\x0f\x01\x01"))
	f.Fuzz(func(t *testing.T, fromInfomask []byte) {
		var r Row
		r.Open(layout, append(append([]byte("xminxmaxcid.ctid.."), fromInfomask...), zeros[:6]...))
		r.Inline("text")
		r.Vector("vector", 2)
		r.Name("name")
		if err := r.Err(); err != nil && (!sqlstate.Is(err, sqlstate.DataCorrupted) || r.Uint32("oid") != 0) {
			t.Fatalf("after %v, the OID is %d", err, r.Uint32("oid"))
		}
	})
}
