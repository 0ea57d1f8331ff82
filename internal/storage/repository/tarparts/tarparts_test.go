package tarparts

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz/lzma"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/cache"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type file struct {
	name string
	data []byte
}

func noise(name string, size int) file {
	var seed [32]byte
	copy(seed[:], name)
	data := make([]byte, size)
	must(rand.NewChaCha8(seed).Read(data))
	return file{name, data}
}

var packers = map[string]func(io.Writer) io.WriteCloser{
	"":        nil,
	".gz":     func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
	".lz4":    func(w io.Writer) io.WriteCloser { return lz4.NewWriter(w) },
	".zst":    func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w)) },
	".br":     func(w io.Writer) io.WriteCloser { return brotli.NewWriterLevel(w, 1) },
	".lzma":   func(w io.Writer) io.WriteCloser { return must(lzma.NewWriter(w)) },
	".snappy": func(w io.Writer) io.WriteCloser { return snappy.NewBufferedWriter(w) },
}

func pack(suffix string, files ...file) []byte {
	var plain, packed bytes.Buffer
	w := tar.NewWriter(&plain)
	for _, f := range files {
		must(0, w.WriteHeader(&tar.Header{Name: f.name, Size: int64(len(f.data))}))
		must(w.Write(f.data))
	}
	must(0, w.WriteHeader(&tar.Header{Name: "pg_tblspc/7", Typeflag: tar.TypeSymlink, Linkname: "/far"}))
	must(0, w.Close())
	if suffix == "" {
		return plain.Bytes()
	}
	packer := packers[suffix](&packed)
	must(packer.Write(plain.Bytes()))
	must(0, packer.Close())
	return packed.Bytes()
}

// scene is a folder of parts, which counts what is read from it.
type scene struct {
	blob.Store
	t       *testing.T
	dir     string
	cache   *cache.Options
	fetched atomic.Int64
	isDown  atomic.Bool
}

func newScene(t *testing.T) *scene { return &scene{Store: blob.Local, t: t, dir: t.TempDir()} }

var errDown = errors.New("the store is down")

func (s *scene) Read(ctx context.Context, object blob.Object, offset, length int64) (io.ReadCloser, error) {
	if s.isDown.Load() {
		return nil, errDown
	}
	s.fetched.Add(length)
	return s.Store.Read(ctx, object, offset, length)
}

func (s *scene) part(name string, data []byte) Part {
	must(0, os.WriteFile(filepath.Join(s.dir, name), data, 0o600))
	return Part{Object: must(s.Stat(s.t.Context(), filepath.Join(s.dir, name)[1:]))}
}

func (s *scene) place() repository.Place {
	return repository.Place{Store: s, Cache: s.cache, TempFile: func() (*os.File, error) { return os.CreateTemp(s.dir, "kept") }}
}

func (s *scene) tree(parts ...Part) *Tree {
	tree := NewTree(s.place(), parts)
	s.t.Cleanup(func() { must(0, tree.Close()) })
	return tree
}

func (s *scene) check(tree *Tree, part int, want file) {
	s.t.Helper()
	f, err := tree.OpenIn(s.t.Context(), part, want.name)
	if err != nil {
		s.t.Error(err)
		return
	}
	got, err := f.ReadAll(s.t.Context(), 0, f.Size())
	if err != nil || !bytes.Equal(got, want.data) {
		s.t.Errorf("%s has %d other bytes (%v)", want.name, len(got), err)
	}
}

