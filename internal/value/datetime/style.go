// Package datetime prints, parses and computes with dates, times and intervals.
//
// A date counts days from 2000-01-01, a timestamp counts microseconds from that
// day's midnight, and a time counts microseconds from any midnight. The extreme
// values of the stored width are the infinities.
package datetime

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
)

type dateFormat uint8

const (
	isoDates dateFormat = iota
	sqlDates
	postgresDates
	germanDates
)

type dateOrder uint8

const (
	monthFirst dateOrder = iota
	dayFirst
	yearFirst
)

type intervalFormat uint8

const (
	postgresIntervals intervalFormat = iota
	verboseIntervals
	sqlIntervals
	isoIntervals
)

var (
	dateFormatNames     = []string{"ISO", "SQL", "Postgres", "German"}
	dateOrderNames      = []string{"MDY", "DMY", "YMD"}
	intervalFormatNames = []string{"postgres", "postgres_verbose", "sql_standard", "iso_8601"}
	dateOrders          = map[string]dateOrder{
		"mdy": monthFirst, "us": monthFirst, "noneuro": monthFirst,
		"dmy": dayFirst, "euro": dayFirst,
		"ymd": yearFirst,
	}
)

// Doubts has, for each setting whose true value is not at hand, the error that
// anything which depends on it gives. Setting a value ends its doubt.
type Doubts struct {
	// Order is about DateStyle's order of fields alone, and Intervals only about reading them.
	Zone, Order, Intervals, Abbreviations, Locale error
}

// Style holds the settings that dates and times depend on. Its zero value is
// UTC, "ISO, MDY" and postgres. Copies are independent.
type Style struct {
	// Now is the statement's start, in microseconds from 2000-01-01 UTC.
	Now int64
	// Zoneinfo is a folder of zone files to prefer to the host's, or "". Builds of
	// tzdata differ, so it should be the server's. Set it before the time zone.
	Zoneinfo string
	// Locale is lc_time. Empty means C.
	Locale string
	// Release is the cluster's, or nil for the newest.
	Release *version.Release
	Doubts  Doubts

	zone      *Zone
	dates     dateFormat
	order     dateOrder
	intervals intervalFormat
}

// Zone returns the session's time zone.
func (s *Style) Zone() *Zone {
	if s.Doubts.Zone != nil {
		return doubtfulZone(s.Doubts.Zone)
	}
	return cmp.Or(s.zone, utc)
}

// ForResult returns the style for text that leaves pgsift. With its offset a
// timestamptz is the same moment in any zone, so there UTC stands in for one that is in doubt.
func (s Style) ForResult() Style {
	if s.Doubts.Zone != nil {
		s.zone, s.Doubts.Zone = utc, nil
	}
	return s
}

// SetTimeZone takes an IANA name, a number of hours east, or a POSIX description.
func (s *Style) SetTimeZone(text string) error {
	zone, err := s.settingZone(text)
	if err == nil {
		s.zone, s.Doubts.Zone = zone, nil
	}
	return err
}

// SetDateStyle takes an output format, a field order, or both. What it omits is kept.
func (s *Style) SetDateStyle(text string) error {
	if trimSpace(text) == "" {
		return nil
	}
	dates, order := s.dates, s.order
	var hasFormat, hasOrder bool
	for item := range strings.SplitSeq(lowerASCII(text), ",") {
		item = dateStyleKeyword(item)
		format := slices.IndexFunc(dateFormatNames, func(name string) bool { return lowerASCII(name) == item })
		named, isOrder := dateOrders[item]
		switch {
		case isOrder && (!hasOrder || named == order):
			order, hasOrder = named, true
		case format >= 0 && (!hasFormat || dateFormat(format) == dates):
			dates, hasFormat = dateFormat(format), true
		default:
			return invalidSetting("DateStyle", text).WithHint("Give one of ISO, SQL, Postgres and German, one of MDY, DMY and YMD, or one of each.")
		}
	}
	if dates == germanDates && !hasOrder {
		order, hasOrder = dayFirst, true
	}
	if hasOrder {
		s.Doubts.Order = nil
	}
	s.dates, s.order = dates, order
	return nil
}

// dateStyleKeyword takes the quotes off an item. Of three keywords only the start counts, as in "european".
func dateStyleKeyword(item string) string {
	item = trimSpace(item)
	if len(item) > 2 && item[0] == '"' && item[len(item)-1] == '"' {
		item = item[1 : len(item)-1]
	}
	for _, keyword := range []string{"euro", "noneuro", "postgres"} {
		if strings.HasPrefix(item, keyword) && onlyOf(item, letters) {
			return keyword
		}
	}
	return item
}

// SetIntervalStyle takes the name of an output format for intervals.
func (s *Style) SetIntervalStyle(text string) error {
	format := slices.Index(intervalFormatNames, lowerASCII(text))
	if format < 0 {
		return invalidSetting("IntervalStyle", text).WithHint("Available values: %s.", strings.Join(intervalFormatNames, ", "))
	}
	s.intervals, s.Doubts.Intervals = intervalFormat(format), nil
	return nil
}

// TimeZoneName returns TimeZone as SHOW prints it.
func (s *Style) TimeZoneName() string { return s.Zone().name }

// DateStyleName returns DateStyle as SHOW prints it.
func (s *Style) DateStyleName() string {
	return dateFormatNames[s.dates] + ", " + dateOrderNames[s.order]
}

// IntervalStyleName returns IntervalStyle as SHOW prints it.
func (s *Style) IntervalStyleName() string { return intervalFormatNames[s.intervals] }

func invalidSetting(name, text string) *sqlstate.Error {
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, `invalid value for parameter "%s": "%s"`, name, text)
}

// PrintsISO reports whether dates and timestamps are printed in the ISO style.
func (s *Style) PrintsISO() bool { return s.dates == isoDates }
