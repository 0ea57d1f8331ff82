package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/storage/moment"
)

// asUsage puts an error's next step into its text, which is all that a flag's error shows.
func asUsage(err error) error {
	if err == nil {
		return nil
	}
	cause := sqlstate.From(err)
	return fmt.Errorf("%s. %s", cause.Message, cause.Hint)
}

// setNotEmpty refuses an empty value, as from an unset shell variable.
func setNotEmpty(value *string) func(string) error {
	return func(text string) error {
		*value = strings.TrimSpace(text)
		if *value == "" {
			return errors.New("the value is empty")
		}
		return nil
	}
}

func setMomentOf(target *moment.Moment) func(string) error {
	return func(text string) (err error) {
		*target, err = moment.Parse(text)
		return asUsage(err)
	}
}

// addXIDsTo takes one transaction's number, or a list with commas.
func addXIDsTo(xids *[]uint32) func(string) error {
	return func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			xid, err := moment.ParseXID(text)
			if err != nil {
				return asUsage(err)
			}
			*xids = append(*xids, xid)
		}
		return nil
	}
}

// setFormatOf takes one of two or more choices, in any letter case.
func setFormatOf(format *output.Format, choices []output.Format) func(string) error {
	return func(name string) error {
		*format = output.Format(strings.ToLower(strings.TrimSpace(name)))
		if slices.Contains(choices, *format) {
			return nil
		}
		names := asStrings(choices)
		last := len(names) - 1
		return fmt.Errorf("choose %s or %s", strings.Join(names[:last], ", "), names[last])
	}
}
