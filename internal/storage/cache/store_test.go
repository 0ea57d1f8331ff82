package cache

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type request struct{ offset, length int64 }

// bucket has the same bytes under every key, and notes its requests.
type bucket struct {
	blob.Store
	data []byte
	// failure, if set, ends each body.
	failure error

	mu       sync.Mutex
	requests []request
}

func newBucket(size int) *bucket {
	b := &bucket{data: make([]byte, size)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(b.data)
	return b
}

func (b *bucket) URL(key string) string { return "s3://payroll/" + key }

func (b *bucket) slice(r request) []byte {
	if r.length == blob.ToEnd {
		return b.data[r.offset:]
	}
	return b.data[r.offset:][:r.length]
}

func (b *bucket) Read(_ context.Context, _ blob.Object, offset, length int64) (io.ReadCloser, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.requests = append(b.requests, request{offset, length})
	if offset+length > int64(len(b.data)) {
		return nil, io.ErrUnexpectedEOF
	}
	body := io.Reader(bytes.NewReader(b.slice(request{offset, length})))
	if b.failure != nil {
		body = io.MultiReader(body, iotest.ErrReader(b.failure))
	}
	return io.NopCloser(body), nil
}

// expect reads a range through a cache of its own, as a new command would.
func (b *bucket) expect(t *testing.T, options Options, object blob.Object, asked request, want ...request) {
	t.Helper()
	b.requests = nil
	data, err := blob.ReadAll(t.Context(), Wrap(b, options), object, asked.offset, asked.length)
	if err != nil || !bytes.Equal(data, b.slice(asked)) {
		t.Fatalf("%v gave %d bytes that are not the object's, or failed: %v", asked, len(data), err)
	}
	if !slices.Equal(b.requests, want) {
		t.Errorf("%v made the requests %v, want %v", asked, b.requests, want)
	}
}

var payslips = blob.Object{Key: "payslips", Version: "1"}

func filesIn(t *testing.T, dir string) (paths []string, size int64) {
	t.Helper()
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && path != dir && (info.Mode().Perm()&0o077 != 0 || strings.Contains(path[len(dir):], "pay")) {
			t.Errorf("%s, with the mode %v, is not private", path, info.Mode())
		}
		if err == nil && !info.IsDir() {
			paths, size = append(paths, path), size+info.Size()
		}
		return err
	}))
	return paths, size
}

func TestOnlyWhatIsLackingIsFetched(t *testing.T) {
	b, options := newBucket(windowSize+maxPiece), Options{Dir: t.TempDir()}
	for _, step := range [][]request{
		{{100, 50}, {100, 50}},
		{{100, 50}},
		{{110, 10}},
		{{120, 100}, {150, 70}},
		{{50, 100}, {50, 50}},
		{{50, 170}},
		{{1000, 10}, {1000, 10}},
		{{2000, 10}, {2000, 10}},
		{{60, 1950}, {220, 1780}},
		{{windowSize - maxPiece - 5, maxPiece + 10}, {windowSize - maxPiece - 5, maxPiece + 10}},
		{{windowSize - 9000, 9005}},
		{{windowSize, blob.ToEnd}, {windowSize + 5, blob.ToEnd}},
		{{windowSize - 1, blob.ToEnd}},
	} {
		b.expect(t, options, payslips, step[0], step[1:]...)
	}
	if _, err := blob.ReadAll(t.Context(), Wrap(b, options), payslips, windowSize, maxPiece+1); err == nil {
		t.Error("a read past the end succeeded")
	}
	filesIn(t, options.Dir)
}

func TestKeys(t *testing.T) {
	b, options, all := newBucket(100), Options{Dir: t.TempDir()}, request{0, 100}
	for _, object := range []blob.Object{{Key: "a", Version: "1"}, {Key: "b", Version: "1"}, {Key: "a", Version: "2"}, {Key: "a", Identity: "1"}} {
		b.expect(t, options, object, all, all)
		b.expect(t, options, object, all)
		object.Size = 100
		b.expect(t, options, object, request{0, blob.ToEnd})
	}
	for range 2 {
		b.expect(t, options, blob.Object{Key: "a"}, all, all)
	}
}

