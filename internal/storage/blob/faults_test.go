package blob

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest/faulty"
)

// shortTimeout makes a stall cheap. On a busy machine it adds retries, which change no result.
const shortTimeout = 200 * time.Millisecond

// behindProxy is a store with one folder of one object.
type behindProxy struct {
	place  place
	proxy  *faulty.Proxy
	store  Store
	folder string
	data   []byte
}

var theObject = Object{Key: "folder/object"}

func TestFaults(t *testing.T) {
	for name, serve := range httpServers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := behindProxy{folder: t.TempDir(), data: randomBytes(2, 200000)}
			write(t, b.folder, theObject.Key, b.data)
			b.place = serve(t, b.folder)
			b.proxy = faulty.NewProxy(t, b.place.settings.Endpoint, faulty.Link{})
			b.place.settings.Endpoint, b.place.settings.Timeout = b.proxy.URL, shortTimeout
			b.store, _ = b.place.open(t)
			t.Run("Passing", b.testPassing)
			t.Run("Lasting", b.testLasting)
			t.Run("Random", b.testRandom)
			t.Run("Cancel", b.testCancel)
			t.Run("ChangeWhileResuming", b.testChangeWhileResuming)
		})
	}
}

// inject spoils the next requests, one for each fault.
func (b behindProxy) inject(faults ...faulty.Fault) {
	b.proxy.Inject(func(*http.Request) (next faulty.Fault) {
		if len(faults) > 0 {
			next, faults = faults[0], faults[1:]
		}
		return next
	})
}

// calls return an error only if the store does. A wrong answer fails the test.
func (b behindProxy) calls(t *testing.T) map[string]func(context.Context) error {
	size := int64(len(b.data))
	read := func(offset, length int64, want []byte) func(context.Context) error {
		return func(ctx context.Context) error {
			got, err := ReadAll(ctx, b.store, theObject, offset, length)
			if !bytes.HasPrefix(want, got) || err == nil && len(got) != len(want) {
				t.Errorf("at %d: got %d wrong bytes and %v", offset, len(got), err)
			}
			return err
		}
	}
	return map[string]func(context.Context) error{
		"whole": read(0, ToEnd, b.data),
		"range": read(1000, 90000, b.data[1000:91000]),
		"stat": func(ctx context.Context) error {
			got, err := b.store.Stat(ctx, theObject.Key)
			if err == nil && got.Size != size {
				t.Errorf("Stat gives %+v", got)
			}
			return err
		},
		"list": func(ctx context.Context) error {
			got, err := ListAll(ctx, b.store, "folder")
			if err == nil && (len(got) != 1 || got[0].Size != size) {
				t.Errorf("List gives %+v", got)
			}
			return err
		},
	}
}

func (b behindProxy) testPassing(t *testing.T) {
	for name, call := range b.calls(t) {
		for fault := faulty.Throttle; fault <= faulty.WrongLength; fault++ {
			b.inject(fault)
			if err := call(t.Context()); err != nil {
				t.Errorf("%s with fault %d: %v", name, fault, err)
			}
		}
	}
	// Each answer brings half of the rest, so it takes more of them than a call may fail.
	b.proxy.Inject(func(r *http.Request) faulty.Fault {
		var offset int
		_, _ = fmt.Sscanf(r.Header.Get("Range")+r.Header.Get("X-Ms-Range"), "bytes=%d-", &offset)
		if offset > len(b.data)-100 {
			return faulty.None
		}
		return faulty.ShortBody
	})
	must(t, b.calls(t)["whole"](t.Context()))
}

func (b behindProxy) testLasting(t *testing.T) {
	always := func(fault faulty.Fault) { b.proxy.Inject(func(*http.Request) faulty.Fault { return fault }) }
	for _, call := range b.calls(t) {
		always(faulty.Deny)
		wantError(t, call(t.Context()), sqlstate.InsufficientPrivilege, "403")
		always(faulty.NotFound)
		wantError(t, call(t.Context()), sqlstate.IOError, "404")
	}
	always(faulty.IgnoreRange)
	wantError(t, b.calls(t)["range"](t.Context()), sqlstate.IOError, "range of bytes")
	must(t, b.calls(t)["whole"](t.Context()))
	always(faulty.Throttle)
	b.proxy.Reset()
	wantError(t, b.calls(t)["whole"](t.Context()), sqlstate.IOError, "503")
	if got := b.proxy.Traffic().Requests; got > maxAttempts {
		t.Errorf("asked %d times", got)
	}
}

