package churn

import (
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// minChurnFaults is where churn starts to cost more than a few microseconds.
	minChurnFaults = 8
	// MinRetain is the least trim threshold that is worth a restart.
	MinRetain = 1 << 20
	// These two are glibc's own.
	maxMmapThreshold = 32 << 20
	defaultTopPad    = 128 << 10
)

// Setting is a tuning of glibc's malloc.
type Setting struct {
	// TrimThreshold is also the most free memory that a backend keeps at the top of its heap.
	TrimThreshold int64 `json:"trim_threshold_bytes"`
	MmapThreshold int64 `json:"mmap_threshold_bytes"`
	TopPad        int64 `json:"top_pad_bytes"`
	// WorstCase is TrimThreshold times max_connections.
	WorstCase int64 `json:"worst_case_bytes"`
	// Enough is set if all that the query churns fits with room to spare.
	Enough   bool   `json:"enough"`
	Tunables string `json:"glibc_tunables"`
}

var (
	ownTunable  = regexp.MustCompile(`^(glibc\.malloc\.(trim_threshold|mmap_threshold|top_pad)=|$)`)
	trimTunable = regexp.MustCompile(`trim_threshold=(\w+)`)
	mmapTunable = regexp.MustCompile(`mmap_threshold=(\w+)`)
)

func thresholds(trim int64) string {
	return fmt.Sprintf("glibc.malloc.trim_threshold=%d:glibc.malloc.mmap_threshold=%d", trim, min(trim/2, maxMmapThreshold))
}

func topPad(pad int64) string { return fmt.Sprint("glibc.malloc.top_pad=", pad) }

func usualPad(trim int64) int64 { return max(trim/16, defaultTopPad) }

func (r *Report) setting(trim, pad int64) *Setting {
	s := &Setting{
		TrimThreshold: trim, MmapThreshold: min(trim/2, maxMmapThreshold), TopPad: pad,
		WorstCase: trim * r.MaxConnections, Enough: trim/2 >= r.ChurnBytes,
	}
	others := slices.DeleteFunc(strings.Split(r.CurrentEnv[tunablesVariable], ":"), ownTunable.MatchString)
	s.Tunables = strings.Join(append(others, thresholds(trim), topPad(s.TopPad)), ":")
	return s
}

// current returns a threshold that is set already, or 0.
func (r *Report) current(tunable *regexp.Regexp, olderVariable string) int64 {
	text := r.CurrentEnv[olderVariable]
	if found := tunable.FindStringSubmatch(r.CurrentEnv[tunablesVariable]); found != nil {
		text = found[1]
	}
	value, _ := strconv.ParseInt(text, 0, 64)
	return value
}

func (r *Report) advise(maxRetain int64) {
	// Any one block of the churn must stay below the mmap threshold, which is half of this. The rest is a margin.
	wanted := max(int64(1)<<bits.Len64(uint64(r.ChurnBytes*5/2)), MinRetain)
	trim, thrifty := min(wanted, maxRetain), min(max(r.WorkMem, MinRetain), maxRetain)
	pad := usualPad(trim)
	if trim < r.ChurnBytes+pad {
		// The heap will still be trimmed, and then only the pad stays.
		pad = trim
	}
	best := r.setting(trim, pad)
	r.RecommendedEnv = map[string]string{}
	switch {
	case r.ChurnFaults < minChurnFaults && r.SharedFaults >= minChurnFaults:
		r.Verdict = "Nothing to gain from malloc: the faults are first touches of shared memory. Those on shared buffers fade as a connection ages, or with huge_pages. A parallel query maps new memory every time."
	case r.ChurnFaults < minChurnFaults:
		r.Verdict = "Nothing to gain: the allocator keeps the memory that this query uses."
	case r.Allocator == jemalloc:
		r.Verdict = "The query churns memory, but jemalloc ignores glibc's settings. See dirty_decay_ms and oversize_threshold in its MALLOC_CONF."
	case r.Allocator != glibc:
		r.Verdict = fmt.Sprintf("The query churns memory, but the allocator (%s) ignores glibc's settings. Try a build of PostgreSQL on glibc's malloc, or jemalloc.", r.Allocator)
	case r.current(trimTunable, "MALLOC_TRIM_THRESHOLD_") >= best.TrimThreshold && r.current(mmapTunable, "MALLOC_MMAP_THRESHOLD_") >= best.MmapThreshold:
		r.Verdict = "The query churns memory, but the thresholds are already as high as --max-retain allows or glibc can use. Raise --max-retain, or lower work_mem."
	default:
		r.Recommended, r.FromWorkMem = best, r.setting(thrifty, usualPad(thrifty))
		r.RecommendedEnv[tunablesVariable] = best.Tunables
		r.Verdict = "After each query malloc gives memory back to the kernel, and the next query faults it in again."
		if !best.Enough {
			r.Verdict += " It churns too much for --max-retain, so expect only part of the gain."
		} else if r.ChurnBytes > maxMmapThreshold {
			r.Verdict += " Any single block over 32 MB will still be given back."
		}
	}
}
