package tarparts

import (
	"bytes"
	"io"
	"testing"

	"github.com/pierrec/lz4/v4"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

// packLZ4 ends a block, or with isFrame a frame, after the first bytes.
func packLZ4(plain []byte, first int, isFrame bool, options ...lz4.Option) []byte {
	var packed bytes.Buffer
	start := func() *lz4.Writer {
		w := lz4.NewWriter(&packed)
		must(0, w.Apply(append(options, lz4.BlockSizeOption(lz4.Block64Kb))...))
		return w
	}
	w := start()
	must(w.Write(plain[:first]))
	if isFrame {
		must(0, w.Close())
		w = start()
	}
	must(0, w.Flush())
	must(w.Write(plain[first:]))
	must(0, w.Close())
	return packed.Bytes()
}

func TestLZ4IsReadAgainByBlocks(t *testing.T) {
	early, late := noise("base/5/16400", 2<<20), noise("base/5/16401", 2<<20)
	clear(late.data[100<<10 : 400<<10])
	plain := pack("", early, late)
	for name, c := range map[string]struct {
		packed    []byte
		isIndexed bool
	}{
		"whole blocks":        {packLZ4(plain, 0, false), true},
		"checksums and size":  {packLZ4(plain, 0, false, lz4.BlockChecksumOption(true), lz4.SizeOption(uint64(len(plain)))), true},
		"a short block":       {packLZ4(plain, 3<<20-10, false), false},
		"two frames":          {packLZ4(plain, 3<<20-10, true), false},
		"a short last frame":  {packLZ4(plain, len(plain)-2100, true), false},
		"two frames, aligned": {packLZ4(plain, 3<<20, true), false},
	} {
		s := newScene(t)
		tree := s.tree(s.part("part.tar.lz4", c.packed))
		f := must(tree.OpenMember(t.Context(), late.name))
		s.fetched.Store(0)
		got := must(f.ReadAll(t.Context(), f.Size()-page.Size, page.Size))
		if !bytes.Equal(got, late.data[f.Size()-page.Size:]) || c.isIndexed && (s.fetched.Load() > 128<<10 || tree.parts[0].shelf.end > 0) {
			t.Errorf("%s: the last page is wrong, or took %d bytes", name, s.fetched.Load())
		}
		s.check(tree, 0, early)
		s.check(tree, 0, late)
		must(0, f.Fetch(t.Context(), []repository.Span{{Length: f.Size()}}, func(offset int64, data []byte) error {
			if offset%page.Size != 0 || len(data)%page.Size != 0 {
				t.Errorf("%s: a piece has %d bytes at %d", name, len(data), offset)
			}
			return nil
		}))
	}
}

func TestLZ4MemberJustPassed(t *testing.T) {
	files := []file{noise("base/5/16400", 2<<20), noise("base/5/16401", 8192), noise("base/5/16402", 2<<20), noise("base/5/16403", checkedTail+1<<20)}
	s := newScene(t)
	tree := s.tree(s.part("part.tar.lz4", packLZ4(pack("", files...), 0, false)))
	s.check(tree, 0, files[1])
	s.check(tree, 0, files[0])
	if tree.keeper.restarts != 0 {
		t.Error("the stream started again")
	}
}

func FuzzLZ4Indexer(f *testing.F) {
	f.Add(packLZ4(make([]byte, 200<<10), 0, false))
	f.Add(packLZ4(make([]byte, 200<<10), 70<<10, true))
	f.Fuzz(func(t *testing.T, data []byte) {
		x := newLZ4Indexer(bytes.NewReader(data), data)
		if x == nil {
			return
		}
		s := &stream{indexer: x, decoded: lz4.NewReader(x), decrypted: x}
		_, err := io.CopyN(io.Discard, s, 1<<24)
		if err == io.EOF { //nolint:errorlint // CopyN does not wrap it.
			x.finish(s.position)
		}
		if x.Covered > s.position || x.Covered > int64(len(x.Blocks))*x.BlockSize {
			t.Errorf("%d blocks cover %d of %d bytes", len(x.Blocks), x.Covered, s.position)
		}
	})
}
