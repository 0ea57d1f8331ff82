package jsonpath

import (
	"cmp"
	"math"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/memctx"
)

// MomentKind is the SQL type of a Moment.
type MomentKind datetime.Parts

// The kinds of Moment.
const (
	Date        = MomentKind(datetime.Dated)
	Time        = MomentKind(datetime.Timed)
	TimeTZ      = MomentKind(datetime.Timed | datetime.Zoned)
	Timestamp   = MomentKind(datetime.Dated | datetime.Timed)
	TimestampTZ = MomentKind(datetime.Dated | datetime.Timed | datetime.Zoned)
)

var momentNames = map[MomentKind]string{
	Date: "date", Time: "time without time zone", TimeTZ: "time with time zone",
	Timestamp: "timestamp without time zone", TimestampTZ: "timestamp with time zone",
}

func (k MomentKind) String() string { return momentNames[k] }

func (k MomentKind) has(part datetime.Parts) bool { return datetime.Parts(k)&part != 0 }

// Moment is a date or a time. JSON has none, so as an item it is a marked string.
type Moment struct {
	Kind MomentKind
	// Value is as its type stores it. East is in seconds: a timetz's offset, or the one that a timestamptz is shown with.
	Value, East int64
}

// MomentOf returns what an item of the latest run stands for. It has no Kind for a plain item.
func (p *Path) MomentOf(v jsonb.Value) Moment {
	if v.Mark == 0 {
		return Moment{}
	}
	return p.moments[v.Mark-1]
}

// family is equal for the moments that can be compared.
func (m Moment) family() MomentKind {
	if m.Kind.has(datetime.Dated) {
		return Date
	}
	return m.Kind & Time
}

// TimeTZ returns the value of a moment of that kind.
func (m Moment) TimeTZ() datetime.TimeTZ { return datetime.TimeTZ{Clock: m.Value, East: m.East} }

func (p *Path) item(m Moment) (v jsonb.Value, err error) {
	if len(p.moments) >= maxItems {
		return v, errTooMuch
	}
	text, err := datetime.AppendXSD(nil, datetime.Parts(m.Kind), m.Value, m.East)
	if err != nil {
		return v, err
	}
	p.moments, err = memctx.Append(p.Pool, p.moments, m)
	v = jsonb.StringValue(text)
	v.Mark = uint32(len(p.moments))
	return v, err
}

// isoTemplates are tried in turn on a string that comes with none. They differ in how the zone is read.
var isoTemplates = sync.OnceValue(func() map[bool][]string {
	all := map[bool][]string{}
	for readsNames, zones := range map[bool][]string{true: {"TZ", ""}, false: {"TZH:TZM", "TZH", ""}} {
		all[readsNames] = []string{"yyyy-mm-dd"}
		for _, date := range []string{"", "yyyy-mm-dd ", `yyyy-mm-dd"T"`} {
			for _, zone := range zones {
				all[readsNames] = append(all[readsNames], date+"HH24:MI:SS.US"+zone, date+"HH24:MI:SS"+zone)
			}
		}
	}
	return all
})

// templatesOf returns those that a method tries.
func (p *Path) templatesOf(n *node) (_ []datetime.Template, err error) {
	if n.templates != nil {
		return n.templates, nil
	}
	texts := isoTemplates()[p.Datetime.Release.Has(version.ScannedZones)]
	if n.op == opDatetime && n.args[0] != nil {
		texts = []string{string(n.args[0].data)}
	}
	templates := make([]datetime.Template, len(texts))
	for i, text := range texts {
		if templates[i], err = p.Datetime.CompileTemplate(text); err != nil {
			return nil, err
		}
		if err := templates[i].CheckStandard(); err != nil {
			return nil, err
		}
	}
	n.templates = templates
	return templates, nil
}

func unrecognized(n *node, v jsonb.Value) error {
	return mismatchf(sqlstate.InvalidSQLJSONDatetimeArgument, `the format of "%s" is not recognized by the jsonpath item method %s%s`,
		v.Bytes(), itemTypes[n.op].text, itemTypes[n.op].end)
}

var wantedKinds = map[op]MomentKind{opDate: Date, opTime: Time, opTimeTZ: TimeTZ, opTimestamp: Timestamp, opTimestampTZ: TimestampTZ}

func (p *Path) datetimeMethod(n *node, v jsonb.Value) (jsonb.Value, error) {
	if !isString(v) {
		return v, mismatchf(sqlstate.InvalidSQLJSONDatetimeArgument, "jsonpath item method %s%s can only be applied to a string", itemTypes[n.op].text, itemTypes[n.op].end)
	}
	precision := []int32{-1}
	if n.op >= opTime && n.args[0] != nil {
		var fits bool
		precision, fits = integerArguments(n)
		if !fits {
			return v, mismatchf(sqlstate.InvalidSQLJSONDatetimeArgument, "time precision of a jsonpath item method is out of range for type integer")
		}
	}
	m, err := p.readMoment(n, v)
	if err != nil {
		return v, err
	}
	wanted := cmp.Or(wantedKinds[n.op], m.Kind)
	isPossible := wanted.has(datetime.Dated) == m.Kind.has(datetime.Dated) || wanted == Time && m.Kind == Timestamp || m.Kind == TimestampTZ
	if !isPossible {
		return v, unrecognized(n, v)
	}
	if m, err = p.convert(m, wanted); err != nil {
		return v, err
	}
	if wanted != Date {
		m.Value = datetime.Round(m.Value, precision[0])
	}
	return p.item(m)
}

