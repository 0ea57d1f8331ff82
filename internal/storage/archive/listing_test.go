package archive

import (
	"archive/tar"
	"bytes"
	"io"
	"path/filepath"
	"testing"
)

func FuzzScan(f *testing.F) {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, header := range []tar.Header{
		{Name: "./base/5/1259", Size: 3}, {Name: "../../up", Size: 3}, {Name: "/twin", Typeflag: tar.TypeLink, Linkname: "base/5/1259"},
		{Name: "pg_tblspc/16384", Typeflag: tar.TypeSymlink, Linkname: "/far"},
	} {
		if err := w.WriteHeader(&header); err != nil {
			f.Fatal(err)
		}
		if _, err := w.Write([]byte("abc")[:header.Size]); err != nil {
			f.Fatal(err)
		}
	}
	f.Add(bytes.Clone(packed.Bytes()))
	if err := w.Close(); err != nil {
		f.Fatal(err)
	}
	f.Add(packed.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		s := &stream{decoded: bytes.NewReader(data), report: func(int64) {}}
		members, err := scan(s, func() int64 { return s.position }, func(member, io.Reader) error { return nil })
		if whole := bytes.Equal(data, packed.Bytes()); whole && len(members) != 4 || !whole && len(data) < packed.Len()-tarBlock && bytes.HasPrefix(packed.Bytes(), data) && err == nil {
			t.Errorf("%d of %d bytes gave %d members (%v)", len(data), packed.Len(), len(members), err)
		}
		for _, m := range members {
			if m.Name != "" && !filepath.IsLocal(m.Name) || m.Size < 0 || m.Offset+m.Size > int64(len(data)) {
				t.Errorf("a member is %+v", m)
			}
		}
	})
}
