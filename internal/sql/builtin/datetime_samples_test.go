package builtin

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const (
	datetimeEdgeInstants = `infinity|-infinity|4714-11-24 00:00 BC|4714-11-24 20:00 BC|294276-12-31 23:59:59.999999|294276-12-31 03:00|294260-06-01 01:02:03.456789|` +
		`0001-01-01|0001-12-31 23:59:59.5 BC|0101-01-01 BC|2000-01-01|1999-12-31 23:59:59.5|2024-02-29 12:00|2024-01-31 02:30|2021-01-03|2024-12-30|` +
		`2024-03-10 02:30|2024-03-09 07:30|2024-11-03 01:30|2024-11-03 05:30|2024-11-03 06:30|2018-11-04 12:00|2018-11-04|2014-10-25 22:30|1883-11-18 17:00`
	datetimeEdgeIntervals = `0|infinity|-infinity|1 day|-1 day|24 hours|1 mon|30 days|1 mon -30 days|-1 mon +1 us|1 year -1 day|15 min|5:30|-8:00|1 us|-0.5 s|` +
		`2147483647 days|-2147483648 days|2147483647 mon 29 days 24:00|-2147483648 mon|9223372036854775807 us|-9223372036854775808 us|290000 years`
	datetimeUnits = `microseconds|milliseconds|second|minute|hour|day|week|month|quarter|year|decade|century|millennium|` +
		`epoch|julian|isoyear|dow|isodow|doy|timezone|timezone_hour|timezone_minute|MM|Days|hr|dec|fortnight|`
	datetimeZones   = `UTC|America/New_York|asia/kolkata|Europe/Moscow|MSK|SGT|EST|PDT|IST|CET|LMT|UTC+3|+03|-03|+05:30|3|Mars/Olympus`
	datetimeFormats = `YYYY-MM-DD HH24:MI:SS.US TZ|yyyy-mm-dd"T"hh24:mi:ss.msOF|FMDay, FMMonth FMDDth, YYYY|DAY Day day DY Dy dy MONTH Month month MON Mon mon|` +
		`HH12:MI AM pm A.M. p.m. BC ad B.C. a.d. HH|YYY YY Y IYYY IYY IY I CC RM rm FMRM Q WW IW W DDD IDDD D ID J|SSSS SSSSS FF1 FF2 FF3 FF4 FF5 FF6 TZH:TZM tz FMOF|` +
		`FMYYYY FMYY FMCC FMMM FMHH24 FMMS FMUS FMDDD FMTZH FMTZM DDTH CCth MSth USTH Monthth TZHth|"Q"Q "a\"b" \"é\\ FM- Hello, world FM|"open|HH24:MI:SS|MM DD FMHH24 HH12 MS US|`
	datetimeScanFormats = `YYYY-MM-DD|YYYYMMDD|DD/MM/YYYY|dd Mon yyyy|YYYY-MM|YYYY-MM-DD HH24:MI:SS|YYYY-MM-DD"T"HH24:MI:SS.MS|YYYY-MM-DD HH24:MI:SS.US|YY|` +
		`FMMonth DDth, YYYY|Dy DD Mon YY HH12:MI AM|MM/DD/YY HH:MI a.m.|YYYY MM  DD|YYYYxMMxDD|YYYY"y"MM" "DD|YYYYMMDDHH24MISS|YYY-MM|MM-DD|YYYY-MM-DD-YYYY|` +
		`YYYY-MM-DD HH24:MI:SS.FF2TZH:TZM|YYYY-MM-DD HH24:MI:SS.US TZH|YYYY年MM月DD日`
	datetimeScanTexts = `2024-01-31|2024-2-3|2023-02-29|24-01-02|20240131|2024131|31/01/2024|01/31/2024|5 JAN 2024|2024-07|2024-03-10 02:30:00|` +
		`2024-03-10 24:00:00|2024-11-03T01:30:00.5|2024-11-03 01:30:00.0123|2024-00-01|0000-01-01|` +
		`March 3rd, 2024|sun 3 mar 69 12:05 am|Mon 4 Mar 70 1:05 PM|3/4/24 11:59 p.m.|3/4/24 13:00|  2024 / 1  / 2 x|2024x1 x2|20240131235959|520-1|02-30|1-2-3-4|` +
		`2024-03-10 02:30:00.126-05:30|2024-03-10 02:30:00.5 -08|2024-03-10 02:30:00.5 +16|2024年3月4日`
)

// datetimeSample returns the text of an argument: an edge value or a random one.
func datetimeSample(random *rand.Rand, function, typeName string, position int) string {
	pick := func(list string) string {
		values := strings.Split(list, "|")
		return values[random.IntN(len(values))]
	}
	edge := random.IntN(2) == 0
	date := fmt.Sprintf("%d-%d-%d", 1850+random.IntN(250), 1+random.IntN(12), 1+random.IntN(28))
	clock := fmt.Sprintf("%d:%d:%.6f", random.IntN(24), random.IntN(60), random.Float64()*59)
	switch {
	case typeName == "text" && strings.HasPrefix(function, "to_") && function != "to_char":
		return pick([]string{datetimeScanTexts, datetimeScanFormats}[position])
	case typeName == "text" && function == "to_char":
		return pick(datetimeFormats)
	case typeName == "text" && position == 0 && function != "timezone":
		return pick(datetimeUnits)
	case typeName == "text":
		return pick(datetimeZones)
	case typeName == "int4" && function == "interval":
		return pick("-1|2147418112|2147418115|327679|196607|589823|67174399|134283263|402653185")
	case typeName == "int4" && strings.HasPrefix(function, "time"):
		return pick("-1|0|1|3|5|6")
	case typeName == "int4" && random.IntN(4) == 0:
		return pick("0|-1|-44|24|29|31|59|60|2024|294276|5874897|2147483647|-2147483648")
	case typeName == "int4":
		return fmt.Sprint(1 + random.IntN(12))
	case typeName == "float8" && edge:
		return pick("0|1|-1|0.5|0.1|3|7|60|59.9999999|1e-9|1e10|1706708700.123456|-210866803200|9224318016000|1e200|NaN|Infinity|-Infinity")
	case typeName == "float8":
		return fmt.Sprint(random.Float64()*70 - 10)
	case typeName == "interval" && edge:
		return pick(datetimeEdgeIntervals)
	case typeName == "interval":
		return fmt.Sprintf("%d mon %d days %s%s", random.IntN(2)*(random.IntN(4000)>>random.IntN(10)-20), random.IntN(90)-40, pick("+|-|1"), clock)
	case typeName == "time" && edge:
		return pick("00:00|24:00|23:59:59.999999|12:00|02:30")
	case typeName == "time":
		return clock
	case typeName == "date" && random.IntN(10) == 0:
		return pick("5874897-12-31|294277-01-01")
	case edge:
		return pick(datetimeEdgeInstants)
	}
	return date + " " + clock
}
