// Package moment spells a point in a cluster's past, in the same way for every flag, setting and function.
package moment

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// Moment has at most one field set. With none it is not given, which is the end of the WAL or, for a
// standby that was told to stay behind, what that had applied.
type Moment struct {
	// Time counts the transactions that had ended by then. It stays text, since only the cluster knows its zone.
	Time string
	// LSN includes the first record that starts at or after it, as recovery_target_lsn does.
	LSN walrecord.LSN
	// BeforeXID and AfterXID lie on either side of the record that ends a transaction or subtransaction.
	BeforeXID, AfterXID uint32
	// Point is the name that was given to pg_create_restore_point.
	Point string
	// End is the end of the WAL.
	End bool
}

// Spellings is the hint for text that is no moment.
const Spellings = `Give a time, such as "2026-03-02 14:05" or "20 minutes ago", an LSN, before:XID, after:XID, point:NAME or end.`

var (
	keyword = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?is)(before|after|point)(?:\s*:\s*|\s+)(.*)$`)
	})
	// No date has one slash and nothing else.
	position = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?i)[0-9a-f]+\s*/\s*[0-9a-f]+$`) })
)

// Parse reads a moment. Letter case and spaces do not count, except inside a restore point's
// name. Whatever is nothing else is taken for a time, and is checked when the cluster is open.
func Parse(text string) (Moment, error) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))
	if text == "" {
		return Moment{}, invalid("the moment is empty")
	}
	if strings.EqualFold(text, "end") {
		return Moment{End: true}, nil
	}
	if position().MatchString(text) {
		return ParseLSN(text)
	}
	fields := keyword().FindStringSubmatch(text)
	if fields == nil {
		return Moment{Time: text}, nil
	}
	word, value := strings.ToLower(fields[1]), fields[2]
	if word == "point" && value == "" {
		return Moment{}, invalid("the restore point's name is empty")
	}
	if word == "point" {
		return Moment{Point: value}, nil
	}
	xid, err := ParseXID(value)
	if word == "before" {
		return Moment{BeforeXID: xid}, err
	}
	return Moment{AfterXID: xid}, err
}

// ParseLSN reads a moment that must be a position in the WAL.
func ParseLSN(text string) (Moment, error) {
	at, err := walrecord.ParseLSN(strings.Join(strings.Fields(text), ""))
	if err == nil && at == 0 {
		return Moment{}, invalid("0/0 is no position in the WAL")
	}
	return Moment{LSN: at}, err
}

// ParseXID reads a transaction's number. It also takes an xid8, whose high half counts wraparounds.
func ParseXID(text string) (uint32, error) {
	full, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
	if err != nil || uint32(full) == 0 {
		return 0, sqlstate.Errorf(sqlstate.InvalidParameterValue, "%.40q is not a transaction's number", text).
			WithHint(`Give it as "pgsift history" shows it.`)
	}
	return uint32(full), nil
}

func invalid(message string) error {
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, "%s", message).WithHint(Spellings)
}

// IsSet reports whether the moment was given.
func (m Moment) IsSet() bool { return m != Moment{} }

// XID returns the transaction that the moment is before or after, or 0.
func (m Moment) XID() uint32 { return m.BeforeXID | m.AfterXID }

// String spells the moment so that Parse reads it back. It is "" if none was given.
func (m Moment) String() string {
	switch {
	case m.LSN != 0:
		return m.LSN.String()
	case m.BeforeXID != 0:
		return "before:" + strconv.FormatUint(uint64(m.BeforeXID), 10)
	case m.AfterXID != 0:
		return "after:" + strconv.FormatUint(uint64(m.AfterXID), 10)
	case m.Point != "":
		return "point:" + m.Point
	case m.End:
		return "end"
	}
	return m.Time
}
