package builtin

import (
	"cmp"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

func (r *registry) addDatetimeConstructors() {
	now := withDatetimeStyle(func(s *datetime.Style) Function {
		return wordPerRow(func(*Call, uint16) (int64, error) { return s.Now, nil })
	})
	r.add("now()", now)
	r.add("transaction_timestamp()", now)
	r.add("statement_timestamp()", now)

	r.add("to_timestamp(float8)", fn1(datetime.FromUnix))
	r.add("timestamp(date,time)", fn2(datetime.Combine))
	r.add("timestamptz(date,time)", inSessionZone(func(zone *datetime.Zone) Function { return fn2(combinedIn(zone)) }))

	r.add("to_date(text,text)", scannedByFormat(func(read datetime.Scanned) (int64, error) { return read.Date, nil }))
	r.add("to_timestamp(text,text)", inSessionZone(func(zone *datetime.Zone) Function {
		return scannedByFormat(func(read datetime.Scanned) (int64, error) {
			v, err := combinedIn(cmp.Or(read.Zone, zone))(read.Date, read.Clock)
			return datetime.Round(v, read.Precision), err
		})
	}))

	const timestampArgs = "(int4,int4,int4,int4,int4,float8"
	r.add("make_date(int4,int4,int4)", fn3(datetime.MakeDate))
	r.add("make_time(int4,int4,float8)", fn3(datetime.MakeTime))
	r.add("make_interval(int4,int4,int4,int4,int4,int4,float8)", fromKernel(makeIntervals))
	r.add("make_timestamp"+timestampArgs+")", wordPerRow(makeTimestamp))
	r.add("make_timestamptz"+timestampArgs+")", inSessionZone(func(zone *datetime.Zone) Function {
		return madeInZone(func(*Call, uint16) (*datetime.Zone, error) { return zone, nil })
	}))
	r.add("make_timestamptz"+timestampArgs+",text)", withDatetimeStyle(func(s *datetime.Style) Function {
		lookup := compiledOnce(s.LookupZoneOrOffset)
		return madeInZone(func(c *Call, row uint16) (*datetime.Zone, error) { return lookup(c.Args[6].Bytes[row]) })
	}))
}

func combinedIn(zone *datetime.Zone) func(date, clock int64) (int64, error) {
	return func(date, clock int64) (int64, error) {
		local, err := datetime.Combine(date, clock)
		if err != nil {
			return 0, err
		}
		return zone.ToTimestampTZ(local)
	}
}

func scannedByFormat(finish func(datetime.Scanned) (int64, error)) Function {
	return withSite(func(site *Site) (Function, error) {
		lookup := compiledOnce(site.Style.Datetime.CompileTemplate)
		return fn2(func(text, format []byte) (int64, error) {
			if !site.Style.Encoding.IsUTF8() && encoding.ASCIIPrefix(text)+encoding.ASCIIPrefix(format) < len(text)+len(format) {
				return 0, sqlstate.Unsupported("reading a date with characters beyond ASCII in encoding %s", site.Style.Encoding.Name())
			}
			template, err := lookup(format)
			if err != nil {
				return 0, err
			}
			read, err := template.Scan(string(text))
			if err != nil {
				return 0, err
			}
			return finish(read)
		}), nil
	})
}

// wordPerRow serves numbers of arguments that the adapters do not.
func wordPerRow(f func(c *Call, row uint16) (int64, error)) Function {
	return fromKernel(func(c *Call) (err error) {
		for _, row := range c.Rows {
			if c.Out.Words[row], err = f(c, row); err != nil {
				return err
			}
		}
		return nil
	})
}

func makeTimestamp(c *Call, row uint16) (int64, error) {
	arg := func(i int) int64 { return c.Args[i].Words[row] }
	return datetime.MakeTimestamp(arg(0), arg(1), arg(2), arg(3), arg(4), wordFloat(arg(5)))
}

func madeInZone(zoneOf func(c *Call, row uint16) (*datetime.Zone, error)) Function {
	return wordPerRow(func(c *Call, row uint16) (int64, error) {
		local, err := makeTimestamp(c, row)
		if err != nil {
			return 0, err
		}
		zone, err := zoneOf(c, row)
		if err != nil {
			return 0, err
		}
		return zone.ToTimestampTZ(local)
	})
}

func makeIntervals(c *Call) error {
	var result builder
	for _, row := range c.Rows {
		arg := func(i int) int64 { return c.Args[i].Words[row] }
		v, err := datetime.MakeInterval(arg(0), arg(1), arg(2), arg(3), arg(4), arg(5), wordFloat(arg(6)))
		if err := result.keep(c, row, v.AppendStored(result.empty()), err); err != nil {
			return err
		}
	}
	return nil
}
