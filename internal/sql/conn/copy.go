package conn

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/copyout"
	"github.com/pgsift/pgsift/internal/sql/query"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (s statement) copyOut(n *pg.CopyStmt) (tag string, err error) {
	sink, takesCopy := s.sink.(CopySink)
	switch {
	case n.GetIsFrom():
		return "", bind.ReadOnly("COPY FROM")
	case n.GetFilename() != "":
		return "", sqlstate.Unsupported("COPY to a file or a program").WithHint(`Use COPY ... TO STDOUT, or psql's \copy.`)
	case !takesCopy:
		return "", sqlstate.Unsupported("COPY through this interface").WithHint("SELECT the rows instead.")
	}
	p := &Portal{Statement: &Prepared{node: n.GetQuery()}}
	defer p.release()
	if n.GetRelation() != nil {
		if p.Statement.node, err = s.tableQuery(n); err != nil {
			return "", err
		}
	}
	if err := s.bindQuery(p.Statement, p.Statement.node); err != nil {
		return "", err
	}
	var names []string
	var columns []*types.Type
	for _, column := range p.Statement.query.Columns {
		names, columns = append(names, column.Name), append(columns, column.Type)
	}
	options, err := s.copyOptions(n.GetOptions(), names)
	if err != nil {
		return "", err
	}
	style := s.env.Bind.Style
	newEncoder := func() (RowEncoder, error) { return copyout.New(options, names, columns, style.ForResult()) }
	encoder, err := copyout.New(options, names, columns, style.ForResult())
	if err != nil {
		return "", err
	}
	binary := options.Format == copyout.Binary
	if err := sink.BeginCopy(binary, len(names)); err != nil {
		return "", err
	}
	count, err := s.copyRows(p, encoder, newEncoder, binary, sink)
	return countedTag("COPY", count), err
}

func (s statement) copyRows(p *Portal, encoder *copyout.Encoder, newEncoder query.NewEncoder, binary bool, sink CopySink) (count int64, err error) {
	data := encoder.AppendHeader(nil)
	flush := func() (err error) {
		if len(data) > 0 {
			err, data = sink.CopyData(data), data[:0]
		}
		return err
	}
	// Clients expect the binary header in one message with the first row.
	if !binary {
		if err := flush(); err != nil {
			return 0, err
		}
	}
	count, err = s.readPrinting(p, allRows, newEncoder, func(b *batch.Batch) (err error) {
		if p.isEncoded {
			return eachEncoded(b, func(row []byte) error {
				if len(data) == 0 {
					return sink.CopyData(row)
				}
				if data, err = s.env.Bind.Style.Append(data, row); err != nil {
					return err
				}
				return flush()
			})
		}
		for i := 0; i < len(b.Rows) && err == nil; i++ {
			if data, err = encoder.AppendRow(data, b.Columns, b.Rows[i]); err == nil {
				err = flush()
			}
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	data = encoder.AppendTrailer(data)
	return count, flush()
}

// tableQuery returns the SELECT that reads what COPY of a table does: its own rows, without generated columns.
func (c *Conn) tableQuery(n *pg.CopyStmt) (*pg.Node, error) {
	r, err := c.findRelation(n.GetRelation())
	if err != nil {
		return nil, err
	}
	if r.Kind != catalog.OrdinaryTable && r.Kind != catalog.MaterializedView {
		return nil, sqlstate.Errorf(sqlstate.WrongObjectType, "cannot copy from %s %q", r.Kind, r.Name).
			WithHint("Try the COPY (SELECT ...) TO variant.")
	}
	names, err := copiedColumns(r, n.GetAttlist())
	if err != nil {
		return nil, err
	}
	var references []*pg.Node
	for _, name := range names {
		references = append(references, pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(name)}, -1))
	}
	selection := selectOf(references)
	only := &pg.RangeVar{Schemaname: n.GetRelation().GetSchemaname(), Relname: r.Name, Relpersistence: "p", Location: -1}
	selection.FromClause = []*pg.Node{{Node: &pg.Node_RangeVar{RangeVar: only}}}
	return &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: selection}}, nil
}

func copiedColumns(r *catalog.Relation, listed []*pg.Node) (names []string, err error) {
	columns, err := r.Columns()
	if err != nil {
		return nil, err
	}
	for _, column := range columns {
		if len(listed) == 0 && column.Type != nil && !column.Generated {
			names = append(names, column.Name)
		}
	}
	for _, node := range listed {
		name := node.GetString_().GetSval()
		switch i := slices.IndexFunc(columns, func(c *catalog.Column) bool { return c.Name == name && c.Type != nil }); {
		case i < 0:
			return nil, sqlstate.Errorf(sqlstate.UndefinedColumn, "column %q of relation %q does not exist", name, r.Name)
		case columns[i].Generated:
			return nil, sqlstate.Errorf(sqlstate.InvalidColumnReference, "column %q is a generated column", name).
				WithHint("Try the COPY (SELECT ...) TO variant.")
		case slices.Contains(names, name):
			return nil, sqlstate.Errorf(sqlstate.DuplicateColumn, "column %q specified more than once", name)
		}
		names = append(names, name)
	}
	return names, nil
}
