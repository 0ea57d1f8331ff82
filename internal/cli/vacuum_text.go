package cli

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/job/vacuum"
	"github.com/pgsift/pgsift/internal/value/types"
)

// vacuumLines lays out a report for people. Its lines are not yet safe for a terminal.
func vacuumLines(report *vacuum.Report, horizonGiven bool) []string {
	if len(report.Tables) == 0 {
		return []string{fmt.Sprintf("Database %s has no tables to vacuum.", report.Database)}
	}
	lines := []string{fmt.Sprintf("What VACUUM would find in database %s, worst table first. Nothing was changed.", report.Database)}
	for _, t := range report.Tables {
		lines = append(lines, "", types.QuoteIdentifier(t.Schema)+"."+heapTitle(&t.Heap))
		lines = append(lines, heapLines("  ", &t.Heap, horizonGiven)...)
		if t.Toast != nil {
			lines = append(lines, labelled("  ", "TOAST", heapTitle(t.Toast)))
			lines = append(lines, heapLines("    ", t.Toast, horizonGiven)...)
		}
	}
	return lines
}

func heapTitle(h *vacuum.Heap) string {
	if h.Pages == 0 {
		return types.QuoteIdentifier(h.Name) + ": empty"
	}
	return fmt.Sprintf("%s: %s in %s", types.QuoteIdentifier(h.Name), sizeText(h.Bytes), counted(h.Pages, "page", "pages"))
}

func labelled(indent, label, text string) string { return fmt.Sprintf("%-17s%s", indent+label, text) }

func heapLines(indent string, h *vacuum.Heap, horizonGiven bool) (lines []string) {
	if h.Pages == 0 {
		return nil
	}
	add := func(label, format string, args ...any) {
		lines = append(lines, labelled(indent, label, fmt.Sprintf(format, args...)))
	}
	add("tuples", "%s live, %s removable, %s dead but not yet removable", grouped(h.Live), grouped(h.Removable), grouped(h.NotRemovable))
	if h.InDoubt > 0 {
		add("", "%s more inserted by prepared transactions", grouped(h.InDoubt))
	}
	if h.FreedBytes+h.NotRemovableBytes > 0 {
		add("dead space", "|%s|", strip(h.DeadShare))
	}
	if h.FreedBytes+h.TruncatedPages == 0 {
		add("VACUUM", "frees nothing")
	} else {
		add("VACUUM", "frees %s and truncates %s", sizeText(h.FreedBytes), counted(h.TruncatedPages, "page", "pages"))
	}
	if items := counted(h.DeadItems, "dead item id", "dead item ids"); h.IndexPasses > 0 {
		add("", "clears %s in %s", items, counted(int64(h.IndexPasses), "index pass", "index passes"))
	} else if h.DeadItems > 0 {
		add("", "clears %s", items)
	}
	if h.FullBytes > 0 {
		add("VACUUM FULL", "gives back about %s", sizeText(h.FullBytes))
	}
	if h.UnfrozenAge == nil {
		add("freezing", "no tuple needs it")
	} else {
		add("freezing", "the oldest unfrozen xid has age %s", grouped(int64(*h.UnfrozenAge)))
	}
	switch {
	case horizonGiven:
		add("horizon", "%d, from --oldest-xmin", h.OldestXmin)
	case len(h.HeldBy) > 0:
		add("horizon", "%d, held by %s", h.OldestXmin, strings.Join(h.HeldBy, " and "))
	}
	for _, index := range h.Indexes {
		outcome := "not read"
		if index.Entries != nil {
			outcome = fmt.Sprintf("%s, %s dead", counted(*index.Entries, "entry", "entries"), grouped(*index.DeadEntries))
		}
		add("index", "%s (%s, %s): %s", types.QuoteIdentifier(index.Name), index.Method, sizeText(index.Bytes), outcome)
	}
	return lines
}

// strip draws fractions as bars. The least that is not zero still shows.
func strip(shares []float64) string {
	bars := []rune(" ▁▂▃▄▅▆▇█")
	drawn := make([]rune, len(shares))
	for i, share := range shares {
		drawn[i] = bars[int(math.Ceil(min(share, 1)*float64(len(bars)-1)))]
	}
	return string(drawn)
}

func counted(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return grouped(n) + " " + many
}

// grouped prints a count with commas between its thousands.
func grouped(n int64) string {
	digits := []byte(strconv.FormatInt(n, 10))
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = slices.Insert(digits, at, ',')
	}
	return string(digits)
}
