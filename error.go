package pgsift

import (
	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Error is a failure or a warning, as PostgreSQL would report it.
type Error struct {
	report sqlstate.Error
	cause  error
}

func newError(err error) error {
	if err == nil {
		return nil
	}
	return reportOf(sqlstate.From(err))
}

// reportOf names options as this package does.
func reportOf(e *sqlstate.Error) *Error {
	report := *e
	report.Detail, report.Hint = optionname.InGo(e.Detail), optionname.InGo(e.Hint)
	return &Error{report: report}
}

// Error returns the message and the SQLSTATE.
func (e *Error) Error() string { return e.report.Message + " (SQLSTATE " + e.SQLState() + ")" }

// SQLState returns PostgreSQL's code. "0A000" is SQL that pgsift does not
// have, "25006" a statement that would write, and "XX001" damaged data.
func (e *Error) SQLState() string { return string(e.report.Code) }

// Detail returns more about what went wrong, or "".
func (e *Error) Detail() string { return e.report.Detail }

// Hint returns the next step, or "".
func (e *Error) Hint() string { return e.report.Hint }

// Unwrap returns the context's error if that stopped the statement, or nil.
func (e *Error) Unwrap() error { return e.cause }