func (b behindProxy) testRandom(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	b.proxy.Inject(func(*http.Request) faulty.Fault {
		fault := faulty.Fault(random.IntN(2 * int(faulty.NotFound)))
		if fault > faulty.NotFound || fault == faulty.Stall || fault == faulty.StallBody {
			return faulty.None
		}
		return fault
	})
	for range 25 {
		for name, call := range b.calls(t) {
			err := call(t.Context())
			if err != nil && !sqlstate.Is(err, sqlstate.IOError) && !sqlstate.Is(err, sqlstate.InsufficientPrivilege) {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

// testCancel would hang if a call waited for its time-out, or for the end of a pause.
func (b behindProxy) testCancel(t *testing.T) {
	b.place.settings.Timeout = 1000 * time.Hour
	b.store, _ = b.place.open(t)
	for name, call := range b.calls(t) {
		for _, fault := range []faulty.Fault{faulty.Stall, faulty.StallBody, faulty.Throttle} {
			if name == "stat" && fault == faulty.StallBody {
				continue // It needs no body.
			}
			ctx, cancel := context.WithCancel(t.Context())
			b.proxy.Inject(func(*http.Request) faulty.Fault {
				time.AfterFunc(10*time.Millisecond, cancel)
				return fault
			})
			if err := call(ctx); !errors.Is(err, context.Canceled) {
				t.Errorf("%s with fault %d: %v", name, fault, err)
			}
		}
	}
}

func (b behindProxy) testChangeWhileResuming(t *testing.T) {
	b.place.settings.Timeout = 20 * shortTimeout
	store, _ := b.place.open(t)
	for _, change := range []func(name string) error{
		func(name string) error { return os.WriteFile(name, randomBytes(3, len(b.data)), 0o600) },
		os.Remove,
	} {
		name := write(t, b.folder, theObject.Key, b.data)
		must(t, os.Chtimes(name, time.Time{}, time.Now().Add(-time.Hour)))
		b.inject(faulty.ShortBody)
		body, err := store.Read(t.Context(), theObject, 0, ToEnd)
		must(t, err)
		_, err = io.ReadFull(body, make([]byte, len(b.data)/2))
		must(t, err)
		must(t, change(name))
		_, err = io.ReadAll(body)
		wantError(t, err, sqlstate.ObjectInUse, "changed while")
		must(t, body.Close())
	}
}

// spoiledConn breaks or stalls once it has sent some bytes.
type spoiledConn struct {
	net.Conn
	left  *atomic.Int64
	spoil func(net.Conn)
}

func (c spoiledConn) Write(p []byte) (int, error) {
	if c.left.Add(-int64(len(p))) < 0 {
		c.spoil(c.Conn)
		return 0, net.ErrClosed
	}
	return c.Conn.Write(p)
}

func TestSFTPReconnects(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	folder, data := t.TempDir(), randomBytes(4, 2*sftpChunk+100)
	write(t, folder, "object", data)
	for name, spoil := range map[string]func(net.Conn){
		"broken":  func(c net.Conn) { _ = c.Close() },
		"stalled": func(net.Conn) { <-t.Context().Done() },
	} {
		// The first connection fails in its handshake, and the second in the file.
		var connections atomic.Int64
		p := serveRawSFTP(t, folder, func(c net.Conn) net.Conn {
			left := new(atomic.Int64)
			left.Store((connections.Add(1)-1)*sftpChunk*3/2 + 100)
			return spoiledConn{c, left, spoil}
		})
		p.settings.Timeout = 2 * shortTimeout
		got, err := p.read(t, "object")
		if err != nil || !bytes.Equal(got, data) || connections.Load() < 3 {
			t.Errorf("%s: got %d bytes and %v, over %d connections", name, len(got), err, connections.Load())
		}
	}
}

func TestFileChangesWhileOpen(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	folder := t.TempDir()
	for _, p := range []place{{location: folder}, serveRawSFTP(t, folder, func(c net.Conn) net.Conn { return c })} {
		store, prefix := p.open(t)
		for _, c := range []struct {
			text      string
			versioned bool
			want      sqlstate.Code
		}{{"be", false, sqlstate.IOError}, {"behind", true, sqlstate.ObjectInUse}} {
			must(t, os.Chtimes(write(t, folder, "file", []byte("before")), time.Time{}, time.Now().Add(-time.Hour)))
			object, err := store.Stat(t.Context(), prefix+"file")
			must(t, err)
			if !c.versioned {
				object.Version = ""
			}
			body, err := store.Read(t.Context(), object, 0, ToEnd)
			must(t, err)
			write(t, folder, "file", []byte(c.text))
			_, err = io.ReadAll(body)
			wantError(t, err, c.want, store.URL(object.Key))
			must(t, body.Close())
		}
	}
}

// FuzzListing gives the sorter a folder as a store would page it.
func FuzzListing(f *testing.F) {
	f.Add("a/ a.b a-c/ a-c.d a-c.e a0 b/ b!", uint8(1))
	f.Fuzz(func(t *testing.T, text string, pageSize uint8) {
		var want, got []string
		var objects []Object
		for _, key := range slices.Compact(slices.Sorted(strings.FieldsSeq(text))) {
			name, isFolder := strings.CutSuffix(key, "/")
			if name != "" && !strings.Contains(name, "/") {
				want, objects = append(want, name), append(objects, Object{Key: key, IsFolder: isFolder})
			}
		}
		var pages []page
		for chunk := range slices.Chunk(objects, max(int(pageSize), 1)) {
			pages = append(pages, page{chunk, "more"}, page{next: "more"})
		}
		order := sorter{folders: map[string]bool{}}
		for _, p := range append(pages, page{}) {
			ready, _ := order.add(p)
			for _, object := range ready {
				got = append(got, object.Key)
			}
		}
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
