package datetime

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func alternatives(list string) []string {
	return strings.Split(strings.ReplaceAll(list, "\n", "|"), "|")
}

var datetimeSpellings = alternatives(`2024-01-31|2024-1-3| 2024-01-31 |2024/01/31|2024.01.31|20240131|240131|2024 01 31|01/02/03|1/2/2003|31.01.2024|12-31-99
Jan 8 1999|January 8, 1999|8 jan 1999|1999 Jan 8|1999-Jan-08|08-Jan-1999|Jan-08-1999|08-jan-99|Sept 1 2020|Fri, 25 Dec 2026 12:00:00 GMT
Wed Dec 17 07:37:16 1997 PST|Wed 17 Dec 07:37:16.5 1997|January 8, 99 BC|0044-03-15 BC|2024-01-31 AD|0001-01-01 00:00:00+00 BC|0000-01-01
2024-01-31T13:45:00Z|2024-01-31t13:45:00.123456789z|2024-01-31T13:45:00+05:30|2024-01-31 13:45:00-0800|2024-01-31 13:45 +2|2024-01-31+02
20240131T134500Z|20240131T134500-05|20240131 1345|20240131T134500.25+0100|2024-01-31 13:45:00+05:53:28|2024-01-31 13:45+16|2024-01-31 13:45+01:60
2024-01-31 13:45 UTC|2024-07-31 13:45 europe/paris|2024-07-31 13:45 Japan|2024-07-31 13:45 utc+3|2024-07-31 13:45 EST5EDT|2024-07-31 Asia/Tokyo
2024-07-31 13:45 Mars/Olympus|2024-07-31 13:45 nonsense|2024-07-31 1:45 PM|2024-07-31 12:00am|2024-07-31 12:00 pm EST|2024-07-31 13:00 pm
Jan 8 1999 at 4:05 pm|2024-01-31 24:00|2024-01-31 24:00:01|2024-01-31 25:00|2016-12-31 23:59:60|2016-12-31 23:59:60.5|2024-01-31 10:60|2024-01-31 10:00:61
2024-01-31 23:59:59.9999995|2024-01-31 00:00:00.0000005|2024-01-31 00:00:00.0000015|2024-01-31 12:34.5|1999-12-31 23:59:59.5|2024-03-10 02:30
2024-11-03 01:30|2024-11-03 00:59:59.9999999|2024-02-29|2023-02-29|2024-13-01|2024-00-10|2024-04-31|2024-01-00|1900-02-29|2024-01|2024||garbage|not-a-date
4714-11-24 BC|4714-11-23 BC|4714-11-23 23:00-02 BC|294276-12-31 23:59:59.999999|294277-01-01|294277-01-01 01:00+02|5874897-12-31|5874898-01-01|99999999999-01-01
epoch|Infinity|+infinity|-INFINITY|now|today|yesterday|tomorrow|today 13:45|tomorrow 13:45 utc|13:45`)

var timeSpellings = alternatives(`13:45|1:2:3|13:45:00.1234565|24:00|24:00:00.1|23:59:60|25:00|10:61|1345|134500|T134500|134500.5|134500-08|4:05 PM|12:00 AM|13:00 pm
04:05:06+02|04:05:06 PST|04:05:06Z|04:05:06+16|2024-01-31 04:05:06|2024-01-31 04:05:06 America/New_York|2024-02-31 04:05|12:34.5|allballs|now||noon`)

var intervalSpellings = alternatives(`1|1.5|-1|.5|0|1 day|1day|1 DAY|2 weeks|1.5 weeks|1.5 months|1.55 years|-1.5 days|1.5 hours|90 minutes|1.5 ms|1.5 us|2.5 us|100 microseconds
1 year 2 months 3 days 4 hours 5 minutes 6 seconds|1 year, 2 mons|1h30m|1d 2h 3m 4s|1 decade 1 century 1 millennium|@ 1 day 2 hours ago|1 day -2 hours ago
1-2|-1-2|1-12|1-2 3 4:05:06|-1-2 3 4:05:06|-1-2 +3 -4:05:06|3 4:05:06|-3 4:05:06|3 4:05|4:05|4:05.5|-4:05|100:00:00|1:60|1:00:60|1:00:61|1 day 01:00|-1 day 2 hours|1 2 hours
P1Y2M3DT4H5M6S|P1W|PT1.5H|P0.5Y|P-1Y-2M|PT-0.000001S|P1.5M|PT|P0001-02-03T04:05:06|P1DT1H1H|P|infinity|-infinity|+Infinity
2147483647 days|2147483648 days|-2147483648 months|178956971 years|9223372036854775807 us|-9223372036854775808 us|9223372036854775808 us|2562047789 hours
-2147483648 days ago|1 day 1 day|1 hour 01:00|1.5 s 1 ms|1 quarter|1 fortnight|day||ago|1day2hours`)

