package builtin

import "github.com/pgsift/pgsift/internal/value/datetime"

// timePeriod is an operand of OVERLAPS, with its bounds in order. If only one
// bound is known, it is the start.
type timePeriod struct {
	start, end int64
	known      int
}

func (r *registry) addOverlaps() {
	for name, shiftIn := range map[string]func(*datetime.Zone) intervalShift{
		"time":        func(*datetime.Zone) intervalShift { return datetime.AddToTime },
		"timestamp":   func(*datetime.Zone) intervalShift { return datetime.UTC().Add },
		"timestamptz": func(zone *datetime.Zone) intervalShift { return zone.Add },
	} {
		f := inSessionZone(func(zone *datetime.Zone) Function { return fromKernel(shiftIn(zone).overlaps) })
		operands := []string{name + "," + name, name + ",interval"}
		for _, left := range operands {
			for _, right := range operands {
				r.add("overlaps("+left+","+right+")", f)
			}
		}
	}
}

// period reads a start, and after it an end or a length. Either may be NULL.
func (move intervalShift) period(c *Call, first int, row uint16) (timePeriod, error) {
	from, to := c.Args[first], c.Args[first+1]
	isLength := to.Words == nil
	switch {
	case from.IsNull(row) && (isLength || to.IsNull(row)):
		return timePeriod{}, nil
	case from.IsNull(row):
		return timePeriod{start: to.Words[row], known: 1}, nil
	case to.IsNull(row):
		return timePeriod{start: from.Words[row], known: 1}, nil
	}
	start, end := from.Words[row], to.Datum(row).Word
	var err error
	if isLength {
		end, err = move(start, datetime.LoadInterval(to.Bytes[row]))
	}
	return timePeriod{min(start, end), max(start, end), 2}, err
}

func (move intervalShift) overlaps(c *Call) error {
	for _, row := range c.Rows {
		earlier, err := move.period(c, 0, row)
		if err != nil {
			return err
		}
		later, err := move.period(c, 2, row)
		if err != nil {
			return err
		}
		if later.start < earlier.start {
			earlier, later = later, earlier
		}
		startsInside := earlier.known == 2 && later.known > 0 && earlier.start < later.start && later.start < earlier.end
		if !startsInside && earlier.known+later.known < 4 {
			c.Out.SetNull(row)
		}
		c.Out.Words[row] = boolWord(startsInside || earlier.start == later.start)
	}
	return nil
}
