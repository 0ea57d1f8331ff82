// Package tabular is what the formats with typed columns share: Parquet, Arrow and workbooks.
// It chooses the type that holds a column's values exactly, and converts values to it. None is ever changed to fit.
package tabular

import (
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// File is one in the making. Its Groups may be filled side by side, and are flushed one at a time.
type File interface {
	// NewGroup returns an empty Group, which prints text in a style that no other goroutine uses.
	NewGroup(style *types.Style) (Group, error)
	// Close writes what ends the file.
	Close() error
}

// Group gathers rows in memory. It belongs to one goroutine.
type Group interface {
	// Add takes a batch, and keeps none of its bytes. After an error the Group is of no use.
	Add(*batch.Batch) error
	// IsFull reports whether it is time to Flush.
	IsFull() bool
	// Flush appends the rows to the file, and empties the Group.
	Flush() error
}

// Form is how a column's values are stored. Each form holds values that the one before it cannot.
type Form uint8

// The forms.
const (
	// Typed is the nearest type, or else Text.
	Typed Form = iota
	// Text is PostgreSQL's text, as UTF-8.
	Text
	// Bytes is that text as it is, in a database whose encoding is unknown.
	Bytes
)

// UnfitError says that a column's form cannot hold one of its values.
type UnfitError struct {
	// Column counts from 0.
	Column int
	// Needs is a form that can.
	Needs Form
	// Reason says what the value is, as in "NaN".
	Reason string
}

func (e *UnfitError) Error() string { return "a typed column cannot hold " + e.Reason }
