package datetime

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

var testZones = []string{
	"UTC", "america/new_york", "Europe/London", "Asia/Kolkata", "Australia/Lord_Howe", "Pacific/Apia", "Pacific/Norfolk",
	"America/Sao_Paulo", "Europe/Amsterdam", "UTC+3", "-3.5", "<+03>-03", "CET-1CEST,M3.5.0,M10.5.0/3",
}

func testSettings(t *testing.T, o *oracle) {
	check := func(name string, set func(*Style, string) error, show func(*Style) string, values ...string) {
		for _, value := range values {
			want := o.evaluate(t, []string{fmt.Sprintf("set_config('%s', '%s', false)", name, value)})[0]
			err := set(&o.style, value)
			if got := outcome([]byte(show(&o.style)), err); got != want {
				t.Errorf("%s = %q: got %q, want %q", name, value, got, want)
			}
		}
	}
	check("TimeZone", (*Style).SetTimeZone, (*Style).TimeZoneName, append([]string{
		"gmt", "utc", "etc/utc", "ETC/gmt+5", "america/port-au-prince", "us/pacific", "japan", "est5edt", "0", "-0", "5.75", "+2", "-8", "1.001",
		"167", "168", "+03:00", "-03:30", "gmt-2", "abc5def", "utc+3:00:01", "utc+168", "", "PST", "Z", "Mars/Olympus", "Europe", "Local",
		"../UTC", "/etc/localtime", "Europe//Paris", "Europe/Paris ", "zone.tab",
	}, testZones...)...)
	check("DateStyle", (*Style).SetDateStyle, (*Style).DateStyleName,
		"german", "iso", "ymd", "SQL , European", "us,postgres", "mdy, german", "german, ymd", "iso,iso", "", "iso,sql", "dmy,mdy", "iso,", "iso mdy", "x")
	check("IntervalStyle", (*Style).SetIntervalStyle, (*Style).IntervalStyleName, "ISO_8601", "sql_standard", "postgres_verbose", "postgres", "iso")
}

func testValues(t *testing.T, o *oracle) {
	random := rand.New(rand.NewPCG(1, 1))
	instants := []int64{firstTimestamp, endTimestamp - 1, 0, -1, earliestTimestamp, latestTimestamp, civil{1, 1, 1}.date() * day, civil{1, 1, 1}.date()*day - 1}
	dates := []int64{firstDate, endDate - 1, earliestDate, latestDate, civil{0, 2, 29}.date(), civil{10000, 1, 1}.date()}
	times := []int64{0, day, day - 1}
	intervals := []Interval{{}, longestInterval, shortestInterval, {math.MinInt64, math.MinInt32, 0}, {math.MaxInt64, 0, math.MaxInt32}}
	for range 60 {
		step := int64(math.Pow10(random.IntN(8)))
		instants = append(instants, (random.Int64N(300*365*day)-200*365*day)/step*step, max(random.Int64N(endTimestamp)>>random.IntN(8)-2400000*day, firstTimestamp))
		dates = append(dates, firstDate+random.Int64N(endDate)>>random.IntN(12))
		times = append(times, random.Int64N(day)/step*step)
		part := func(values ...int64) int64 { return values[random.IntN(len(values))] * (1 - 2*random.Int64N(2)) }
		for range 3 {
			intervals = append(intervals, Interval{part(0, 0, 1, second, minute, hour, random.Int64N(9*day)/step*step), int32(part(0, 0, 1, 45)), int32(part(0, 0, 1, 12, 13, 26))})
		}
	}
	for i, zone := range testZones {
		o.set(t, zone, dateFormatNames[i%4]+","+dateOrderNames[i%3], intervalFormatNames[i%4])
		comparePrinted(t, o, dateCodec, dates, AppendDate)
		comparePrinted(t, o, timeCodec, times, AppendTime)
		comparePrinted(t, o, timestampCodec, instants, AppendTimestamp)
		comparePrinted(t, o, timestampTZCodec, instants, AppendTimestampTZ)
		comparePrinted(t, o, intervalCodec, intervals, AppendInterval)
	}
}

// comparePrinted sends values in ISO form, and then has both sides read back what they printed.
func comparePrinted[T any](t *testing.T, o *oracle, c codec, values []T, format func([]byte, T, *Style) ([]byte, error)) {
	t.Helper()
	expressions := make([]string, len(values))
	for i, v := range values {
		expressions[i] = fmt.Sprintf("'%s'::%s", outcome(format(nil, v, &Style{})), c.name)
		if span, ok := any(v).(Interval); ok && span.Finite() {
			expressions[i] = fmt.Sprintf("interval '%+d mon %+d day %+d us'", span.Months, span.Days, span.Micros)
		}
	}
	printed := o.evaluate(t, expressions)
	for i, want := range printed {
		if got := outcome(format(nil, values[i], &o.style)); got != want {
			t.Fatalf("%s in %s: got %q, want %q", expressions[i], o.style.TimeZoneName(), got, want)
		}
	}
	o.compare(t, c, orRefused, printed)
}

