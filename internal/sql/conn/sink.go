package conn

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/exec"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Column is a column of a result. Its name is in the server's encoding.
type Column struct {
	Name     string
	Type     *types.Type
	Modifier int32
	// Table and Number say which column of a table it is, or are 0.
	Table  types.OID
	Number int
	// Binary is set if the client asked for the type's binary form.
	Binary bool
}

// Sink receives the results of statements. It is called under source.Guard.
type Sink interface {
	// Begin starts the result of a statement that has rows. Neither argument is ever changed.
	Begin(columns []Column, style *types.Style) error
	// Rows takes a batch, which lives until it returns.
	Rows(*batch.Batch) error
	// End ends any statement that succeeded, with its command tag.
	End(tag string) error
	Warn(*sqlstate.Error)
}

// CopySink is a Sink that can take the output of COPY TO STDOUT. End follows the last data.
type CopySink interface {
	Sink
	BeginCopy(binary bool, columns int) error
	// CopyData takes one row, or a header or trailer, which lives until it returns.
	CopyData(data []byte) error
}

// RowEncoder prints rows in a format in which each stands alone.
type RowEncoder = exec.RowEncoder

// EncodingSink is a Sink that lets a query's workers print the rows for it.
type EncodingSink interface {
	Sink
	// Encodes reports whether the next result can be printed so.
	Encodes() bool
	// NewEncoder takes the arguments of the Begin that is to follow.
	NewEncoder(columns []Column, style *types.Style) (RowEncoder, error)
	// Encoded takes the place of Rows. A row lives until it returns.
	Encoded(row []byte) error
}
