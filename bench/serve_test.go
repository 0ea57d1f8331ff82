package bench

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgsift/pgsift/internal/pgtest"
)

// serving is a running "pgsift serve".
type serving struct {
	*exec.Cmd
	url string
}

func serve(b *testing.B, dir string) serving {
	cmd := exec.Command(program, "serve", "-D", dir, "-d", "postgres", "--listen", "127.0.0.1:0")
	cmd.Env = append(os.Environ(), "PGSIFT_PASSWORD=")
	out, err := cmd.StdoutPipe()
	must(b, err)
	must(b, cmd.Start())
	b.Cleanup(func() { must(b, errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait())) })
	url, err := bufio.NewReader(out).ReadString('\n')
	must(b, err)
	return serving{cmd, strings.TrimSpace(url) + "?options=-cwork_mem%3D" + workMem}
}

var pgbenchReport = regexp.MustCompile(`(?s)actually processed: (\d+).*failed transactions: 0 .*tps = ([\d.]+)`)

// pgbench runs a workload, in which no query may fail.
func pgbench(b *testing.B, url, workload, mode string, clients, seconds int) (queries, perSecond float64) {
	out, err := exec.Command(pgtest.Program(b, pgtest.DefaultMajor, "pgbench"), "--no-vacuum", "--protocol", mode,
		"--client", strconv.Itoa(clients), "--time", strconv.Itoa(seconds), "--file", "queries/"+workload+".sql", url).CombinedOutput()
	report := pgbenchReport.FindSubmatch(out)
	if err != nil || report == nil {
		b.Fatalf("pgbench: %v\n%s", err, out)
	}
	_, err = fmt.Sscan(string(bytes.Join(report[1:], []byte(" "))), &queries, &perSecond)
	must(b, err)
	return queries, perSecond
}

func (s serving) pageFaults(b *testing.B) float64 {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.Process.Pid))
	must(b, err)
	// After the program's name, these are the minor and the major faults.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	var minor, major float64
	_, err = fmt.Sscan(fields[7]+" "+fields[9], &minor, &major)
	must(b, err)
	return minor + major
}

func (s serving) run(b *testing.B, sql string) {
	c, err := pgconn.Connect(b.Context(), s.url)
	must(b, err)
	b.Cleanup(func() { must(b, c.Close(context.Background())) })
	must(b, c.Exec(b.Context(), sql).Close())
}

// BenchmarkServeModes gives each workload's queries a second with 2 clients, in each of pgbench's protocols.
func BenchmarkServeModes(b *testing.B) {
	s := serve(b, dataDir(b))
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			pgbench(b, s.url, w.name, "prepared", 2, 2)
			b.ReportMetric(0, "ns/op")
			for _, mode := range []string{"simple", "extended", "prepared"} {
				_, perSecond := pgbench(b, s.url, w.name, mode, 2, 3)
				b.ReportMetric(perSecond, mode+"-tps")
			}
		})
	}
}

// BenchmarkServeManyClients compares a minute of btree from 96 clients with 2 clients.
func BenchmarkServeManyClients(b *testing.B) {
	s := serve(b, dataDir(b))
	// The first use of a mapped page is a fault too.
	pgbench(b, s.url, "btree", "prepared", 2, 10)
	_, few := pgbench(b, s.url, "btree", "prepared", 2, 10)
	before := s.pageFaults(b)
	queries, many := pgbench(b, s.url, "btree", "prepared", 96, 60)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(few, "2-clients-tps")
	b.ReportMetric(many, "96-clients-tps")
	b.ReportMetric(100*many/few, "percent")
	b.ReportMetric((s.pageFaults(b)-before)/queries, "faults/query")
}

// BenchmarkServeIdle gives the cost of 500 connections that have each run btree,
// at once and after ten seconds, and then all memory ten seconds after a large sort.
func BenchmarkServeIdle(b *testing.B) {
	const connections, pause = 500, 10 * time.Second
	s, btree := serve(b, dataDir(b)), expand(b, "btree", 1)
	memory := func(after time.Duration) float64 {
		time.Sleep(after)
		mb, _ := anonymousMB(b, s.Cmd)
		return mb
	}
	s.run(b, btree)
	before := memory(pause)
	for range connections {
		s.run(b, btree)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((memory(0)-before)*1024/connections, "fresh-kB/connection")
	b.ReportMetric((memory(pause)-before)*1024/connections, "idle-kB/connection")
	s.run(b, expand(b, "sort-32", 1))
	b.ReportMetric(memory(0), "after-sort-MB")
	b.ReportMetric(memory(pause), "idle-MB")
}
