package cli

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/job/churn"
)

const barWidth = 10

// churnLines lays out a report for people. Its lines are not yet safe for a terminal.
func churnLines(r *churn.Report) []string {
	lines := []string{fmt.Sprintf("Backend %d ran %s. Nothing was changed.", r.PID, counted(r.Queries, "query", "queries")), ""}
	add := func(label, text string) { lines = append(lines, labelled("  ", label, text)) }
	add("page faults", fmt.Sprintf("%.1f a query: about %.1f from allocator churn, %.1f from first touches of shared memory", r.Faults, r.ChurnFaults, r.SharedFaults))
	add("churn", sizeText(r.ChurnBytes)+" given back after a query, at most")
	add("system time", fmt.Sprintf("%.0f%% of the backend's processor time", 100*r.SystemShare))
	add("latency", fmt.Sprintf("%.3f ms", r.LatencyMS))
	add("idle memory", sizeText(r.IdleBytes)+" anonymous")
	add("allocator", r.Allocator)
	add("tuning", cmp.Or(strings.Join(assignments(r.CurrentEnv), " "), "none"))
	if r.MemoryCgroup == "" {
		add("memory cgroup", "none")
	} else {
		add("memory cgroup", r.MemoryCgroup+", which makes each fault dearer")
	}
	return append(lines, adviceLines(r)...)
}

func assignments(env map[string]string) (list []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

func adviceLines(r *churn.Report) []string {
	lines := append([]string{""}, strings.Split(strings.ReplaceAll(r.Verdict, ". ", ".\n"), "\n")...)
	if r.Recommended == nil {
		return lines
	}
	row := func(label, ours, thrifty string) {
		lines = append(lines, fmt.Sprintf("  %-32s%-14s%s", label, ours, thrifty))
	}
	sizes := func(label string, ours, thrifty int64) { row(label, sizeText(ours), sizeText(thrifty)) }
	a, b := r.Recommended, r.FromWorkMem
	enough := map[bool]string{true: "yes", false: "maybe not"}
	lines = append(lines, "")
	row("", "recommended", "from work_mem alone")
	sizes("trim threshold", a.TrimThreshold, b.TrimThreshold)
	sizes("mmap threshold", a.MmapThreshold, b.MmapThreshold)
	sizes("top pad", a.TopPad, b.TopPad)
	sizes(fmt.Sprintf("worst case, %d connections", r.MaxConnections), a.WorstCase, b.WorstCase)
	row("holds what this query churns", enough[a.Enough], enough[b.Enough])
	return append(lines, "",
		"The worst case is free memory that idle backends keep. To apply the recommendation,",
		"use one of these and restart the server.", "",
		"systemd (systemctl edit the server's unit):",
		"  [Service]",
		"  Environment=GLIBC_TUNABLES="+a.Tunables,
		"Debian and Ubuntu (/etc/postgresql/VERSION/CLUSTER/environment):",
		"  GLIBC_TUNABLES = '"+a.Tunables+"'",
		"Docker:",
		"  docker run -e GLIBC_TUNABLES="+a.Tunables+" ...")
}

func sweepLines(r *churn.SweepReport) []string {
	var most churn.Trial
	for _, t := range r.Trials {
		most.Throughput, most.Faults, most.IdleBytes = max(most.Throughput, t.Throughput), max(most.Faults, t.Faults), max(most.IdleBytes, t.IdleBytes)
	}
	lines := []string{
		fmt.Sprintf("Medians of %s on a copy. The cluster itself was not changed.", counted(int64(r.Rounds), "round", "rounds")), "",
		fmt.Sprintf("%-18s%-28s%-22s%s", "setting", "queries a second", "faults a query", "idle memory"),
	}
	for _, t := range r.Trials {
		lines = append(lines, fmt.Sprintf("%-18s%s %8.1f %5.2fx  %s %9.1f  %s %s", t.Name,
			bar(t.Throughput, most.Throughput), t.Throughput, t.Throughput/r.Trials[0].Throughput,
			bar(t.Faults, max(most.Faults, barWidth)), t.Faults, bar(float64(t.IdleBytes), float64(most.IdleBytes)), sizeText(t.IdleBytes)))
	}
	lines = append(lines, "", fmt.Sprintf("Noise: the two defaults differ by up to %.1f%% in a round. Trust only differences well above that.", 100*r.Noise))
	return append(lines, adviceLines(&r.Report)...)
}

func bar(value, most float64) string {
	filled := 0
	if most > 0 {
		filled = int(math.Round(barWidth * value / most))
	}
	return strings.Repeat("█", filled) + strings.Repeat("·", barWidth-filled)
}