func testDatetimeSpellings(t *testing.T, o *oracle) {
	for i, zone := range []string{"America/New_York", "Asia/Kolkata", "UTC"} {
		o.set(t, zone, "iso,"+dateOrderNames[i], "postgres")
		for _, c := range []codec{dateCodec, timestampCodec, timestampTZCodec, codecOf("timestamptz(0)", 0, ParseTimestampTZ, AppendTimestampTZ)} {
			o.compare(t, c, exactly, datetimeSpellings)
		}
		o.compare(t, timeCodec, exactly, timeSpellings)
		o.compare(t, codecOf("time(3)", 3, ParseTime, AppendTime), exactly, timeSpellings)
	}
}

func testIntervalSpellings(t *testing.T, o *oracle) {
	for _, format := range intervalFormatNames {
		o.set(t, "UTC", "iso", format)
		o.compare(t, intervalCodec, exactly, intervalSpellings)
		o.compare(t, intervalCodec, orRefused, alternatives("1 ago day|on 10:00|1 at day|1 day on|@ infinity|infinity,"))
	}
}

func testIntervalModifiers(t *testing.T, o *oracle) {
	lists := [][]int32{{allFields, 0}, {allFields, 6}, {secondField, 2}, {minuteField | secondField, 1}}
	for fields := range fieldRanges {
		lists = append(lists, []int32{fields})
	}
	for _, args := range lists {
		typmod, err := IntervalModifier(args)
		if err != nil {
			t.Fatal(err)
		}
		c := codecOf("interval"+IntervalModifierText(typmod), typmod, ParseInterval, AppendInterval)
		o.compare(t, c, orRefused, append([]string{"1 2", "1 2:03", "70:00", "1.2345 s", "-1.55 s"}, intervalSpellings...))
	}
	for _, args := range [][]int32{{}, {5}, {allFields, -1}, {allFields, 1, 1}} {
		if _, err := IntervalModifier(args); err == nil {
			t.Errorf("modifier %v was accepted", args)
		}
	}
}

// mutate splices pieces of other spellings into one, mostly at the edges of its fields.
func mutate(random *rand.Rand, corpus []string) string {
	pieces := func() []string {
		var list []string
		for text := corpus[random.IntN(len(corpus))]; text != ""; {
			n := max(1, run(text, digits), run(lowerASCII(text), letters))
			list, text = append(list, text[:n]), text[n:]
		}
		return list
	}
	span := func(list []string) (from, to int) {
		from = random.IntN(len(list) + 1)
		return from, min(from+random.IntN(4), len(list))
	}
	base, donor := pieces(), pieces()
	from, to := span(base)
	first, last := span(donor)
	return strings.Join(base[:from], "") + strings.Join(donor[first:last], "") + strings.Join(base[to:], "")
}

func testRandomSpellings(t *testing.T, o *oracle) {
	random := rand.New(rand.NewPCG(4, 4))
	for i, zone := range []string{"America/New_York", "Europe/Moscow", "UTC"} {
		o.set(t, zone, "iso,"+dateOrderNames[i], intervalFormatNames[i])
		for k, c := range []codec{timestampTZCodec, timeCodec, intervalCodec} {
			corpus := [][]string{datetimeSpellings, timeSpellings, intervalSpellings}[k]
			spellings := make([]string, 2500)
			for n := range spellings {
				spellings[n] = mutate(random, corpus)
			}
			o.compare(t, c, orRefused, spellings)
		}
	}
}

// FuzzParse checks that whatever is accepted prints as text that reads back the same.
func FuzzParse(f *testing.F) {
	for _, corpus := range [][]string{datetimeSpellings, timeSpellings, intervalSpellings} {
		for _, text := range corpus {
			f.Add(text)
		}
	}
	style := &Style{intervals: isoIntervals}
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range []codec{dateCodec, timeCodec, timestampCodec, timestampTZCodec, intervalCodec} {
			printed, err := c.convert(text, style)
			if err != nil {
				continue
			}
			if again := outcome(c.convert(string(printed), style)); again != string(printed) {
				t.Errorf("%s %q prints as %q, which reads back as %q", c.name, text, printed, again)
			}
		}
		if template, err := style.CompileTemplate(text); err == nil {
			_, _ = template.Scan(string(template.Append(nil, 0, style.Zone())))
		}
	})
}
