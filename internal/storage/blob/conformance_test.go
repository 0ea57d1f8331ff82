package blob

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// suite is what every Store must do, on a folder that it serves.
type suite struct {
	store          Store
	folder, prefix string
	large          []byte
}

const oddName = "a b+c%20é&=#.gz"

func TestConformance(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	servers := maps.Clone(httpServers)
	servers["folder"] = func(_ *testing.T, folder string) place { return place{location: folder} }
	servers["sftp"] = func(t *testing.T, folder string) place { return serveSFTP(t, folder) }
	servers["raw sftp"] = func(t *testing.T, folder string) place {
		return serveRawSFTP(t, folder, func(c net.Conn) net.Conn { return c })
	}
	for name, serve := range servers {
		t.Run(name, func(t *testing.T) {
			s := suite{folder: t.TempDir(), large: randomBytes(1, sftpChunk+12345)}
			write(t, s.folder, "data/large", s.large)
			write(t, s.folder, "top/empty", nil)
			write(t, s.folder, "top/"+oddName, []byte("odd"))
			s.store, s.prefix = serve(t, s.folder).open(t)
			t.Run("List", s.testList)
			t.Run("Pages", s.testPages)
			t.Run("Ranges", s.testRanges)
			t.Run("Missing", s.testMissing)
			t.Run("Changed", s.testChanged)
			t.Run("SideBySide", s.testSideBySide)
			t.Run("Cancel", s.testCancel)
		})
	}
}

// names marks folders with a slash.
func (s suite) names(t *testing.T, folder, after string) (names []string) {
	t.Helper()
	for object, err := range s.store.List(t.Context(), strings.TrimSuffix(s.prefix+folder, "/"), after) {
		must(t, err)
		if want := s.prefix + filepath.Join(folder, object.Name()); object.Key != want {
			t.Fatalf("got the key %q, want %q", object.Key, want)
		}
		names = append(names, object.Name()+map[bool]string{true: "/"}[object.IsFolder])
	}
	return names
}

func (s suite) testList(t *testing.T) {
	for _, name := range []string{"base/x", "base.tar", "base-1/x", "base0", "Z"} {
		write(t, s.folder, "top/"+name, []byte(name))
	}
	must(t, os.Symlink("../data", filepath.Join(s.folder, "top/link")))
	all := []string{"Z", oddName, "base/", "base-1/", "base.tar", "base0", "empty", "link/"}
	for _, c := range []struct {
		folder, after string
		want          []string
	}{
		{"", "", []string{"data/", "top/"}}, {"", "data", []string{"top/"}},
		{"top", "", all}, {"top", "b", all[2:]}, {"top", "base", all[3:]}, {"top", "base.tar", all[5:]}, {"top", "z", nil},
		{"top/link", "", []string{"large"}}, {"top/base", "w", []string{"x"}},
		{"to", "", nil}, {"no/such", "", nil}, {"top/empty", "", nil},
	} {
		if got := s.names(t, c.folder, c.after); !slices.Equal(got, c.want) {
			t.Errorf("%q after %q: got %q, want %q", c.folder, c.after, got, c.want)
		}
	}
	objects, err := ListAll(t.Context(), s.store, s.prefix+"top")
	must(t, err)
	for _, listed := range slices.DeleteFunc(objects, func(o Object) bool { return o.IsFolder }) {
		stated, err := s.store.Stat(t.Context(), listed.Key)
		must(t, err)
		data, err := ReadAll(t.Context(), s.store, listed, 0, ToEnd)
		must(t, err)
		if stated != listed || listed.Version == "" || int64(len(data)) != listed.Size {
			t.Errorf("List gives %+v, Stat %+v, and Read %q", listed, stated, data)
		}
	}
}

// testPages has more names than S3 puts on a page, and folders that stores sort later than their names.
func (s suite) testPages(t *testing.T) {
	want := []string{"0/"}
	write(t, s.folder, "many/0/x", nil)
	for i := range 1050 {
		name := fmt.Sprintf("%d.%04d", i/400, i)
		// rclone lists by age.
		must(t, os.Chtimes(write(t, s.folder, "many/"+name, nil), time.Time{}, time.Unix(int64(1e9-i), 0)))
		want = append(want, name)
	}
	write(t, s.folder, "many/z/x", nil)
	want = append(want, "z/")
	for after, want := range map[string][]string{"": want, want[10]: want[11:], want[1040] + "x": want[1041:]} {
		if got := s.names(t, "many", after); !slices.Equal(got, want) {
			t.Errorf("after %q: got %d names, want %d", after, len(got), len(want))
		}
	}
}

