package copyout

import (
	"strings"

	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/value/types"
)

const (
	// numberBytes has every byte that a number's text may have.
	numberBytes = "0123456789+-.eNaInfity"
	// isoMomentBytes is the same for a date or a timestamp in the ISO style.
	isoMomentBytes = "0123456789+-.: BCinfty"
	// endOfData would end a COPY FROM if it stood alone on a line.
	endOfData = `\.`
	// pastControls is the least byte above every control character that has an escape.
	pastControls = '\r' + 1
)

// isSafe reports whether no value of a kind needs escapes or quotes.
func (e *Encoder) isSafe(kind types.Kind) bool {
	alphabet := numberBytes
	switch kind {
	case types.Date, types.Timestamp, types.TimestampTZ:
		if !e.style.Datetime.PrintsISO() || e.options.Spreadsheet {
			return false
		}
		alphabet = isoMomentBytes
	default:
		if !kind.IsNumber() {
			return false
		}
	}
	return !strings.ContainsAny(alphabet, string([]byte{e.options.Delimiter, e.special})) &&
		(e.options.Format == Text || e.options.Null == "")
}

// mayNeedCare is false only for text that appendEscaped would leave as it is.
func (e *Encoder) mayNeedCare(text []byte) bool {
	if e.options.Format == CSV && (string(text) == e.options.Null || string(text) == endOfData) {
		return true
	}
	return e.stops.Span(text) < len(text)
}

// escapeLetters gives the letter that follows a backslash in place of a byte.
var escapeLetters = [256]byte{'\b': 'b', '\t': 't', '\n': 'n', '\v': 'v', '\f': 'f', '\r': 'r', '\\': '\\'}

func (e *Encoder) appendEscaped(dst, text []byte, forceQuote bool) []byte {
	if e.options.Spreadsheet {
		return e.appendDefused(dst, text)
	}
	if e.options.Format == CSV {
		return e.appendCSV(dst, text, forceQuote)
	}
	for _, c := range text {
		switch letter := escapeLetters[c]; {
		case letter != 0:
			dst = append(dst, '\\', letter)
		case c == e.options.Delimiter:
			dst = append(dst, '\\', c)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

func (e *Encoder) appendCSV(dst, text []byte, quote bool) []byte {
	o := &e.options
	quote = quote || string(text) == o.Null || len(e.fields) == 1 && string(text) == endOfData
	for i := e.stops.Span(text); i < len(text) && !quote; i++ {
		c := text[i]
		quote = c == o.Delimiter || c == o.Quote || c == '\n' || c == '\r'
	}
	if !quote {
		return append(dst, text...)
	}
	dst = append(dst, o.Quote)
	// A long text may lie in dst's own room.
	if len(text) <= longRow {
		return append(simd.AppendEscaped(dst, text, o.Quote, o.Escape), o.Quote)
	}
	for _, c := range text {
		if c == o.Quote || c == o.Escape {
			dst = append(dst, o.Escape)
		}
		dst = append(dst, c)
	}
	return append(dst, o.Quote)
}
