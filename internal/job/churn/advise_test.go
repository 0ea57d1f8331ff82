package churn

import (
	"maps"
	"strings"
	"testing"
)

func TestAdvice(t *testing.T) {
	const mb = 1 << 20
	for name, c := range map[string]struct {
		allocator, tunables string
		churn, maxRetain    int64
		want, verdict       string
	}{
		"sized":    {glibc, "", 5 * mb, 64 * mb, thresholds(16*mb) + ":" + topPad(mb), "gives memory back"},
		"merged":   {glibc, "glibc.malloc.top_pad=1:glibc.pthread.rseq=0", mb, 64 * mb, "glibc.pthread.rseq=0:" + thresholds(4*mb) + ":" + topPad(mb/4), ""},
		"bounded":  {glibc, "", 100 * mb, 8 * mb, thresholds(8*mb) + ":" + topPad(8*mb), "only part"},
		"limit":    {glibc, "", 100 * mb, 1024 * mb, "glibc.malloc.trim_threshold=268435456:glibc.malloc.mmap_threshold=33554432:" + topPad(16*mb), "32 MB"},
		"tuned":    {glibc, thresholds(64 * mb), 100 * mb, 64 * mb, "", "already"},
		"musl":     {musl, "", mb, 64 * mb, "", "musl"},
		"jemalloc": {jemalloc, "", mb, 64 * mb, "", "MALLOC_CONF"},
		"no churn": {glibc, "", 0, 64 * mb, "", "Nothing to gain"},
	} {
		r := Report{Allocator: c.allocator, CurrentEnv: map[string]string{tunablesVariable: c.tunables}, ChurnBytes: c.churn, ChurnFaults: float64(c.churn / pageBytes)}
		r.advise(c.maxRetain)
		if r.RecommendedEnv[tunablesVariable] != c.want || !strings.Contains(r.Verdict, c.verdict) {
			t.Errorf("%s: %v: %s", name, r.RecommendedEnv, r.Verdict)
		}
	}
}

func TestReadingProcessFiles(t *testing.T) {
	for mappings, want := range map[string]string{
		"/usr/lib/libc.so.6\n": glibc, "/lib64/libc-2.28.so\n": glibc, "/lib/ld-musl-x86_64.so.1\n": musl,
		"/usr/lib/libc.so.6\n/usr/lib/libjemalloc.so.2\n": jemalloc, "/opt/postgres\n": unknown,
	} {
		if got := allocatorIn(mappings); got != want {
			t.Errorf("%q: got %s, want %s", mappings, got, want)
		}
	}
	got := tuningIn("PGPASSWORD=x\x00GLIBC_TUNABLES=glibc.a=1\x00glibc.b=2\x00MALLOC_TOP_PAD_=3\x00")
	if !maps.Equal(got, map[string]string{tunablesVariable: "glibc.a=1:glibc.b=2", "MALLOC_TOP_PAD_": "3"}) {
		t.Errorf("tuning: %v", got)
	}
	for cgroups, want := range map[string]string{"4:cpu,memory:/db\n0::/\n": "/db", "4:memory:/\n0::/db\n": "", "": ""} {
		if got := memoryCgroupIn(cgroups); got != want {
			t.Errorf("%q: got %q, want %q", cgroups, got, want)
		}
	}
}
