package routine

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/value/types"
)

// sqlBody runs a function in SQL, whose last statement gives the result.
type sqlBody struct {
	*frame
	list []*piece
	// checked is set once the last statement is known to fit. whole is then as resultOf takes it.
	checked, whole bool
}

func (f *frame) compileSQL() func() (types.Element, error) {
	f.conflict = bind.UseColumn
	b := &sqlBody{frame: f}
	for _, statement := range f.statements {
		b.list = append(b.list, &piece{frame: f, scope: f.scope, bind: statement})
	}
	return b.runStatements
}

func (b *sqlBody) runStatements() (types.Element, error) {
	for i, p := range b.list {
		b.nextStatement()
		v, err := p.current()
		if err != nil {
			return null, err
		}
		if i == len(b.list)-1 && b.result.Kind != types.Void {
			return b.runLast(v)
		}
		if _, err := b.firstRowOf(v, allRows); err != nil {
			return null, err
		}
	}
	if b.result.Kind != types.Void {
		return null, b.mismatch()
	}
	return null, nil
}

func (b *sqlBody) runLast(v *version) (types.Element, error) {
	if !b.checked {
		if err := b.checkResult(v.row.Fields); err != nil {
			return null, err
		}
		b.checked = true
	}
	if b.function.ReturnsSet {
		_, err := b.emitQuery(&v.prepared, v.arguments(), b.whole)
		return null, err
	}
	count, err := b.firstRowOf(v, 1)
	if err != nil || count == 0 {
		return null, err
	}
	return b.resultOf(row{v.row, v.values}, b.whole)
}

func (b *sqlBody) checkResult(columns []types.Field) (err error) {
	if len(columns) == 1 {
		b.whole, err = bind.CanAssign(b.env.Bind, columns[0].Type, b.result)
		if b.whole || err != nil {
			return err
		}
	}
	wanted := b.resultFields()
	if len(columns) != len(wanted) {
		return b.mismatch().WithDetail("The final statement returns %d columns instead of %d.", len(columns), len(wanted))
	}
	for i, column := range columns {
		converts, err := bind.CanAssign(b.env.Bind, column.Type, wanted[i].Type)
		if err != nil {
			return err
		}
		if !converts {
			return b.mismatch().WithDetail("Final statement returns %s instead of %s at column %d.", column.Type, wanted[i].Type, i+1)
		}
	}
	return nil
}

func (b *sqlBody) mismatch() *sqlstate.Error {
	return sqlstate.Errorf(sqlstate.InvalidFunctionDefinition, "return type mismatch in function declared to return %s", b.result)
}
