package routine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/plpgsql"
)

// usualCodes has the SQLSTATE of each level of RAISE that is not simply a success.
var usualCodes = map[string]sqlstate.Code{"ERROR": sqlstate.RaiseException, "WARNING": sqlstate.Warning}

const successfulCompletion = "00000"

// raiser is a RAISE that makes a new message.
type raiser struct {
	*plpgsql.Raise
	format       *piece
	args, values []*piece
}

func (f *frame) raise(s *plpgsql.Raise) step {
	if s.Level == "" {
		return plain(func() error {
			if f.handled == nil {
				return failure(sqlstate.NoActiveHandler, "RAISE without parameters cannot be used outside an exception handler")
			}
			return f.handled
		})
	}
	r := &raiser{Raise: s, format: f.piece(s.Format), args: f.pieces(s.Args)}
	for _, option := range s.Options {
		r.values = append(r.values, f.piece(option.Value))
	}
	return plain(func() error {
		e := &sqlstate.Error{Raised: &sqlstate.Raised{Severity: s.Level}}
		doubted, err := f.tolerating(func() error { return r.fill(e) })
		if err != nil {
			return err
		}
		if doubted {
			e.Raised.Origin = sqlstate.Reworded
		}
		if s.Level == "ERROR" {
			return e
		}
		f.machine.host.Notify(f.env, e)
		return nil
	})
}

func (r *raiser) fill(e *sqlstate.Error) (err error) {
	condition := r.Condition
	var given []string
	if condition != "" {
		given = append(given, "errcode")
	}
	if r.format != nil {
		given = append(given, "message")
		e.Message, err = r.message()
		if err != nil {
			return err
		}
	}
	for i, option := range r.Options {
		text, isNull, err := r.values[i].text()
		switch {
		case err != nil:
			return err
		case isNull:
			return failure(sqlstate.NullValueNotAllowed, "RAISE statement option cannot be null")
		case slices.Contains(given, option.Name):
			return failure(sqlstate.SyntaxError, "RAISE option already specified: %s", strings.ToUpper(option.Name))
		case option.Name == "errcode":
			condition = text
		default:
			*optionOf(e, option.Name) = text
		}
		given = append(given, option.Name)
	}
	if slices.Contains(given, "errcode") {
		e.Code, err = plpgsql.CodeOf(condition)
	}
	if e.Code == "" || e.Code == successfulCompletion {
		e.Code = cmp.Or(usualCodes[r.Level], successfulCompletion)
	}
	if !slices.Contains(given, "message") {
		e.Message = cmp.Or(condition, string(e.Code))
	}
	return err
}

// optionOf returns the text that an option of RAISE sets.
func optionOf(e *sqlstate.Error, name string) *string {
	switch name {
	case "message":
		return &e.Message
	case "detail":
		return &e.Detail
	case "hint":
		return &e.Hint
	case "column":
		return &e.Raised.Column
	case "constraint":
		return &e.Raised.Constraint
	case "datatype":
		return &e.Raised.DataType
	case "table":
		return &e.Raised.Table
	}
	return &e.Raised.Schema
}

// message puts an argument in the place of each % that is not doubled.
func (r *raiser) message() (string, error) {
	rest, _, err := r.format.text()
	var message strings.Builder
	for args := r.args; err == nil; {
		before, after, found := strings.Cut(rest, "%")
		message.WriteString(before)
		switch {
		case !found && len(args) == 0:
			return message.String(), nil
		case strings.HasPrefix(after, "%"):
			message.WriteByte('%')
			rest = after[1:]
			continue
		case !found || len(args) == 0:
			return "", misread(sqlstate.Errorf(sqlstate.SyntaxError, "RAISE does not have one parameter for each %%"))
		}
		text, isNull, failure := args[0].text()
		if isNull {
			text = "<NULL>"
		}
		message.WriteString(text)
		rest, args, err = after, args[1:], failure
	}
	return "", err
}

func (f *frame) assert(s *plpgsql.Assert) step {
	test, message := f.piece(s.Test), f.piece(s.Message)
	return plain(func() error {
		if !f.checksAsserts {
			return nil
		}
		if holds, err := test.isTrue(); holds || err != nil {
			return err
		}
		if message != nil {
			text, isNull, err := message.text()
			if err != nil {
				return err
			}
			if !isNull {
				return failure(sqlstate.AssertFailure, "%s", text)
			}
		}
		return failure(sqlstate.AssertFailure, "assertion failed")
	})
}
