package blob

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/storage/source"
)

const (
	// idleConnections is above the number of requests at once, so that none has to shake hands again.
	idleConnections = 64
	idleTimeout     = 90 * time.Second
)

// newHTTPClient trusts roots, or if that is nil the system's.
func newHTTPClient(settings Settings, roots *x509.CertPool) (*http.Client, error) {
	if settings.CAFile != "" {
		certificates, err := readSettingFile(settings.CAFile)
		if err != nil {
			return nil, err
		}
		if roots == nil {
			roots, err = x509.SystemCertPool()
		}
		if err != nil {
			roots = x509.NewCertPool()
		}
		if !roots.AppendCertsFromPEM(certificates) {
			return nil, badSetting("Name a file of certificates in PEM form.", "%q has no certificate", settings.CAFile)
		}
	}
	// With a TLS configuration of its own it speaks only HTTP/1.1. HTTP/2 would put
	// every request on one connection, and stores cap the rate of each.
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     &tls.Config{RootCAs: roots, InsecureSkipVerify: settings.SkipVerify},
		DisableCompression:  true,
		MaxIdleConnsPerHost: idleConnections,
		IdleConnTimeout:     idleTimeout,
	}
	// Following a redirect would give keys to another host.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: transport, CheckRedirect: stay}, nil
}

// readSettingFile reads a key or a certificate. Its absence must not pass for an object's.
func readSettingFile(name string) ([]byte, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, badSetting("Correct the setting that names it, or get read access to it.", "%v", source.FileError(name, err))
	}
	return text, nil
}

// cleanEndpoint returns a URL with no slash at its end. scheme is for one that has none.
func cleanEndpoint(endpoint, scheme string) (string, error) {
	endpoint = strings.TrimSpace(endpoint)
	if !IsURL(endpoint) {
		endpoint = scheme + "://" + endpoint
	}
	u, err := url.Parse(endpoint)
	if err != nil || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", badSetting("Write it as https://HOST or http://HOST:PORT, with no password or query.", "the store's endpoint is not a valid URL")
	}
	return strings.TrimRight(u.String(), "/"), nil
}

func rangeHeader(offset, length int64) string {
	if length == ToEnd {
		return fmt.Sprintf("bytes=%d-", offset)
	}
	return fmt.Sprintf("bytes=%d-%d", offset, offset+length-1)
}

// httpPart takes an answer with no Content-Range for the whole object.
func httpPart(body io.ReadCloser, contentRange string, contentLength *int64, version string) part {
	p := part{body: body, size: unknownSize, version: version}
	if contentRange == "" {
		if contentLength != nil {
			p.size = *contentLength
		}
		return p
	}
	var last int64
	var total string
	if _, err := fmt.Sscanf(contentRange, "bytes %d-%d/%s", &p.offset, &last, &total); err != nil {
		p.offset = -1
	}
	if size, err := strconv.ParseUint(total, 10, 63); err == nil {
		p.size = int64(size)
	}
	return p
}

// etagVersion drops the quotes, which a header has and a listing may not.
func etagVersion(etag string) string { return strings.Trim(strings.TrimPrefix(etag, "W/"), `"`) }

// optional returns nil for a zero, which the SDKs then do not send.
func optional[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

// valueOf returns a zero for what a server did not send.
func valueOf[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
