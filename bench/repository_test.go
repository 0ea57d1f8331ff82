package bench

import (
	"encoding/pem"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/faulty"
)

// distantBucket is how far away a cloud's storage is from a machine in its region.
var distantBucket = faulty.Link{Latency: 20 * time.Millisecond, BytesPerSecond: 100e6}

// BenchmarkRepository reads the workload's cluster from a pgBackRest repository with blocks and zstd, in a distant
// bucket, with an empty cache. The peer is one restore on both cores, the server's start, and the query.
func BenchmarkRepository(b *testing.B) {
	tool := backedUp(b)
	proxy := faulty.NewProxy(b, pgtest.ServeS3(b, tool.Dir), distantBucket)
	front, certificate := behindTLS(b, proxy.URL)
	peer, restored := restoreFromBucket(b, tool, front)
	stored := bytesUnder(b, tool.Dir)
	for _, query := range []struct{ name, sql string }{
		{"row", firstRow},
		{"scan", "SELECT sum(v) FROM t"},
		{"bitmap", "SELECT sum(v) FROM t WHERE g = 7"},
	} {
		start := time.Now()
		want, err := psql(b, peer, "-c", query.sql).Output()
		must(b, err)
		theirs := (restored + time.Since(start)).Seconds() * 1000
		b.Run(query.name, func(b *testing.B) {
			times := make([][]float64, 1)
			for range 1 + rounds {
				cmd := pgsift("s3://"+pgtest.S3Bucket, "--cache-dir", b.TempDir(), "--format=copy", "-c", query.sql)
				cmd.Env = append(pgtest.S3Environment(front.String()), "AWS_CA_BUNDLE="+certificate)
				proxy.Reset()
				start := time.Now()
				got, err := cmd.Output()
				times[0] = append(times[0], time.Since(start).Seconds()*1000)
				if err != nil || string(got) != string(want) {
					b.Fatalf("pgsift printed %q (%v), and PostgreSQL %q", got, err, want)
				}
			}
			ours, traffic := mediansAfterWarmUp(times)[0], proxy.Traffic()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours, "pgsift-ms")
			b.ReportMetric(theirs, "restore-ms")
			b.ReportMetric(theirs/ours, "x-sooner")
			b.ReportMetric(100*float64(traffic.Bytes)/float64(stored), "%-of-repository")
			b.ReportMetric(float64(traffic.Requests), "requests")
			b.ReportMetric(float64(traffic.RoundTrips), "round-trips")
		})
	}
}

func backedUp(b *testing.B) *pgtest.PgBackRest {
	tool := pgtest.NewPgBackRest(b, "repo1-bundle=y", "repo1-block=y", "compress-type=zst", "process-max=2")
	primary := &scope{B: b}
	defer primary.end()
	server := pgtest.StartCopy(primary, dataDir(b), tool.Archiving())
	tool.Attach(b, server)
	tool.Run(b, "stanza-create")
	tool.Run(b, "backup", "--type=full")
	return tool
}

// behindTLS returns an endpoint that leads to another, and the file of its certificate. pgBackRest speaks nothing but HTTPS.
func behindTLS(b *testing.B, endpoint string) (front *url.URL, certificate string) {
	target, err := url.Parse(endpoint)
	must(b, err)
	server := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(target))
	b.Cleanup(server.Close)
	certificate = filepath.Join(b.TempDir(), "certificate.pem")
	must(b, os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	front, err = url.Parse(server.URL)
	must(b, err)
	return front, certificate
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
