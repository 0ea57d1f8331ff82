package tarscan

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"testing"
)

func scanAll(data []byte) (members []Member, _ error) {
	stream := bytes.NewBuffer(data)
	scanner := New(stream, func() int64 { return int64(len(data) - stream.Len()) })
	for {
		m, err := scanner.Next()
		if errors.Is(err, io.EOF) {
			return members, nil
		}
		if err != nil {
			return nil, err
		}
		members = append(members, m)
	}
}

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
		members, err := scanAll(data)
		if whole := bytes.Equal(data, packed.Bytes()); whole && len(members) != 4 || !whole && len(data) < packed.Len()-BlockSize && bytes.HasPrefix(packed.Bytes(), data) && err == nil {
			t.Errorf("%d of %d bytes gave %d members (%v)", len(data), packed.Len(), len(members), err)
		}
		for _, m := range members {
			if m.Name != "" && !filepath.IsLocal(m.Name) || m.Size < 0 || m.Offset+m.Size > int64(len(data)) {
				t.Errorf("a member is %+v", m)
			}
		}
	})
}
