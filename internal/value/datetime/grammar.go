package datetime

import (
	"errors"
	"math"
	"slices"
	"strings"
)

// written is what a date or time literal says. The shapes that are read are
//
//	datetime: date [[T] clock] {AM | PM | AD | BC | zone}
//	date:     2024-01-31 | 31/jan/24 | 20240131 | 2024 1 31 | [weekday] Jan 31 2024 | today
//	clock:    13:45[:00[.5]] | 1345[00[.5]]
//
// and the Postgres output style, in which the year follows the clock, and perhaps the zone.
type written struct {
	date  int64
	clock clockFields
	// zone is nil if none was given.
	zone *Zone
}

type reader struct {
	written
	style *Style
	order dateOrder
	// year is the text, since two digits mean a year near 2000. It is "" if date is already set.
	year              string
	month, day        int64
	hasDate, hasClock bool
	meridiem, era     string
}

func readDatetime(text string, s *Style) (written, error) {
	return readInAnyOrder(readDatetimeIn, text, s)
}

func readTime(text string, s *Style) (written, error) { return readInAnyOrder(readTimeIn, text, s) }

// readInAnyOrder reads a text in the style's order of fields. If that is in doubt, all the orders
// that can read it must agree: 25/03/2026 is one day or none, and 04/03/2026 is either of two.
func readInAnyOrder(read func(string, *Style, dateOrder) (written, error), text string, s *Style) (written, error) {
	agreed, failure := read(text, s, s.order)
	if s.Doubts.Order == nil || failure == nil && run(trimSpace(text), digits) > 2 {
		return agreed, failure
	}
	for _, order := range []dateOrder{monthFirst, dayFirst, yearFirst} {
		w, err := read(text, s, order)
		switch {
		case errors.Is(err, errSpelling):
			return written{}, err
		case err != nil:
		case failure == nil && w.date != agreed.date:
			return written{}, s.Doubts.Order
		default:
			agreed, failure = w, nil
		}
	}
	return agreed, failure
}

func readDatetimeIn(text string, s *Style, order dateOrder) (written, error) {
	var buffer [8]token
	input, err := tokenize(buffer[:0], text, maxDatetimeLength)
	if err != nil {
		return written{}, err
	}
	r := reader{style: s, order: order}
	if input, err = r.readDate(input); err != nil {
		return written{}, err
	}
	if !r.hasClock {
		marked := len(input) > 1 && (input.skip("t") || input.skip("at"))
		if kind := input.peek().kind; marked || kind == clockToken || kind == numberToken || kind == joinedToken {
			if err := r.readClock(input.next()); err != nil {
				return written{}, err
			}
		}
	}
	return r.finish(input)
}

func readTimeIn(text string, s *Style, order dateOrder) (written, error) {
	var buffer [8]token
	input, err := tokenize(buffer[:0], text, maxDatetimeLength)
	if err != nil {
		return written{}, err
	}
	r := reader{style: s, order: order}
	if len(input) > 1 && input[0].kind == joinedToken && input[1].kind == clockToken {
		if err := r.readJoinedDate(input.next().text); err != nil {
			return written{}, err
		}
	} else if input.skip("t") && input.peek().kind == joinedToken {
		return written{}, errSpelling
	}
	if first := input.peek(); first.kind == wordToken || first.kind == joinedToken && run(first.text, digits) != 6 {
		return written{}, r.unexpected(first)
	}
	if err := r.readClock(input.next()); err != nil {
		return written{}, err
	}
	w, err := r.finish(input)
	if err == nil && !r.hasDate && w.zone != nil && w.zone.rules != nil {
		err = errSpelling
	}
	return w, err
}

// unexpected tells a word that PostgreSQL does not know either from a shape that is not read here.
func (r *reader) unexpected(t token) error {
	if t.kind == endToken || t.kind == wordToken && !isKeyword(t.text) && r.style.findZone(t.text) == nil {
		return errSyntax
	}
	return errSpelling
}