func TestTreeOfSeveralParts(t *testing.T) {
	for suffix := range packers {
		s, ctx := newScene(t), t.Context()
		table, control := noise("PG_17/5/16400", 40000), noise("global/pg_control", 8192)
		space := s.part("7.tar"+suffix, pack(suffix, table))
		space.Folder = "pg_tblspc/7"
		tree := s.tree(
			s.part("a.tar"+suffix, pack(suffix, file{"./PG_VERSION", []byte("17\n")}, file{"/global/pg_control", []byte("old")}, file{"global/1", nil})),
			s.part("b.tar"+suffix, pack(suffix, control)), space)
		for name, want := range map[string][]byte{"pg_tblspc/7/PG_17/5/16400": table.data, control.name: control.data, "global/1": nil} {
			f := must(tree.Open(ctx, name)).(*File)
			if !bytes.Equal(must(f.ReadAll(ctx, 0, f.Size())), want) {
				t.Errorf("%q: %s differs", suffix, name)
			}
			if _, err := f.ReadAll(ctx, 1, f.Size()); err == nil {
				t.Errorf("%q: read past the end of %s", suffix, name)
			}
		}
		for folder, want := range map[string][]string{".": {"PG_VERSION", "global"}, "global": {"1", "pg_control"}, "pg_tblspc/7/PG_17/5": {"16400"}} {
			if got := must(tree.List(ctx, folder)); !slices.Equal(got, want) {
				t.Errorf("%q: %s has %v", suffix, folder, got)
			}
		}
		if got := must(tree.Members(ctx, 1)); !slices.Equal(got, []Member{{Name: control.name}, {"pg_tblspc/7", "/far"}}) {
			t.Errorf("%q: a part has %v", suffix, got)
		}
		if _, err := tree.Open(ctx, "global/2"); !source.IsMissing(err) || tree.TablespaceLocation(7) != "/far" {
			t.Errorf("%q: %v, and the tablespace is at %q", suffix, err, tree.TablespaceLocation(7))
		}
	}
}

func TestCutOrDamagedPartIsAnError(t *testing.T) {
	s, want := newScene(t), noise("base/5/16400", 3000)
	for suffix := range packers {
		whole := pack(suffix, want, noise("base/5/16401", 3000))
		cases := map[string][]byte{}
		for _, length := range []int{0, 3, 7, len(whole) / 2} {
			cases[fmt.Sprint("cut to ", length)] = whole[:length]
		}
		for lost := 1; lost <= 9 && suffix != ""; lost++ {
			cases[fmt.Sprint("cut by ", lost)] = whole[:len(whole)-lost]
		}
		if suffix != "" && suffix != ".br" {
			cases["flipped"] = bytes.Clone(whole)
			cases["flipped"][len(whole)/4] ^= 1
		}
		for name, data := range cases {
			tree := s.tree(s.part("part.tar"+suffix, data))
			for range 2 {
				if _, err := tree.Open(t.Context(), want.name); !sqlstate.Is(err, sqlstate.DataCorrupted) {
					t.Errorf("%q %s: %v", suffix, name, err)
				}
			}
		}
	}
}

func TestFailingStoreIsNotDamage(t *testing.T) {
	s, want := newScene(t), noise("base/5/16400", 3000)
	part := s.part("part.tar.gz", pack(".gz", want))
	tree := s.tree(part)
	s.isDown.Store(true)
	if _, err := tree.Open(t.Context(), want.name); !errors.Is(err, errDown) {
		t.Errorf("down: %v", err)
	}
	s.isDown.Store(false)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := tree.Open(cancelled, want.name); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	s.check(tree, 0, want)
	must(0, os.Remove("/"+part.Object.Key))
	if _, err := s.tree(part).Open(t.Context(), want.name); err == nil || source.IsMissing(err) {
		t.Errorf("removed: %v", err)
	}
}

func TestReadsNoMoreThanItMust(t *testing.T) {
	files := []file{noise("base/5/1259", 100<<10), noise("base/5/16400", 1<<20), noise("base/5/16401", 100<<10), noise("base/5/16402", 30<<20), noise("base/5/16403", 8192)}
	s := newScene(t)
	s.check(s.tree(s.part("part.tar", pack("", files...))), 0, files[4])
	if s.fetched.Load() > 2<<20 {
		t.Errorf("a plain tar took %d bytes", s.fetched.Load())
	}

	s = newScene(t)
	part := s.part("part.tar.snappy", pack(".snappy", files...))
	tree := s.tree(part)
	tree.keeper.allowance = 0
	s.check(tree, 0, files[2])
	if s.fetched.Load() > part.Object.Size/2 {
		t.Errorf("an early member took %d bytes", s.fetched.Load())
	}
	s.check(tree, 0, files[4])
	s.check(tree, 0, files[0])
	if s.fetched.Load() != part.Object.Size || tree.parts[0].shelf.end > 1<<20 {
		t.Errorf("one pass took %d bytes of %d, and kept %d", s.fetched.Load(), part.Object.Size, tree.parts[0].shelf.end)
	}
	s.check(tree, 0, files[1])
}

