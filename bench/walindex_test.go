package bench

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
)

// BenchmarkWALIndex times the first row by key from a base backup with much WAL after it, with an empty cache and with the index
// cached, then a second moment in one process, and history. PGSIFT_BENCH_WAL lists the sizes in MB, by default "1024 10240".
func BenchmarkWALIndex(b *testing.B) {
	for size := range strings.FieldsSeq(cmp.Or(os.Getenv("PGSIFT_BENCH_WAL"), "1024 10240")) {
		b.Run(size+"MB", func(b *testing.B) {
			megabytes, err := strconv.ParseFloat(size, 64)
			must(b, err)
			backup := backupWithWAL(b, megabytes*(1<<20))
			must(b, exec.Command("sync").Run())
			query := func(cache string) *exec.Cmd {
				return pgsift(backup, "--cache-dir", cache, "--format=copy", "-c", firstRow)
			}
			warm, cold := b.TempDir(), filepath.Join(b.TempDir(), "cache")
			uncached := func() *exec.Cmd {
				must(b, os.RemoveAll(cold))
				return query(cold)
			}
			ms := timings(b, uncached, func() *exec.Cmd { return query(warm) }, func() *exec.Cmd {
				return exec.Command(program, "history", "-D", backup, "--cache-dir", warm)
			})
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ms[0], "first-row-ms")
			b.ReportMetric(ms[1], "cached-first-row-ms")
			b.ReportMetric(ms[2], "cached-history-ms")
			b.ReportMetric(secondMoment(b, backup, warm), "second-moment-ms")
			b.ReportMetric(peakAnonymousMB(b, uncached(), time.Millisecond), "anon-MB")
			b.ReportMetric(megabytesIn(b, warm), "index-MB")
		})
	}
}

// secondMoment returns the median time that an open place takes to give a moment, of several spread over the WAL.
func secondMoment(b *testing.B, backup, cache string) float64 {
	place, err := image.OpenPlace(backup, image.Options{CacheDir: cache})
	must(b, err)
	defer func() { must(b, place.Close()) }()
	first, err := place.At(moment.Moment{})
	must(b, err)
	defer func() { must(b, first.Close()) }()
	wal, err := place.WAL(moment.Moment{})
	must(b, err)
	var commits []uint32
	for end := range wal.Index.Ends(wal.Consistent, wal.Index.To) {
		commits = append(commits, end.XID)
	}
	var ms []float64
	for i := range rounds {
		at, err := moment.Parse(fmt.Sprint("before:", commits[(2*i+1)*len(commits)/(2*rounds)]))
		must(b, err)
		start := time.Now()
		second, err := place.At(at)
		ms = append(ms, time.Since(start).Seconds()*1000)
		must(b, err)
		must(b, second.Close())
	}
	return median(ms)
}

func megabytesIn(b *testing.B, dir string) (megabytes float64) {
	must(b, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			megabytes += float64(info.Size()) / (1 << 20)
		}
		return err
	}))
	return megabytes
}