func (r *reader) readDate(input tokens) (tokens, error) {
	first := input.peek()
	if i := slices.Index([]string{"yesterday", "today", "tomorrow"}, first.text); i >= 0 {
		if r.style.Doubts.Zone != nil {
			return nil, r.style.Doubts.Zone
		}
		r.date, r.hasDate = r.style.Today()+int64(i)-1, true
		return input[1:], r.notShadowed(first.text)
	}
	n := len(first.text)
	switch {
	case first.kind == joinedToken, first.kind == nameToken:
		return input[1:], r.readJoinedDate(first.text)
	case isNumber(first.text) && (n == 6 || n == 8):
		r.year, r.month, r.day = first.text[:n-4], wholeNumber(first.text[n-4:n-2]), wholeNumber(first.text[n-2:])
		r.hasDate = true
		return input[1:], nil
	case first.kind == clockToken && len(input) == 1:
		return nil, errSyntax
	case isWeekday(first.text):
		if err := r.notShadowed(input.next().text); err != nil {
			return nil, err
		}
	}
	return r.readSpacedDate(input)
}

// notShadowed refuses a keyword that the session's zone uses as a label.
func (r *reader) notShadowed(word string) error {
	if r.style.Zone().labelled(upperASCII(word)) != nil {
		return errSpelling
	}
	return nil
}

func (r *reader) readSpacedDate(input tokens) (tokens, error) {
	// Six digits on their own would be a date or a time.
	const maxDigits = 5
	var parts [3]string
	for i := range parts {
		if i == 2 && input.peek().kind == clockToken {
			if err := r.readClock(input.next()); err != nil {
				return nil, err
			}
			// date(1) puts the zone before the year.
			if len(input) == 2 && input[0].kind == wordToken && !isKeyword(input[0].text) && len(input[1].text) == len("2024") {
				input[0], input[1] = input[1], input[0]
			}
		}
		t := input.next()
		switch {
		case t.kind == endToken && len(parts[1]) == 3 && isNumber(parts[1]):
			// It may be a day of the year.
			return nil, errSpelling
		case monthNamed(t.text) != 0:
			if err := r.notShadowed(t.text); err != nil {
				return nil, err
			}
		case !isNumber(t.text) || len(t.text) > maxDigits:
			return nil, r.unexpected(t)
		}
		parts[i] = t.text
	}
	return input, r.assignDate(parts[0], parts[1], parts[2])
}

func (r *reader) readJoinedDate(text string) error {
	at := strings.IndexAny(text, "-/.")
	if at < 0 {
		return errSyntax
	}
	mark := text[at : at+1]
	middle, last, found := strings.Cut(text[at+1:], mark)
	// A year and a day of the year make a whole date too.
	if !found && len(middle) != 3 && onlyOf(text, digits+mark) {
		return errSyntax
	}
	return r.assignDate(text[:at], middle, last)
}

// assignDate decides which part is which: by a month's name, by a year's length, and last by DateStyle.
func (r *reader) assignDate(a, b, c string) error {
	order := r.order
	var month, day string
	r.month = monthNamed(a)
	if r.month != 0 {
		a, b = b, a
	} else {
		r.month = monthNamed(b)
	}
	switch named := r.month != 0; {
	case !isNumber(a) || !isNumber(c) || !named && !isNumber(b):
		if !strings.ContainsAny(a+b+c, digits) {
			return errSyntax
		}
		return errSpelling
	case named && (len(a) > 2 || order == yearFirst && len(c) <= 2):
		r.year, day = a, c
	case named:
		day, r.year = a, c
	case len(a) > 2 || order == yearFirst:
		r.year, month, day = a, b, c
	case order == dayFirst:
		day, month, r.year = a, b, c
	default:
		month, day, r.year = a, b, c
	}
	if len(month) > 2 || len(day) > 2 && wholeNumber(day) <= 31 {
		return errSpelling
	}
	if month != "" {
		r.month = wholeNumber(month)
	}
	r.day, r.hasDate = wholeNumber(day), true
	return nil
}

