package bench

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/faulty"
)

// distantBucket is how far away a cloud's storage is from a machine in its region.
var distantBucket = faulty.Link{Latency: 20 * time.Millisecond, BytesPerSecond: 100e6}

// bucket is a folder behind a distant S3 endpoint.
type bucket struct {
	proxy       *faulty.Proxy
	front       *url.URL
	certificate string
	stored      int64
}

func serveBucket(b *testing.B, dir string) *bucket {
	k := &bucket{proxy: faulty.NewProxy(b, pgtest.ServeUnsignedS3(b, dir), distantBucket), stored: bytesUnder(b, dir)}
	k.front, k.certificate = behindTLS(b, k.proxy.URL, dir)
	return k
}

// measure reports a command's time and traffic with an empty cache, and returns the time in milliseconds.
func (k *bucket) measure(b *testing.B, want string, args ...string) float64 {
	times := make([][]float64, 1)
	for range 1 + rounds {
		cache := filepath.Join(b.TempDir(), "cache")
		cmd := pgsift("s3://"+pgtest.S3Bucket, append([]string{"--cache-dir", cache, "--format=copy"}, args...)...)
		cmd.Env = append(pgtest.S3Environment(k.front.String()), "AWS_CA_BUNDLE="+k.certificate)
		var notices strings.Builder
		cmd.Stderr = &notices
		k.proxy.Reset()
		start := time.Now()
		got, err := cmd.Output()
		times[0] = append(times[0], time.Since(start).Seconds()*1000)
		if err != nil || string(got) != want {
			b.Fatalf("pgsift printed %q (%v: %s), and PostgreSQL %q", got, err, &notices, want)
		}
		must(b, os.RemoveAll(cache))
	}
	ours, traffic := mediansAfterWarmUp(times)[0], k.proxy.Traffic()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours, "pgsift-ms")
	b.ReportMetric(float64(traffic.Bytes)/1e6, "MB")
	b.ReportMetric(100*float64(traffic.Bytes)/float64(k.stored), "%-of-repository")
	b.ReportMetric(float64(traffic.Requests), "requests")
	b.ReportMetric(float64(traffic.RoundTrips), "round-trips")
	return ours
}

// BenchmarkRepository reads the workload's cluster from a distant bucket, with an empty cache: from a pgBackRest repository with
// blocks and zstd, and from WAL-G's layout with lz4. The peer is one pgbackrest restore on both cores, the server's start, and the query.
func BenchmarkRepository(b *testing.B) {
	tool, walg := backedUp(b)
	buckets := map[string]*bucket{"pgbackrest": serveBucket(b, tool.Dir), "wal-g": serveBucket(b, walg)}
	peer, restored := restoreFromBucket(b, tool, buckets["pgbackrest"].front)
	const scattered = "SELECT sum(v) FROM t WHERE g IN (7, 8)"
	for _, query := range []struct{ name, settings, sql string }{
		{"row", "", firstRow},
		{"scan", "", "SELECT sum(v) FROM t"},
		{"page-order", "SET enable_seqscan = off; SET enable_indexscan = off;", scattered},
		{"index-order", "SET enable_seqscan = off; SET enable_bitmapscan = off;", scattered},
	} {
		start := time.Now()
		want, err := psql(b, peer, "-c", query.sql).Output()
		must(b, err)
		theirs := (restored + time.Since(start)).Seconds() * 1000
		for _, layout := range slices.Sorted(maps.Keys(buckets)) {
			b.Run(layout+"/"+query.name, func(b *testing.B) {
				ours := buckets[layout].measure(b, string(want), "-c", query.settings+query.sql)
				b.ReportMetric(theirs, "restore-ms")
				b.ReportMetric(theirs/ours, "x-sooner")
			})
		}
	}
}

func newBlockRepository(b *testing.B) *pgtest.PgBackRest {
	return pgtest.NewPgBackRest(b, "repo1-bundle=y", "repo1-block=y", "compress-type=zst", "process-max=2")
}

func backUp(b *testing.B, tool *pgtest.PgBackRest, server *pgtest.Server) {
	tool.Attach(b, server)
	tool.Run(b, "stanza-create")
	tool.Run(b, "backup", "--type=full")
}

func backedUp(b *testing.B) (tool *pgtest.PgBackRest, walg string) {
	tool = newBlockRepository(b)
	primary := &scope{B: b}
	defer primary.end()
	server := pgtest.StartCopy(primary, dataDir(b), tool.Archiving())
	backUp(b, tool, server)
	plain := filepath.Join(pgtest.TempDir(primary), "backup")
	must(b, server.Command(b, "pg_basebackup", "-D", plain, "--checkpoint=fast", "--no-manifest", "--no-sync").Run())
	return tool, inLayoutOfWALG(b, plain)
}

// behindTLS returns an endpoint that leads to another, and the file of its certificate. pgBackRest speaks nothing but HTTPS.
func behindTLS(b *testing.B, endpoint, dir string) (front *url.URL, certificate string) {
	target, err := url.Parse(endpoint)
	must(b, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		startAtEntry(r.URL, dir)
		forward.ServeHTTP(w, r)
	}))
	b.Cleanup(server.Close)
	certificate = filepath.Join(b.TempDir(), "certificate.pem")
	must(b, os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	front, err = url.Parse(server.URL)
	must(b, err)
	return front, certificate
}

// startAtEntry makes a listing start where S3's would. The server here ignores a start-after that is no entry's key.
func startAtEntry(request *url.URL, dir string) {
	query := request.Query()
	prefix, after := query.Get("prefix"), query.Get("start-after")
	if after == "" || query.Has("continuation-token") {
		return
	}
	entries, _ := os.ReadDir(filepath.Join(dir, prefix)) // A folder that is missing is empty.
	for _, entry := range entries {
		key := prefix + entry.Name()
		if entry.IsDir() {
			key += "/"
		}
		if key <= after {
			query.Set("continuation-token", base64.URLEncoding.EncodeToString([]byte(key)))
		}
	}
	request.RawQuery = query.Encode()
}

// restoreFromBucket returns a server that has recovered, and how long that and the restore took.
func restoreFromBucket(b *testing.B, tool *pgtest.PgBackRest, endpoint *url.URL) (*pgtest.Server, time.Duration) {
	settings, err := os.ReadFile(tool.ConfigFile)
	must(b, err)
	settings = fmt.Appendf(settings, "repo1-type=s3\nrepo1-path=/\nrepo1-s3-bucket=%s\nrepo1-s3-endpoint=%s\nrepo1-s3-region=us-east-1\n"+
		"repo1-s3-uri-style=path\nrepo1-s3-key=%s\nrepo1-s3-key-secret=%s\nrepo1-storage-verify-tls=n\n",
		pgtest.S3Bucket, endpoint.Host, pgtest.S3AccessKey, pgtest.S3SecretKey)
	must(b, os.WriteFile(tool.ConfigFile, settings, 0o644))
	start := time.Now()
	dir := tool.Restore(b, "--type=immediate", "--target-action=promote")
	restored := time.Since(start)
	// The copy that the server starts on is not counted.
	peer := pgtest.StartCopy(b, dir, pgtest.Config("archive_mode=off", "shared_buffers=4GB", "dynamic_shared_memory_type=posix"))
	started := number(b, peer.Connect(b, "postgres"), "SELECT extract(epoch FROM now() - pg_postmaster_start_time())")
	return peer, restored + time.Duration(started*float64(time.Second))
}

func bytesUnder(b *testing.B, dir string) (total int64) {
	must(b, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			total += info.Size()
		}
		return err
	}))
	return total
}