func testOffsetChanges(t *testing.T, o *oracle) {
	for _, name := range testZones {
		o.set(t, name, "iso", "postgres")
		zone := o.style.Zone()
		if zone.rules == nil {
			continue
		}
		var spellings []string
		for _, year := range []int64{-500, 1880, 1941, 2010, 2036, 2040, 9000} {
			at, more := civil{year, 1, 1}.date()*secondsPerDay, true
			for n := 0; n < 5 && more; n++ {
				at, more = zone.nextChange(at)
				if !more {
					break
				}
				for _, side := range []int64{at - 1, at} {
					_, offset := zone.lookup(side)
					for _, near := range []int64{-1, 0, 900} {
						spellings = append(spellings, outcome(AppendTimestamp(nil, (at+offset+near)*second, &Style{})))
					}
				}
			}
		}
		o.compare(t, timestampTZCodec, exactly, spellings)
	}
}

func testAbbreviations(t *testing.T, o *oracle) {
	var labels strings.Builder
	for _, entry := range &fixedAbbreviations {
		labels.WriteString(entry.labels)
	}
	for _, entry := range &changingAbbreviations {
		labels.WriteString(entry.labels)
	}
	var spellings []string
	for label := range strings.FieldsSeq(labels.String() + " LMT MSD") {
		spellings = append(spellings, "2024-07-01 12:00 "+label, "2012-01-01 12:00 "+label)
	}
	for _, zone := range []string{"UTC", "Asia/Shanghai", "Asia/Kolkata", "Europe/Moscow", "Europe/Dublin", "UTC+3"} {
		o.set(t, zone, "iso", "postgres")
		o.compare(t, timestampTZCodec, exactly, spellings)
	}
}

func TestCalendarMatchesPackageTime(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 100000 {
		date := firstDate + random.Int64N(endDate-firstDate)>>random.IntN(12)
		want := time.Unix((date-unixEpochDate)*secondsPerDay, 0).UTC()
		wantYear, wantWeek := want.ISOWeek()
		c := civilOf(date)
		year, week := isoWeek(date)
		if c != (civil{int64(want.Year()), int64(want.Month()), int64(want.Day())}) || c.date() != date ||
			weekday(date) != int64(want.Weekday()) || year != int64(wantYear) || week != int64(wantWeek) {
			t.Fatalf("day %d: got %v in week %d of %d, want %v", date, c, week, year, want)
		}
	}
}

func TestKeysAreEqualWhenIntervalsAre(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	draw := func() Interval {
		return Interval{(random.Int64N(5) - 2) * day / 2, (random.Int32N(3)-1)*30 + random.Int32N(2), random.Int32N(3) - 1}
	}
	for range 10000 {
		a, b := draw(), LoadInterval(draw().AppendStored(nil))
		if sameKey := string(a.AppendKey(nil)) == string(b.AppendKey(nil)); sameKey != (CompareIntervals(a, b) == 0) {
			t.Fatalf("%v and %v: keys equal is %t", a, b, sameKey)
		}
	}
}

func TestPrintingDoesNotAllocate(t *testing.T) {
	s, buffer := zonedStyle(t, "America/New_York"), make([]byte, 0, 256)
	now := FromTime(time.Date(2100, 7, 1, 1, 2, 3, 4000, time.UTC))
	if n := testing.AllocsPerRun(10, func() {
		dst, _ := AppendTimestampTZ(buffer, now, s)
		dst, _ = AppendDate(dst, now/day, s)
		_, _ = AppendInterval(dst, Interval{now, 1, 14}, s)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestHostZonesAreTheFallback(t *testing.T) {
	s := Style{Zoneinfo: t.TempDir()}
	if err := s.SetTimeZone("america/NEW_york"); err != nil {
		t.Fatal(err)
	}
	if got := outcome(AppendTimestampTZ(nil, 0, &s)); got != "1999-12-31 19:00:00-05" || s.TimeZoneName() != "America/New_York" {
		t.Errorf("got %s in %s", got, s.TimeZoneName())
	}
}

func zonedStyle(t testing.TB, zone string) *Style {
	t.Helper()
	var s Style
	if err := s.SetTimeZone(zone); err != nil {
		t.Fatal(err)
	}
	return &s
}

func BenchmarkAppendTimestampTZ(b *testing.B) {
	for _, zone := range []string{"UTC", "America/New_York"} {
		b.Run(zone, func(b *testing.B) {
			s, buffer := zonedStyle(b, zone), make([]byte, 0, 64)
			for v := int64(0); b.Loop(); v = (v + 123456789012) % (9000 * day) {
				buffer, _ = AppendTimestampTZ(buffer[:0], v, s)
			}
		})
	}
}
