package image

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/format/epoch"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/datetime"
)

// noModifier asks a parser for all the digits that were typed.
const noModifier = -1

// Style returns the TimeZone and DateStyle of the options, or else of a cluster's configuration, with
// Now set. As in a recovery, ALTER DATABASE does not count. What is not known, or cannot be used, is in doubt.
func (o Options) Style(files source.Files) (datetime.Style, error) {
	style := datetime.Style{Now: datetime.FromTime(time.Now())}
	settings, _, err := source.Settings(files, o.Config)
	if err != nil {
		settings = []conffile.Setting{{Unknown: err.Error()}}
	}
	for _, p := range []struct {
		name, given, advice string
		set                 func(string) error
		doubt               *error
	}{
		{"TimeZone", o.TimeZone, `Write the time with its date and zone, as in "2026-03-02 14:05 Europe/Paris", or set PGTZ`, style.SetTimeZone, &style.Doubts.Zone},
		{"DateStyle", o.DateStyle, `Write the year first, as in "2026-03-02 14:05", or set PGDATESTYLE`, style.SetDateStyle, &style.Doubts.Order},
	} {
		for _, setting := range settings {
			if setting.Name != "" && !strings.EqualFold(setting.Name, p.name) {
				continue
			}
			if setting.Unknown == "" && p.set(setting.Value) != nil {
				setting.Unknown = fmt.Sprintf("pgsift cannot follow its value, %q.", setting.Value)
			}
			if setting.Unknown != "" {
				*p.doubt = source.UnknownSetting(p.name, setting.Unknown).WithHint("%s, or give the server's postgresql.conf with "+optionname.Config+" FILE.", p.advice)
			}
		}
		if p.given == "" {
			continue
		}
		if err := p.set(p.given); err != nil {
			return style, err
		}
	}
	return style, nil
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

func isDoubt(err error, style *datetime.Style) bool {
	return err != nil && (errors.Is(err, style.Doubts.Zone) || errors.Is(err, style.Doubts.Order))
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
	if err != nil && !isDoubt(err, style) && strings.Contains(text, ":") {
		stamp, err = datetime.ParseTimestampTZ("today "+text, noModifier, style)
		if stamp > style.Now {
			return datetime.ParseTimestampTZ("yesterday "+text, noModifier, style)
		}
	}
	return stamp, err
}

// ParseTime reads a moment in any way that PostgreSQL reads a timestamptz, as an interval followed
// by "ago", or as a time of day, which is the last such. Without a zone it is in the style's.
func ParseTime(text string, style *datetime.Style) (time.Time, error) {
	stamp, err := parseStamp(strings.TrimSpace(text), style)
	if isDoubt(err, style) {
		return time.Time{}, err
	}
	if err != nil || !datetime.FiniteTimestamp(stamp) {
		return time.Time{}, sqlstate.Errorf(sqlstate.InvalidDatetimeFormat, "%.80q is not a date and time", text).
			WithHint(`Write it as "2026-03-02 14:05", "2026-03-02T14:05:30Z", "yesterday 14:05 Europe/Paris" or "20 minutes ago".`)
	}
	return epoch.Timestamp(stamp), nil
}

// TimePrinter spells moments so that ParseTime reads them back: in the style's zone or, if that is not known, in UTC.
func TimePrinter(style datetime.Style) func(time.Time) string {
	style = style.ForResult()
	_ = style.SetDateStyle("ISO") // It is a valid one.
	return func(moment time.Time) string {
		text, err := datetime.AppendTimestampTZ(nil, datetime.FromTime(moment), &style)
		if err != nil {
			return moment.String()
		}
		return string(text)
	}
}