func TestManyReadersOfManyStreams(t *testing.T) {
	s := newScene(t)
	files := []file{noise("base/5/16400", 100<<10), noise("base/5/16401", 100<<10), noise("base/5/16402", checkedTail+1<<20)}
	tree := s.tree(slices.Repeat([]Part{s.part("part.tar.snappy", pack(".snappy", files...))}, maxPaused+3)...)
	tree.keeper.allowance = 0
	var group sync.WaitGroup
	for part := range tree.parts {
		for _, f := range files[:2] {
			group.Go(func() { s.check(tree, part, f) })
		}
	}
	group.Wait()
	if len(tree.paused) != maxPaused {
		t.Errorf("%d streams are paused", len(tree.paused))
	}
	s.check(tree, 0, files[2])
}

func TestLargeMembersAreFreedAndUnpackedAgain(t *testing.T) {
	s, zeros := newScene(t), make([]byte, largeMember)
	zeros[largeMember-1] = 1
	part := s.part("part.tar.snappy", pack(".snappy", file{"base/5/16400", zeros}))
	tree := s.tree(part, part)
	tree.keeper.maxRetained = largeMember
	for _, index := range []int{0, 1, 0} {
		f := must(tree.OpenIn(t.Context(), index, "base/5/16400"))
		if got := must(f.ReadAll(t.Context(), largeMember-2, 2)); !bytes.Equal(got, []byte{0, 1}) {
			t.Errorf("it ends with %v", got)
		}
	}
	if tree.parts[1].members["base/5/16400"].kept.acquire() {
		t.Error("both members are still on disk")
	}
}

func TestALaterCommandGoesOnFromTheCache(t *testing.T) {
	files := []file{noise("base/5/1259", 100<<10), noise("base/5/16400", 2<<20), noise("base/5/16401", 100<<10), noise("base/5/16402", checkedTail+16<<20)}
	for suffix, mostBytes := range map[string]int64{"": 200 << 10, ".snappy": 0, ".lz4": 0} {
		s := newScene(t)
		s.cache = &cache.Options{Dir: filepath.Join(s.dir, "cache")}
		part := s.part("part.tar"+suffix, pack(suffix, files...))
		first := NewTree(s.place(), []Part{part})
		s.check(first, 0, files[2])
		// Until it is closed, its read-ahead may still be counted.
		must(0, first.Close())
		s.fetched.Store(0)
		later := s.tree(part)
		s.check(later, 0, files[2])
		s.check(later, 0, files[0])
		if s.fetched.Load() > mostBytes {
			t.Errorf("%q: a later command took %d bytes", suffix, s.fetched.Load())
		}
		for _, name := range must(filepath.Glob(filepath.Join(s.cache.Dir, "*", "[0-9]*"))) {
			must(0, os.WriteFile(name, make([]byte, must(os.Stat(name)).Size()), 0o600))
		}
		for _, f := range files {
			s.check(s.tree(part), 0, f)
		}
	}
}

func TestTheCacheGetsNothingEncryptedOrOverItsCap(t *testing.T) {
	want := noise("base/5/16400", 1<<20)
	invert := func(data []byte) []byte {
		for i := range data {
			data[i] = ^data[i]
		}
		return data
	}
	s := newScene(t)
	sealed := s.part("sealed.tar.gz", invert(pack(".gz", want)))
	sealed.Decrypt = func(stored io.Reader) (io.Reader, error) {
		return bytes.NewReader(invert(must(io.ReadAll(stored)))), nil
	}
	for kept, part := range map[string]Part{"[0-9l][0-9i]*": sealed, "[0-9]*": s.part("large.tar.gz", pack(".gz", want))} {
		s.cache = &cache.Options{Dir: t.TempDir()}
		if part.Decrypt == nil {
			s.cache.Limit = 1 << 20
		}
		s.check(s.tree(part), 0, want)
		if found := must(filepath.Glob(filepath.Join(s.cache.Dir, "*", kept))); len(found) > 0 {
			t.Errorf("%s left %v", part.Object.Name(), found)
		}
	}
}