func (r *reader) readClock(t token) (err error) {
	r.hasClock = true
	if t.kind == clockToken {
		if r.clock, err = parseClock(t.text, false); err == nil && !r.clock.withinDay() {
			err = errFieldRange
		}
		return err
	}
	text := t.text
	if at := strings.IndexByte(text, '-'); at > 0 {
		if r.zone, err = parseOffset(text[at:]); err != nil {
			return errSpelling
		}
		text = text[:at]
	}
	if len(text) == 4 && isNumber(text) {
		text += "00"
	}
	if run(text, digits) != 6 {
		return r.unexpected(t)
	}
	// PostgreSQL lets the fields of a run-together time overflow into each other.
	if r.clock, err = parseClock(text[:2]+":"+text[2:4]+":"+text[4:], false); err != nil || !r.clock.withinDay() {
		return errSpelling
	}
	return nil
}

// finish reads what may follow the clock, and checks the fields.
func (r *reader) finish(input tokens) (written, error) {
	for _, t := range input {
		var err error
		switch {
		case (t.text == "am" || t.text == "pm") && r.meridiem == "" && r.hasClock:
			r.meridiem, err = t.text, r.notShadowed(t.text)
		case (t.text == "ad" || t.text == "bc") && r.era == "" && r.year != "":
			r.era, err = t.text, r.notShadowed(t.text)
		case r.zone == nil:
			r.zone, err = r.readZone(t)
		default:
			err = r.unexpected(t)
		}
		if err != nil {
			return written{}, err
		}
	}
	if r.meridiem != "" {
		if r.clock.hours > 12 {
			return written{}, errFieldRange
		}
		r.clock.hours %= 12
		if r.meridiem == "pm" {
			r.clock.hours += 12
		}
		if !r.clock.withinDay() {
			return written{}, errSpelling
		}
	}
	if r.year == "" {
		return r.written, nil
	}
	c := civil{wholeNumber(r.year), r.month, r.day}
	switch {
	case len(r.year) <= 2 && r.era != "bc":
		c.year = 1970 + (c.year+30)%100
	case c.year == 0 || c.year > math.MaxInt32:
		return written{}, errFieldRange
	case r.era == "bc":
		c.year = 1 - c.year
	}
	if !c.valid() {
		return written{}, errFieldRange
	}
	r.date = c.date()
	return r.written, nil
}

func (r *reader) readZone(t token) (*Zone, error) {
	if t.kind == signedToken {
		return parseOffset(t.text)
	}
	if t.kind == nameToken {
		if zone := r.style.namedZone(t.text); zone != nil {
			return zone, nil
		}
		// PostgreSQL reads almost any name that has a number in it as a POSIX zone.
		if strings.ContainsAny(t.text, digits) {
			return nil, errSpelling
		}
		return nil, unknownZone(t.text)
	}
	if t.kind == wordToken && !isKeyword(t.text) {
		if zone := r.style.findZone(t.text); zone != nil {
			return zone, zone.doubt
		}
	}
	return nil, r.unexpected(t)
}

// parseOffset reads a sign and then H, HMM, H:M or H:M:S, counted east.
func parseOffset(text string) (*Zone, error) {
	const maxHours = 15
	var fields [3]int64
	count := 0
	for field := range strings.SplitSeq(text[1:], ":") {
		if count == len(fields) || !isNumber(field) {
			return nil, errSpelling
		}
		fields[count] = wholeNumber(field)
		count++
	}
	if count == 1 && len(text) > len("+00") {
		fields[0], fields[1] = fields[0]/100, fields[0]%100
	}
	if fields[0] > maxHours || fields[1] > 59 || fields[2] > 59 {
		return nil, errOffsetRange
	}
	east := fields[0]*3600 + fields[1]*60 + fields[2]
	if text[0] == '-' {
		east = -east
	}
	return fixedZone("", "", east), nil
}
