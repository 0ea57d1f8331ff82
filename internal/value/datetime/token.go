package datetime

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// The parsers accept a list of shapes whose meaning in PostgreSQL is known. They
// fail with these errors, which explain turns into messages.
var (
	errSyntax      = errors.New("invalid syntax")
	errSpelling    = errors.New("spelling that PostgreSQL may or may not accept")
	errFieldRange  = errors.New("field out of range")
	errOffsetRange = errors.New("offset out of range")
	errValueRange  = errors.New("value out of range")
)

func explain(err error, typeName, text string) error {
	switch {
	case errors.Is(err, errSyntax):
		return sqlstate.Errorf(sqlstate.InvalidDatetimeFormat, `invalid input syntax for type %s: "%s"`, typeName, text)
	case errors.Is(err, errSpelling):
		example := "2024-01-31 13:45:00+02"
		if typeName == intervalName {
			example = "1 year 2 months 3 days 04:05:06"
		}
		return sqlstate.Unsupported(`the spelling "%s" for type %s`, text, typeName).WithHint("Write it like '%s'.", example)
	case errors.Is(err, errFieldRange) && typeName == intervalName:
		return sqlstate.Errorf(sqlstate.IntervalFieldOverflow, `interval field value out of range: "%s"`, text)
	case errors.Is(err, errFieldRange):
		return overflow(`date/time field value out of range: "%s"`, text)
	case errors.Is(err, errOffsetRange):
		return sqlstate.Errorf(sqlstate.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, text)
	case errors.Is(err, errValueRange):
		return overflow(`%s out of range: "%s"`, strings.TrimSuffix(typeName, " with time zone"), text)
	}
	return err
}

// The limits keep input within what PostgreSQL's own buffers take.
const (
	maxDatetimeLength = 110
	maxIntervalLength = 220
	maxTokens         = 24
)

type tokenKind uint8

const (
	endToken    tokenKind = iota
	numberToken           // 12, 1.5
	clockToken            // 12:30:00.5
	signedToken           // +05:30, -1.5, -1-2
	joinedToken           // 2024-01-31, 31-jan-24, 1-2
	wordToken             // jan, pm, days
	nameToken             // europe/paris, utc+3, jan-31-2024
)

type token struct {
	kind tokenKind
	text string
}

// tokens is the input that is still unread, in lower case.
type tokens []token

func (t tokens) peek() token {
	if len(t) == 0 {
		return token{}
	}
	return t[0]
}

func (t *tokens) next() token {
	first := t.peek()
	*t = (*t)[min(1, len(*t)):]
	return first
}

func (t *tokens) skip(word string) bool {
	found := t.peek().text == word
	if found {
		t.next()
	}
	return found
}

func tokenize(list tokens, text string, maxLength int) (tokens, error) {
	text = trimSpace(text)
	if len(text) > maxLength {
		return nil, errSpelling
	}
	for text = lowerASCII(text); ; {
		text = strings.TrimLeft(text, spaces+",@")
		if text == "" {
			break
		}
		kind, length := firstToken(text)
		if length == 0 || len(list) == maxTokens {
			return nil, errSpelling
		}
		list, text = append(list, token{kind, text[:length]}), text[length:]
	}
	if len(list) == 0 {
		return nil, errSyntax
	}
	return list, nil
}

// firstToken returns a length of 0 if no token starts the text.
func firstToken(text string) (tokenKind, int) {
	if isLetter(text[0]) {
		n := run(text, letters)
		if n < len(text) && (run(text[n:], "-/.") > 0 || run(text[n:], "+"+digits) > 0 && !isKeyword(text[:n])) {
			return nameToken, run(text, letters+digits+"+-/_.:")
		}
		return wordToken, n
	}
	if text[0] == '+' || text[0] == '-' {
		if run(text[1:], digits) == 0 {
			return endToken, 0
		}
		return signedToken, 1 + run(text[1:], digits+":.-")
	}
	n := run(text, digits)
	if n == 0 {
		if text[0] == '.' && run(text[1:], digits) > 0 {
			return numberToken, 1 + run(text[1:], digits)
		}
		return endToken, 0
	}
	if n == len(text) || run(text[n:], ":-/.") == 0 {
		return numberToken, n
	}
	mark, rest := text[n:n+1], text[n+1:]
	switch following := run(rest, digits); {
	case mark == ":":
		return clockToken, run(text, digits+":.")
	case following == 0:
		return joinedToken, run(text, letters+digits+mark)
	case mark == "." && !strings.HasPrefix(rest[following:], "."):
		return numberToken, n + 1 + following
	}
	return joinedToken, run(text, digits+mark)
}

// isKeyword reports whether a word means something in a date, and so is no part of a zone's name.
func isKeyword(word string) bool {
	switch word {
	case "t", "am", "pm", "ad", "bc", "at", "on", "dst", "allballs", "epoch", "infinity", "now", "today", "tomorrow", "yesterday",
		"y", "m", "d", "h", "mm", "s", "j", "jd", "julian", "dow", "doy", "isodow", "isoyear":
		return true
	}
	return monthNamed(word) != 0 || isWeekday(word)
}

func abbreviates(word, name string) bool {
	return (len(word) == 3 || len(word) == len(name)) && strings.EqualFold(word, name[:len(word)])
}

func monthNamed(word string) int64 {
	for month := time.January; month <= time.December; month++ {
		if abbreviates(word, month.String()) || month == time.September && word == "sept" {
			return int64(month)
		}
	}
	return 0
}

func isWeekday(word string) bool {
	for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
		if abbreviates(word, weekday.String()) {
			return true
		}
	}
	return word == "tues" || word == "weds" || word == "thur" || word == "thurs"
}

// cutFraction splits "12.5" into "12" and 0.5.
func cutFraction(text string) (whole string, fraction float64, err error) {
	whole, after, found := strings.Cut(text, ".")
	if !found {
		return whole, 0, nil
	}
	if !isNumber(after) {
		return "", 0, errSpelling
	}
	fraction, err = strconv.ParseFloat(text[len(whole):], 64)
	return whole, fraction, err
}

// clockFields is a time as it was written. Rounding can make micros a whole second.
type clockFields struct{ hours, minutes, seconds, micros int64 }

// parseClock reads H:M, H:M:S, H:M:S.F or M:S.F. With minutesFirst, two fields are always M:S.
func parseClock(text string, minutesFirst bool) (clockFields, error) {
	whole, fraction, err := cutFraction(text)
	if err != nil {
		return clockFields{}, err
	}
	first, rest, _ := strings.Cut(whole, ":")
	middle, last, hasThree := strings.Cut(rest, ":")
	if !hasThree {
		last = "0"
		if minutesFirst || whole != text {
			first, middle, last = "0", first, middle
		}
	}
	if !isNumber(first) || !isNumber(middle) || !isNumber(last) {
		return clockFields{}, errSpelling
	}
	c := clockFields{wholeNumber(first), wholeNumber(middle), wholeNumber(last), int64(math.RoundToEven(fraction * second))}
	if c.minutes > 59 || c.seconds > 60 {
		return c, errFieldRange
	}
	return c, nil
}

func (c clockFields) total() int64 {
	return c.hours*hour + c.minutes*minute + c.seconds*second + c.micros
}

func (c clockFields) withinDay() bool { return c.hours <= 24 && c.total() <= day }
