package image

import (
	"regexp"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/datetime"
)

// noModifier asks a parser for all the digits that were typed.
const noModifier = -1

// Style returns the TimeZone and DateStyle of a cluster's configuration files, with
// Now set. One that cannot be read or used is left at UTC or ISO; printed times show which zone that gave.
func Style(files source.Files) datetime.Style {
	style := datetime.Style{Now: datetime.FromTime(time.Now())}
	settings, _, _ := source.Settings(files, nil)
	for _, setting := range settings {
		switch setting.Name {
		case "timezone":
			_ = style.SetTimeZone(setting.Value)
		case "datestyle":
			_ = style.SetDateStyle(setting.Value)
		}
	}
	return style
}

// respellings turn what people and programs write, but PostgreSQL does not read, into what it does.
var respellings = []struct{ pattern, replacement string }{
	// The date command prints the year after the time and its zone.
	{`^[A-Z][a-z]{2} ([A-Z][a-z]{2} +\d+) (\d+:.*) (\d{4})$`, "$1 $3 $2"},
	{`(?i)(^|\s)(\d\d?) ?([ap]m)\b`, "$1$2:00 $3"},
	{`(?i)\bnoon\b`, "12:00"},
	{`(?i)^an? `, "1 "},
	{`(:\d\d:\d\d),(\d)`, "$1.$2"},
}

// parseStamp is ParseTime in microseconds from 2000-01-01.
func parseStamp(text string, style *datetime.Style) (int64, error) {
	for _, r := range respellings {
		text = regexp.MustCompile(r.pattern).ReplaceAllString(text, r.replacement)
	}
	if strings.HasSuffix(strings.ToLower(text), " ago") {
		span, err := datetime.ParseInterval(text, noModifier, style)
		if err != nil {
			return 0, err
		}
		return style.Zone().Add(style.Now, span)
	}
	stamp, err := datetime.ParseTimestampTZ(text, noModifier, style)
	if err != nil && strings.Contains(text, ":") {
		if stamp, err = datetime.ParseTimestampTZ("today "+text, noModifier, style); stamp > style.Now {
			return datetime.ParseTimestampTZ("yesterday "+text, noModifier, style)
		}
	}
	return stamp, err
}

// ParseTime reads a moment in any way that PostgreSQL reads a timestamptz, as an interval followed
// by "ago", or as a time of day, which is the last such. Without a zone it is in the style's.
func ParseTime(text string, style *datetime.Style) (time.Time, error) {
	stamp, err := parseStamp(strings.TrimSpace(text), style)
	if err != nil || !datetime.FiniteTimestamp(stamp) {
		return time.Time{}, sqlstate.Errorf(sqlstate.InvalidDatetimeFormat, "%.80q is not a date and time", text).
			WithHint(`Write it as "2026-03-02 14:05", "2026-03-02T14:05:30Z", "yesterday 14:05 Europe/Paris" or "20 minutes ago".`)
	}
	const microseconds = int64(time.Second / time.Microsecond)
	epoch := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	return time.Unix(epoch.Unix()+stamp/microseconds, stamp%microseconds*int64(time.Microsecond)).UTC(), nil
}

// TimePrinter spells moments so that ParseTime reads them back.
func TimePrinter(style datetime.Style) func(time.Time) string {
	_ = style.SetDateStyle("ISO") // It is a valid one.
	return func(moment time.Time) string {
		text, err := datetime.AppendTimestampTZ(nil, datetime.FromTime(moment), &style)
		if err != nil {
			return moment.String()
		}
		return string(text)
	}
}
