package faulty

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

func TestRoundTrips(t *testing.T) {
	const rounds, atOnce = 3, 4
	// The server answers none of a round until it has them all.
	var arrived sync.WaitGroup
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		arrived.Done()
		arrived.Wait()
		_, _ = io.WriteString(w, "12345")
	}))
	defer server.Close()
	proxy := NewProxy(t, server.URL, Link{Latency: time.Millisecond, BytesPerSecond: 5000})
	for range 2 {
		proxy.Reset()
		for range rounds {
			var clients sync.WaitGroup
			arrived.Add(atOnce)
			for range atOnce {
				clients.Go(func() {
					answer, err := http.Get(proxy.URL)
					if err == nil {
						_, _ = io.Copy(io.Discard, answer.Body)
						_ = answer.Body.Close()
					}
				})
			}
			clients.Wait()
		}
		want := Traffic{Requests: rounds * atOnce, Bytes: 5 * rounds * atOnce, RoundTrips: rounds}
		if got := proxy.Traffic(); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
