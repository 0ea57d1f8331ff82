package export

import (
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/sql/copyout"
	"github.com/pgsift/pgsift/internal/sql/jsonout"
	"github.com/pgsift/pgsift/internal/value/types"
)

func namesAndTypes(columns []conn.Column) (names []string, columnTypes []*types.Type) {
	for _, column := range columns {
		names, columnTypes = append(names, column.Name), append(columnTypes, column.Type)
	}
	return names, columnTypes
}

// NewCopyEncoder returns what writes a result as COPY does.
func NewCopyEncoder(options copyout.Options, columns []conn.Column, style *types.Style) (*copyout.Encoder, error) {
	names, columnTypes := namesAndTypes(columns)
	return copyout.New(options, names, columnTypes, style)
}

// NewJSONEncoder returns what writes a result as JSON Lines.
func NewJSONEncoder(columns []conn.Column, style *types.Style) (*jsonout.Encoder, error) {
	names, columnTypes := namesAndTypes(columns)
	return jsonout.New(names, columnTypes, style)
}
