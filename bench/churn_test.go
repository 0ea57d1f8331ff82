package bench

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/pgsift/pgsift/internal/job/churn"
	"github.com/pgsift/pgsift/internal/pgtest"
)

// BenchmarkChurn runs pgsift churn against PostgreSQL as it comes, and again with what that recommends.
func BenchmarkChurn(b *testing.B) {
	dir := dataDir(b)
	settings := pgtest.Config("shared_buffers=128MB", "work_mem=4MB", "dynamic_shared_memory_type=posix")
	server := pgtest.StartCopy(b, dir, settings)
	// Otherwise the kernel would write the copy out during the rounds.
	must(b, exec.Command("sync").Run())

	if r := runChurn(b, server, "-c", "SELECT 1"); len(r.RecommendedEnv) > 0 {
		b.Errorf("SELECT 1 is advised %v", r.RecommendedEnv)
	}
	for _, name := range []string{"partitions", "bitmap-and"} {
		b.Run(name, func(b *testing.B) {
			script := filepath.Join("queries", name+".sql")
			plain := runChurn(b, server, "-f", script)
			if plain.Recommended == nil {
				b.Fatalf("nothing is recommended: %+v", plain)
			}
			tunedServer := pgtest.StartCopy(b, dir, settings, pgtest.Env("GLIBC_TUNABLES="+plain.RecommendedEnv["GLIBC_TUNABLES"]))
			must(b, exec.Command("sync").Run())

			times := make([][]float64, 2)
			for range 1 + rounds {
				for i, s := range []*pgtest.Server{server, tunedServer} {
					times[i] = append(times[i], runChurn(b, s, "-f", script, "-T", "400ms").LatencyMS)
				}
			}
			tuned := runChurn(b, tunedServer, "-f", script)
			if tuned.Faults*10 > plain.Faults || tuned.Recommended != nil {
				b.Errorf("before: %+v\nafter: %+v", plain, tuned)
			}
			ms := mediansAfterWarmUp(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(plain.Recommended.TrimThreshold>>20), "trim-MB")
			b.ReportMetric(float64(plain.ChurnBytes>>10), "churn-kB")
			b.ReportMetric(plain.Faults, "default-faults")
			b.ReportMetric(tuned.Faults, "tuned-faults")
			b.ReportMetric(float64(plain.IdleBytes>>10), "default-idle-kB")
			b.ReportMetric(float64(tuned.IdleBytes>>10), "tuned-idle-kB")
			b.ReportMetric(ms[0], "default-ms")
			b.ReportMetric(ms[1], "tuned-ms")
			b.ReportMetric(ms[0]/ms[1], "x-faster")
		})
	}
}

func runChurn(b *testing.B, server *pgtest.Server, args ...string) (report churn.Report) {
	var messages bytes.Buffer
	cmd := exec.Command(program, append([]string{"churn", "--json", "-T", "2s", "postgres"}, args...)...)
	cmd.Env, cmd.Stderr = server.Command(b, "psql").Env, &messages
	out, err := cmd.Output()
	if err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, &messages)
	}
	must(b, json.Unmarshal(out, &report))
	return report
}
