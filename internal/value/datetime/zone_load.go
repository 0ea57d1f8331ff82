package datetime

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	maxZoneNameLength = 100
	maxOffsetHours    = 7*24 - 1
	// maxLabelLength is the most that PostgreSQL prints of a zone's label.
	maxLabelLength = 10
)

// LookupZone resolves the zone of AT TIME ZONE: an abbreviation, an IANA name or a POSIX description.
func (s *Style) LookupZone(text string) (*Zone, error) {
	zone := s.findZone(text)
	if zone == nil {
		return nil, unknownZone(text)
	}
	return zone, zone.doubt
}

// findZone is LookupZone with nil for no zone. What it returns may be in doubt.
func (s *Style) findZone(text string) *Zone {
	if zone := s.abbreviatedZone(text); zone != nil {
		return zone
	}
	return s.namedZone(text)
}

func unknownZone(text string) error {
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, `time zone "%s" not recognized`, text)
}

func (s *Style) settingZone(text string) (*Zone, error) {
	if hours, err := strconv.ParseFloat(text, 64); err == nil && onlyOf(text, "+-."+digits) {
		if math.Abs(hours) >= maxOffsetHours+1 {
			return nil, invalidSetting("TimeZone", text).WithDetail("UTC timezone offset is out of range.")
		}
		east := int64(hours * 3600)
		label, west := string(appendOffset(nil, east)), "-"
		if east < 0 {
			west = "+"
		}
		if east == 0 {
			label, west = "+00", "-"
		}
		return fixedZone("<"+label+">"+west+label[1:], label, east), nil
	}
	// PostgreSQL takes odd seconds in 2000 as a sign of leap seconds, and rejects the zone.
	if zone := s.namedZone(text); zone != nil && zone.offsetAt(0)%60 == 0 {
		return zone, nil
	}
	return nil, invalidSetting("TimeZone", text)
}

// namedZone returns nil if the text is neither an IANA name nor a POSIX description.
func (s *Style) namedZone(text string) *Zone {
	lower := lowerASCII(text)
	switch {
	case text == "" || len(text) > maxZoneNameLength:
		return nil
	case lower == "utc":
		return utc
	case lower == "gmt":
		return fixedZone("GMT", "GMT", 0)
	case lower == "etc/utc":
		return fixedZone("Etc/UTC", "UTC", 0)
	}
	if zone := ianaZone(s.Zoneinfo, text); zone != nil {
		return zone
	}
	return posixZone(upperASCII(text))
}

func ruledZone(name string, rules *time.Location, perpetual bool) *Zone {
	zone := &Zone{name: name, rules: rules, perpetual: perpetual, cache: new(stretchCache)}
	zone.history = sync.OnceValue(zone.listPeriods)
	return zone
}

var posixSyntax = sync.OnceValue(func() *regexp.Regexp {
	const (
		standard = `([A-Z]*|<[A-Z0-9:+-]*>)([+-]?)(\d{1,3})(?::([0-5]?\d)(?::([0-5]?\d))?)?`
		change   = `,M(?:[2-9]|1[01])\.[1-5]\.[0-6](?:/1?\d(?::[0-5]\d)?)?`
		summer   = `([A-Z]{3,10}(?:` + change + change + `)?)?`
	)
	return regexp.MustCompile(`^` + standard + summer + `$`)
})

// posixZone reads descriptions such as UTC+3 and CET-1CEST,M3.5.0,M10.5.0/3, whose offsets count west.
func posixZone(text string) *Zone {
	match := posixSyntax().FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	label, hours := strings.Trim(match[1], "<>"), wholeNumber(match[3])
	if hours > maxOffsetHours {
		return nil
	}
	if match[6] == "" {
		east := hours*3600 + wholeNumber(match[4])*60 + wholeNumber(match[5])
		if match[2] != "-" {
			east = -east
		}
		return fixedZone(text, label, east)
	}
	// A zone file with no changes and one unnamed period leaves all to its closing rule.
	header := "TZif2" + strings.Repeat("\x00", 31) + "\x00\x00\x00\x01\x00\x00\x00\x01" + strings.Repeat("\x00", 7)
	rules, err := time.LoadLocationFromTZData(text, []byte(header+header+"\n"+text+"\n"))
	if err != nil || len(label) < 3 || hours > 15 {
		return nil
	}
	zone := ruledZone(text, rules, true)
	// Package time ignores a rule that it cannot read.
	if applied, _ := zone.lookup(0); applied == "" {
		return nil
	}
	return zone
}
