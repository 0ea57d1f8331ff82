// Package sqlstate defines the one error type that reaches users: a SQLSTATE
// code, a message, and optionally a detail, a next step and a position.
package sqlstate

import (
	"errors"
	"fmt"
)

// Error is a failure, or a warning, in the shape that PostgreSQL reports.
type Error struct {
	Code    Code
	Message string
	Detail  string
	// Hint is the next step, as a sentence.
	Hint string
	// Position is the 1-based byte offset in the statement's text, or 0.
	Position int
	// Where says in which of the users' functions it arose, a line for each, the innermost first.
	Where string
	// Raised is set if a user's function made it.
	Raised *Raised
}

// Raised is what PL/pgSQL's RAISE can give besides a message.
type Raised struct {
	// Severity is ERROR, WARNING, NOTICE, INFO, LOG or DEBUG.
	Severity                                    string
	Schema, Table, Column, DataType, Constraint string
	Origin                                      Origin
}

// Origin says how far an error within a function is the one that PostgreSQL would have had.
type Origin uint8

// The origins.
const (
	Exact    Origin = iota
	Reworded        // PostgreSQL has the same error, but may have other text in it
	Misread         // PostgreSQL may have no error at all
)

// Severity returns how grave a function has called the message, or else usual.
func (e *Error) Severity(usual string) string {
	if e.Raised != nil {
		return e.Raised.Severity
	}
	return usual
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error with a formatted message.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Unsupported reports that the construct it names is not built.
func Unsupported(format string, args ...any) *Error {
	return Errorf(FeatureNotSupported, "%s is not supported", fmt.Sprintf(format, args...))
}

// Corrupt reports bytes that PostgreSQL cannot have written. Decoders say what
// is wrong; the layer that knows the file and block adds where.
func Corrupt(format string, args ...any) *Error {
	return Errorf(DataCorrupted, format, args...)
}

// WithDetail returns a copy of e with the given detail.
func (e *Error) WithDetail(format string, args ...any) *Error {
	changed := *e
	changed.Detail = fmt.Sprintf(format, args...)
	return &changed
}

// WithHint returns a copy of e with the given next step.
func (e *Error) WithHint(format string, args ...any) *Error {
	changed := *e
	changed.Hint = fmt.Sprintf(format, args...)
	return &changed
}

// From returns the Error in err's chain. Any other error becomes an InternalError.
func From(err error) *Error {
	if found, ok := errors.AsType[*Error](err); ok {
		return found
	}
	return &Error{Code: InternalError, Message: err.Error()}
}

// Is reports whether err carries the given code.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}

// IsDataException reports whether an error is of the class that says a value does not fit its use.
func IsDataException(err error) bool { return err != nil && From(err).Code[:2] == DataException[:2] }
