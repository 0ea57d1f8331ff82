package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/repository/reach"
)

const (
	stripMargin         = 13
	minStrip, maxStrip  = 50, 100
	inReach, outOfReach = '█', '·'
)

// timeAxis spreads the time between two moments over some number of columns.
type timeAxis struct {
	from, to time.Time
	columns  int
}

func (s timeAxis) column(moment time.Time) int {
	return int(float64(s.columns-1) * moment.Sub(s.from).Seconds() / s.to.Sub(s.from).Seconds())
}

func (s timeAxis) blank(fill rune) []rune { return slices.Repeat([]rune{fill}, s.columns) }

// spanRow shows a break between two spans however short it is, unless that would hide the first.
func (s timeAxis) spanRow(spans []reach.Span) string {
	row := s.blank(outOfReach)
	for i, span := range spans {
		if span.From.IsZero() {
			continue
		}
		first, last := s.column(span.From), s.column(cmp.Or(span.To, s.to))
		if i+1 < len(spans) && !spans[i+1].From.IsZero() {
			last = min(last, s.column(spans[i+1].From)-2)
		}
		for column := first; column <= max(first, last); column++ {
			row[column] = inReach
		}
	}
	return string(row)
}

func (s timeAxis) backupRow(backups []reach.Backup) string {
	row := s.blank(' ')
	for _, b := range backups {
		ended := cmp.Or(b.Ended, b.Began)
		switch {
		case ended.IsZero():
		case b.Kind == repository.Full && b.Status == reach.OK:
			row[s.column(ended)] = '▲'
		case row[s.column(ended)] == '▲':
		case b.Status == reach.OK:
			row[s.column(ended)] = '△'
		default:
			row[s.column(ended)] = '×'
		}
	}
	return strings.TrimRight(string(row), " ")
}

// roughSpans lets a backup's start stand for an end that is not known, which will do for a drawing.
func roughSpans(spans []reach.Span, backups []reach.Backup) []reach.Span {
	spans = slices.Clone(spans)
	for i, span := range spans {
		if first := slices.IndexFunc(backups, func(b reach.Backup) bool { return b.Label == span.Backup }); span.From.IsZero() && first >= 0 {
			spans[i].From = backups[first].Began
		}
		if span.To.IsZero() && span.FromLSN == span.ToLSN {
			spans[i].To = spans[i].From
		}
	}
	return spans
}

// stripLines draws each timeline's spans, and the backups below them, for a terminal of some width.
func stripLines(r *reach.Report, showTime func(time.Time) string, width int) []string {
	var moments []time.Time
	for _, b := range r.Backups {
		moments = append(moments, cmp.Or(b.Ended, b.Began))
	}
	for _, t := range r.Timelines {
		for _, span := range t.Spans {
			moments = append(moments, span.From, span.To)
		}
	}
	moments = slices.DeleteFunc(moments, time.Time.IsZero)
	if len(moments) == 0 || len(r.Timelines) == 0 {
		return nil
	}
	s := timeAxis{slices.MinFunc(moments, time.Time.Compare), slices.MaxFunc(moments, time.Time.Compare), min(max(width-stripMargin-1, minStrip), maxStrip)}
	if s.to.Sub(s.from) < time.Second {
		return nil
	}
	lines := []string{""}
	add := func(label, text string) { lines = append(lines, fmt.Sprintf("%-*s%s", stripMargin, label, text)) }
	for _, t := range r.Timelines {
		add(fmt.Sprintf("timeline %d", t.Timeline), s.spanRow(roughSpans(t.Spans, r.Backups)))
	}
	add("backups", s.backupRow(r.Backups))
	from := showTime(s.from)
	add("", fmt.Sprintf("%s %*s", from, s.columns-len(from)-1, showTime(s.to)))
	add("", "█ reachable  ▲ full  △ diff or incr  × not ok")
	return lines
}