func (p *Path) readMoment(n *node, v jsonb.Value) (Moment, error) {
	templates, err := p.templatesOf(n)
	if err != nil {
		return Moment{}, err
	}
	text := string(v.Bytes())
	if !p.Encoding.IsUTF8() && encoding.ASCIIPrefix(v.Bytes()) < len(text) {
		return Moment{}, sqlstate.Unsupported("reading a date with characters beyond ASCII in encoding %s", p.Encoding.Name())
	}
	for _, template := range templates {
		m, err := scanMoment(template, text)
		switch {
		case err == nil || !sqlstate.IsDataException(err):
			return m, err
		case len(templates) == 1:
			return m, mismatch{err}
		}
	}
	return Moment{}, unrecognized(n, v)
}

func scanMoment(template datetime.Template, text string) (m Moment, _ error) {
	read, err := template.ScanStandard(text)
	if err != nil {
		return m, err
	}
	m.Kind = MomentKind(read.Parts)
	switch m.Kind {
	case Date:
		m.Value = read.Date
	case Time, TimeTZ:
		m.Value = datetime.Round(read.Clock, read.Precision)
	case Timestamp, TimestampTZ:
		m.Value, err = datetime.Combine(read.Date, read.Clock)
		m.Value = datetime.Round(m.Value, read.Precision)
	default:
		err = sqlstate.Errorf(sqlstate.InvalidDatetimeFormat, "datetime format must be dated or timed, and timed if it is zoned")
	}
	if err != nil || !m.Kind.has(datetime.Zoned) {
		return m, err
	}
	m.East = read.Zone.OnDate(read.Date, read.Clock).East
	if m.Kind == TimestampTZ {
		m.Value, err = read.Zone.ToTimestampTZ(m.Value)
	}
	return m, err
}

// convert casts a moment to a kind that has no more than it, but for a zone or midnight.
func (p *Path) convert(m Moment, to MomentKind) (_ Moment, err error) {
	zone := datetime.UTC()
	if m.Kind.has(datetime.Zoned) != to.has(datetime.Zoned) && !p.UsesZone {
		return m, sqlstate.Errorf(sqlstate.FeatureNotSupported, "cannot convert value from %s to %s without time zone usage", m.Kind, to).
			WithHint("Use *_tz() function for time zone support.")
	}
	if m.Kind != to && (m.Kind | to).has(datetime.Zoned) {
		zone = p.Datetime.Zone()
	}
	if err := zone.Check(); err != nil {
		return m, err
	}
	var clock datetime.TimeTZ
	switch {
	case m.Kind == to:
		return m, nil
	case m.Kind == TimeTZ:
		return Moment{Kind: to, Value: m.Value}, nil
	case m.Kind == Time:
		clock = zone.OnDate(p.Datetime.Today(), m.Value)
	case to == Time || to == TimeTZ:
		clock = zone.TimeTZOf(m.Value)
	case to == Date:
		return Moment{Kind: to, Value: zone.DateOf(m.Value)}, nil
	case m.Kind == TimestampTZ:
		m.Value, err = zone.ToTimestamp(m.Value)
		return Moment{Kind: to, Value: m.Value}, err
	default:
		return inZone(m, to, zone)
	}
	return Moment{Kind: to, Value: clock.Clock, East: clock.East}, nil
}

// inZone makes a timestamp, with or without its zone, of a date or a timestamp.
func inZone(m Moment, to MomentKind, zone *datetime.Zone) (_ Moment, err error) {
	local := m.Value
	if m.Kind == Date {
		if local, err = datetime.DateToTimestamp(m.Value); err != nil {
			return m, err
		}
	}
	instant, err := zone.ToTimestampTZ(local)
	const microsPerSecond = 1e6
	return Moment{Kind: to, Value: instant, East: (local - instant) / microsPerSecond}, err
}

// orderMoments compares two of one family, as the kind that has all that either has.
func (p *Path) orderMoments(a, b Moment) (int, error) {
	sides := [...]Moment{a, b}
	for i, m := range sides {
		var err error
		sides[i], err = p.convert(m, a.Kind|b.Kind)
		switch {
		case sqlstate.IsDataException(err) && m.Value < 0:
			sides[i].Value = math.MinInt64 + 1
		case sqlstate.IsDataException(err):
			sides[i].Value = math.MaxInt64 - 1
		case err != nil:
			return 0, err
		}
	}
	if a.Kind|b.Kind == TimeTZ {
		return sides[0].TimeTZ().Compare(sides[1].TimeTZ()), nil
	}
	return cmp.Compare(sides[0].Value, sides[1].Value), nil
}
