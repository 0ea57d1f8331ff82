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
