package datetime

import (
	"math"
	"time"
)

const unixEpochSeconds = unixEpochDate * secondsPerDay

// Zone maps instants to offsets from UTC, in seconds east. It is immutable.
type Zone struct {
	name string
	// rules is nil if the zone always has the offset and label of fixed.
	rules *time.Location
	fixed period
	cache *stretchCache
	// perpetual is set if one yearly rule also governs all of the past.
	perpetual bool
	// history lists the periods, up to where a yearly rule only repeats them.
	history func() []period
	// pinned is set if the zone stands for what this label meant at each time.
	pinned string
	// doubt is set if nobody knows which zone this is.
	doubt error
}

// period is a stretch of time with one offset and one label, such as CEST.
type period struct {
	start  int64
	offset int64
	label  string
	summer bool
}

var utc = fixedZone("UTC", "UTC", 0)

func fixedZone(name, label string, offset int64) *Zone {
	return &Zone{name: name, fixed: period{offset: offset, label: label}}
}

func doubtfulZone(doubt error) *Zone { return &Zone{name: utc.name, doubt: doubt} }

// Check fails if the zone is in doubt. What can return an error does that itself,
// where its answer depends on the zone. Call Check before any other use, which would panic.
func (z *Zone) Check() error { return z.doubt }

// constant returns the one period of a zone that has no rules. Every use of a zone
// in doubt ends here, so that a missing Check cannot give a wrong answer.
func (z *Zone) constant() *period {
	if z.doubt != nil {
		panic(z.doubt)
	}
	return &z.fixed
}

// moment takes seconds from 2000-01-01 UTC. Package time applies yearly rules
// correctly only after 1970, so a perpetual zone looks whole cycles ahead.
func (z *Zone) moment(seconds int64) (t time.Time, shift int64) {
	shift = -unixEpochSeconds
	if z.perpetual {
		shift += 20 * daysPerCycle * secondsPerDay
	}
	return time.Unix(seconds+shift, 0).In(z.rules), shift
}

// nextChange returns the end of the period that an instant is in, if it has one.
// Under a yearly rule it may also return a new year, at which nothing changes.
func (z *Zone) nextChange(seconds int64) (int64, bool) {
	t, shift := z.moment(seconds)
	_, end := t.ZoneBounds()
	return max(end.Unix()-shift, seconds+1), !end.IsZero()
}

func (z *Zone) listPeriods() []period {
	const first, last = -250 * 365 * secondsPerDay, 40 * 365 * secondsPerDay
	var periods []period
	for start, more := int64(first), true; more && start < last; {
		t, _ := z.moment(start)
		label, offset := t.Zone()
		periods = append(periods, period{start, int64(offset), label, t.IsDST()})
		var end int64
		end, more = z.nextChange(start)
		start = max(end, start+secondsPerDay)
	}
	periods[0].start = math.MinInt64
	return periods
}

// pinnedOffset returns the label's latest meaning at an instant, or else its first.
func (z *Zone) pinnedOffset(seconds int64) (offset int64, found bool) {
	for _, p := range z.history() {
		if p.label == z.pinned && (!found || p.start <= seconds) {
			offset, found = p.offset, true
		}
	}
	return offset, found
}

// offsetAt returns the offset in force at an instant.
func (z *Zone) offsetAt(v int64) int64 {
	if z.rules == nil {
		return z.constant().offset
	}
	seconds := floorDiv(v, second)
	_, offset := z.lookup(seconds)
	if z.pinned == "" {
		return offset
	}
	if meant, found := z.pinnedOffset(seconds); found {
		return meant
	}
	return z.offsetOfLocal(v + offset*second)
}

// offsetOfLocal returns the offset to read a wall clock with. A reading that a
// change skips takes the offset before it, and one that it repeats the offset after.
func (z *Zone) offsetOfLocal(local int64) int64 {
	if z.rules == nil {
		return z.constant().offset
	}
	seconds := floorDiv(local, second)
	dayBefore := seconds - secondsPerDay
	_, offset := z.lookup(dayBefore)
	// As in PostgreSQL, no two changes are less than two days apart.
	if _, after := z.lookup(seconds + secondsPerDay); after != offset {
		offset = z.offsetNearChange(seconds, offset)
	}
	if z.pinned != "" {
		if meant, found := z.pinnedOffset(seconds - offset); found {
			return meant
		}
	}
	return offset
}

func (z *Zone) offsetNearChange(seconds, before int64) int64 {
	if change, ok := z.nextChange(seconds - secondsPerDay); ok && change < seconds+secondsPerDay {
		if _, after := z.lookup(change); seconds-after >= change {
			return after
		}
	}
	return before
}

// local returns the wall clock at a finite instant, which may be just out of range.
func (z *Zone) local(v int64) int64 { return v + z.offsetAt(v)*second }

func (z *Zone) instant(local int64) (int64, error) {
	if z.doubt != nil {
		return 0, z.doubt
	}
	return checkTimestamp(local - z.offsetOfLocal(local)*second)
}

// labelled returns what a label such as CST means in this zone, or nil.
func (z *Zone) labelled(label string) *Zone {
	if z.rules == nil {
		if label == z.fixed.label && z.doubt == nil {
			return z
		}
		return nil
	}
	var first *period
	periods := z.history()
	for i, p := range periods {
		switch {
		case p.label != label:
		case first == nil:
			first = &periods[i]
		case p.offset != first.offset || p.summer != first.summer:
			return z.pin(label)
		}
	}
	if first == nil {
		return nil
	}
	return fixedZone(label, label, first.offset)
}

func (z *Zone) pin(label string) *Zone {
	pinned := *z
	pinned.pinned = label
	return &pinned
}

// Whole returns the zone that an abbreviation with a changing meaning, such as
// MSK, belongs to. Calendar arithmetic uses that, and not the abbreviation.
func (z *Zone) Whole() *Zone {
	if z.pinned == "" {
		return z
	}
	return z.pin("")
}
