// Package faulty is an HTTP proxy on loopback that makes a store slow, far away or broken, and counts what passes.
package faulty

import (
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"
)

// Link is the network between a client and the store. The zero Link adds nothing.
type Link struct {
	// Latency is added to each request.
	Latency time.Duration
	// BytesPerSecond caps each connection.
	BytesPerSecond int64
}

// Fault is what goes wrong with one request.
type Fault int

// A client that tries again gets past each fault up to WrongLength.
const (
	None        Fault = iota
	Throttle          // status 503, with S3's SlowDown
	ServerError       // status 500
	Hangup            // the connection closes with no answer
	Stall             // no answer, until the client leaves
	StallBody         // half the body, and then nothing until the client leaves
	ShortBody         // half the body, and then the connection closes
	NoLength          // the whole body, with no Content-Length
	WrongLength       // half the body, which ends in good order with no Content-Length
	IgnoreRange       // status 200 and a body from offset 0, whatever was asked for
	Deny              // status 403
	NotFound          // status 404, as a web server says it, not a store
)

// Traffic is what has passed since the start, or Reset.
type Traffic struct {
	// Bytes counts those of the answers' bodies.
	Requests, Bytes int64
	// RoundTrips is the longest chain of requests in which each began after the one before had ended.
	RoundTrips int64
}

// Proxy stands in front of one server.
type Proxy struct {
	// URL is the endpoint to give the client.
	URL string

	target    *url.URL
	link      Link
	transport *http.Transport

	mu      sync.Mutex
	choose  func(*http.Request) Fault
	traffic Traffic
	// resets tells a request from before a Reset, which is not counted.
	resets int
	// ended is the longest chain whose last request has ended.
	ended int64
}

// NewProxy starts a proxy of an endpoint, which lasts until the test ends.
func NewProxy(t testing.TB, endpoint string, link Link) *Proxy {
	t.Helper()
	target, err := url.Parse(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	const idleConnections = 128
	p := &Proxy{target: target, link: link, transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: idleConnections}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	// Every stall ends with the test.
	server.Config.BaseContext = func(net.Listener) context.Context { return t.Context() }
	server.Start()
	p.URL = server.URL
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		p.transport.CloseIdleConnections()
	})
	return p
}

// Inject has choose, which is called for one request at a time, say what goes wrong from now on. nil ends that.
func (p *Proxy) Inject(choose func(*http.Request) Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.choose = choose
}

// Traffic returns the counts so far.
func (p *Proxy) Traffic() Traffic {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.traffic
}

// Reset starts the counts again.
func (p *Proxy) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traffic, p.ended = Traffic{}, 0
	p.resets++
}

// counter is called before bytes are sent, so that it comes before any request that they lead to.
type counter func(bytes int, areLast bool)

func (p *Proxy) begin(r *http.Request) (fault Fault, count counter) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.choose != nil {
		fault = p.choose(r)
	}
	chain, resets := p.ended+1, p.resets
	p.traffic.Requests++
	p.traffic.RoundTrips = max(p.traffic.RoundTrips, chain)
	return fault, func(bytes int, areLast bool) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if resets != p.resets {
			return
		}
		p.traffic.Bytes += int64(bytes)
		if areLast {
			p.ended = max(p.ended, chain)
		}
	}
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	fault, count := p.begin(r)
	defer count(0, true)
	sleep(r.Context(), p.link.Latency)
	switch fault {
	case Throttle:
		http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
	case ServerError:
		http.Error(w, "<Error><Code>InternalError</Code></Error>", http.StatusInternalServerError)
	case Deny:
		http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
	case NotFound:
		http.NotFound(w, r)
	case Stall:
		<-r.Context().Done()
		panic(http.ErrAbortHandler)
	case Hangup:
		panic(http.ErrAbortHandler)
	default:
		p.forward(w, r, fault, count)
	}
}

// forward keeps the request's Host, which is signed.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, fault Fault, count counter) {
	out := r.Clone(r.Context())
	out.RequestURI, out.URL.Scheme, out.URL.Host = "", p.target.Scheme, p.target.Host
	answer, err := p.transport.RoundTrip(out)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer answer.Body.Close() //nolint:errcheck // Nothing was written.
	maps.Copy(w.Header(), answer.Header)

	var body io.Reader = answer.Body
	length, status := answer.ContentLength, answer.StatusCode
	if fault == IgnoreRange && answer.Header.Get("Content-Range") != "" && status < http.StatusMultipleChoices {
		body, length = widen(w.Header(), body)
		status = http.StatusOK
	}
	if length == 0 || r.Method == http.MethodHead {
		fault = None // There is no body to spoil.
	}
	if fault == NoLength || fault == WrongLength {
		w.Header().Del("Content-Length")
	}
	if fault == StallBody || fault == ShortBody || fault == WrongLength {
		const someBytes = 50
		if length < 0 {
			length = 2 * someBytes
		}
		length /= 2
		body = io.LimitReader(body, length)
	}
	w.WriteHeader(status)
	p.send(r.Context(), w, body, length, count)
	if fault == StallBody || fault == ShortBody {
		_ = http.NewResponseController(w).Flush() // The client may have left.
		if fault == StallBody {
			<-r.Context().Done()
		}
		panic(http.ErrAbortHandler)
	}
}

// send copies a body at the link's rate. Its length is negative if it is not known.
func (p *Proxy) send(ctx context.Context, w http.ResponseWriter, body io.Reader, length int64, count counter) {
	buffer := make([]byte, 64<<10)
	start := time.Now()
	for sent := int64(0); ; {
		n, err := body.Read(buffer)
		sent += int64(n)
		if p.link.BytesPerSecond > 0 {
			due := time.Duration(float64(sent) / float64(p.link.BytesPerSecond) * float64(time.Second))
			sleep(ctx, due-time.Since(start))
		}
		count(n, sent == length || err != nil)
		if _, err := w.Write(buffer[:n]); err != nil {
			return
		}
		if err == io.EOF {
			return
		}
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		_ = http.NewResponseController(w).Flush() // The next write fails too.
	}
}

func sleep(ctx context.Context, d time.Duration) {
	if d <= 0 {
		return
	}
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