func (s suite) testRanges(t *testing.T) {
	size := int64(len(s.large))
	object := Object{Key: s.prefix + "data/large"}
	for _, r := range [][2]int64{{0, ToEnd}, {0, size}, {0, 1}, {5, 70000}, {size - 1, 1}, {size - 9, ToEnd}, {size, ToEnd}, {size, 0}, {7, 0}} {
		want := s.large[r[0]:]
		if r[1] != ToEnd {
			want = want[:r[1]]
		}
		got, err := ReadAll(t.Context(), s.store, object, r[0], r[1])
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("range %v: got %d bytes and %v, want %d", r, len(got), err, len(want))
		}
	}
	for _, r := range [][2]int64{{size - 1, 2}, {size, 1}, {size + 1, ToEnd}, {size + 1, 0}, {-1, 5}, {5, -2}, {5, 1<<63 - 1}} {
		_, err := ReadAll(t.Context(), s.store, object, r[0], r[1])
		wantError(t, err, sqlstate.IOError, "is cut short")
	}
	_, err := ReadAll(t.Context(), s.store, Object{Key: s.prefix + "top/empty"}, 0, 1)
	wantError(t, err, sqlstate.IOError, "is cut short")
}

func (s suite) testMissing(t *testing.T) {
	for _, name := range []string{"nothing", "no/such", "data", "data/larg", "data/LARGE"} {
		key := s.prefix + name
		_, err := s.store.Stat(t.Context(), key)
		wantError(t, err, sqlstate.UndefinedFile, s.store.URL(key))
		for _, length := range []int64{ToEnd, 0, 1} {
			_, err = s.store.Read(t.Context(), Object{Key: key}, 0, length)
			wantError(t, err, sqlstate.UndefinedFile, s.store.URL(key))
		}
	}
}

func (s suite) testChanged(t *testing.T) {
	name := write(t, s.folder, "changing", []byte("before"))
	must(t, os.Chtimes(name, time.Time{}, time.Now().Add(-time.Hour)))
	object, err := s.store.Stat(t.Context(), s.prefix+"changing")
	must(t, err)
	for _, text := range []string{"behind", "b", ""} {
		write(t, s.folder, "changing", []byte(text))
		for _, length := range []int64{ToEnd, 0, 3} {
			_, err = ReadAll(t.Context(), s.store, object, 2, length)
			wantError(t, err, sqlstate.ObjectInUse, "changed while")
		}
	}
}

func (s suite) testSideBySide(t *testing.T) {
	const readers, length = 32, 50000
	store, traffic := Count(s.store)
	var group errgroup.Group
	for i := range int64(readers) {
		group.Go(func() error {
			got, err := ReadAll(t.Context(), store, Object{Key: s.prefix + "data/large"}, i*length, length)
			if err == nil && !bytes.Equal(got, s.large[i*length:][:length]) {
				return fmt.Errorf("range %d has the wrong bytes", i)
			}
			return err
		})
	}
	must(t, group.Wait())
	if traffic.Requests.Load() != readers || traffic.Bytes.Load() != readers*length {
		t.Errorf("counted %d requests and %d bytes", traffic.Requests.Load(), traffic.Bytes.Load())
	}
}

func (s suite) testCancel(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	object := Object{Key: s.prefix + "data/large"}
	body, err := s.store.Read(ctx, object, 0, ToEnd)
	must(t, err)
	_, err = io.ReadFull(body, make([]byte, 10))
	must(t, err)
	cause := errors.New("interrupted")
	cancel(cause)
	_, bodyErr := io.ReadAll(body)
	must(t, body.Close())
	_, readErr := s.store.Read(ctx, object, 0, 1)
	_, statErr := s.store.Stat(ctx, object.Key)
	_, listErr := ListAll(ctx, s.store, s.prefix+"data")
	for i, err := range []error{bodyErr, readErr, statErr, listErr} {
		if !errors.Is(err, cause) {
			t.Errorf("call %d: got %v", i, err)
		}
	}
	_, err = s.store.Stat(t.Context(), object.Key)
	must(t, err)
}