func TestEndsOfBodies(t *testing.T) {
	b, options := newBucket(1000), Options{Dir: t.TempDir()}
	b.failure = errors.New("the object's checksum failed")
	if _, err := blob.ReadAll(t.Context(), Wrap(b, options), payslips, 0, blob.ToEnd); !errors.Is(err, b.failure) {
		t.Fatalf("got %v", err)
	}
	b.failure = nil
	body, err := Wrap(b, options).Read(t.Context(), payslips, 0, blob.ToEnd)
	must(t, err)
	_, err = io.ReadFull(body, make([]byte, 300))
	must(t, errors.Join(err, body.Close()))
	b.expect(t, options, payslips, request{0, blob.ToEnd}, request{300, blob.ToEnd})

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Wrap(b, options).Read(cancelled, payslips, 0, 10); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestDamageIsFetchedAgain(t *testing.T) {
	b, all := newBucket(20000), request{0, 20000}
	for name, damage := range map[string]func([]byte) []byte{
		"flipped":   func(data []byte) []byte { data[len(data)/2] ^= 1; return data },
		"cut short": func(data []byte) []byte { return data[:len(data)-1] },
		"zeroed":    func(data []byte) []byte { return make([]byte, len(data)) },
	} {
		t.Run(name, func(t *testing.T) {
			options := Options{Dir: t.TempDir()}
			b.expect(t, options, payslips, all, all)
			paths, _ := filesIn(t, options.Dir)
			for _, path := range paths {
				data, err := os.ReadFile(path)
				must(t, errors.Join(err, os.WriteFile(path, damage(data), 0o600)))
			}
			b.expect(t, options, payslips, all, all)
			b.expect(t, options, payslips, all)
		})
	}
}

func TestLeastRecentlyUsedGoesFirst(t *testing.T) {
	b, options, all := newBucket(100_000), Options{Dir: t.TempDir(), Limit: 400_000}, request{0, 100_000}
	object := func(key string) blob.Object { return blob.Object{Key: key, Version: "1"} }
	for _, key := range []string{"a", "b", "c"} {
		b.expect(t, options, object(key), all, all)
	}
	age(t, options.Dir, sweepInterval)
	b.expect(t, options, object("a"), all)
	b.expect(t, options, object("c"), all)
	b.expect(t, options, object("d"), all, all)
	for _, key := range []string{"a", "c", "d"} {
		b.expect(t, options, object(key), all)
	}
	b.expect(t, options, object("b"), all, all)
}

func TestMoreThanTheCapStreamsThrough(t *testing.T) {
	b, all := newBucket(8*maxPiece), request{0, blob.ToEnd}
	for _, limit := range []int64{1000, 3 * maxPiece} {
		options := Options{Dir: t.TempDir(), Limit: limit}
		for range 2 {
			b.expect(t, options, payslips, all, all)
			if _, size := filesIn(t, options.Dir); size > limit {
				t.Errorf("the cache has %d bytes, over its cap of %d", size, limit)
			}
		}
	}
}

func TestSharedAndDeletedMeanwhile(t *testing.T) {
	b, options := newBucket(3*maxPiece), Options{Dir: filepath.Join(t.TempDir(), "cache"), Limit: 2 * maxPiece}
	var commands sync.WaitGroup
	for seed := range uint64(4) {
		store, random := Wrap(b, options), rand.New(rand.NewPCG(seed, 0))
		_, err := blob.ReadAll(t.Context(), store, payslips, 0, 1)
		must(t, err)
		commands.Go(func() {
			for i := range 150 {
				asked := request{random.Int64N(2 * maxPiece), random.Int64N(maxPiece >> random.IntN(12))}
				if data, err := blob.ReadAll(t.Context(), store, payslips, asked.offset, asked.length); err != nil || !bytes.Equal(data, b.slice(asked)) {
					t.Errorf("%v gave other bytes, or failed: %v", asked, err)
				}
				if seed == 0 && i%30 == 0 {
					_ = os.RemoveAll(options.Dir) // It may fill again meanwhile.
				}
			}
		})
	}
	commands.Wait()
}

func TestUnfitFolders(t *testing.T) {
	b, all := newBucket(10), request{0, 10}
	open := Options{Dir: t.TempDir()}
	b.expect(t, open, payslips, all, all)
	must(t, os.Chmod(filepath.Join(open.Dir, hashOf("fetched", b.URL(""))), 0o755))
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	for want, options := range map[string]Options{
		"is not private":          open,
		"could not use the cache": {Dir: file},
		"forbidden":               {Dir: t.TempDir(), Veto: func(string) error { return sqlstate.Errorf(sqlstate.InvalidParameterValue, "forbidden") }},
	} {
		if _, err := Wrap(b, options).Read(t.Context(), payslips, 0, 10); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	t.Setenv("XDG_CACHE_HOME", file)
	t.Setenv("HOME", file)
	b.expect(t, Options{}, payslips, all, all)
}
