package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/job/history"
)

func TestTheAccidentStandsOut(t *testing.T) {
	start, chart := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC), newRowChart(80)
	for minute := range 300 {
		change := history.Change{Updated: 10}
		switch minute {
		case 100:
			change.Event = history.Truncated
		case 240:
			change.Deleted = 49090
		}
		chart.add(&history.Transaction{XID: uint32(1000 + minute), Time: start.Add(time.Duration(minute) * time.Minute), Changes: []history.Change{change}})
	}
	const want = `
      49,180                           █
                                       █
                                       █
        rows ▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁█▁▁▁▁▁▁▁
             ───────────×──────────────▲───────
             09:00:00                  13:59:00
             ▲ transaction 1240, with 49,100 rows  × a table is dropped or truncated`
	if got := strings.Join(chart.lines(func(t time.Time) string { return t.Format(time.TimeOnly) }), "\n"); got != want {
		t.Errorf("the chart is%s\nwant%s", got, want)
	}
}
