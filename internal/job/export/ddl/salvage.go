package ddl

import (
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// lostEntry is the obstacle of an object whose catalog rows could not be read.
const lostEntry = "what is lost of the catalogs"

// step writes one part of the script. Under salvage, damage to the catalogs costs only the rest of that part.
func (b *builder) step(what string, write func()) {
	write()
	if err := b.Err(); b.Losses != nil && source.IsDamage(err) {
		b.Reader = catalog.Reader{DB: b.DB}
		b.Losses.Skip("some of "+what, err)
		b.leaveOut("some of "+what, lostEntry)
	}
	b.forgetRows()
}

// createBareTable gives the rows of a table somewhere to go, when no more than its columns is known.
func (b *builder) createBareTable(r *catalog.Relation) {
	t := &table{Relation: r, name: r.QualifiedName()}
	var definitions []string
	for _, stored := range b.liveColumns(r) {
		c := &column{Column: stored, typeClause: "text"}
		b.step("the type of column "+quote(c.Name)+" of table "+t.name, func() {
			if text, obstacle := b.typeClause(c.Type.OID, c.Modifier, 0); obstacle == "" && !b.Failed() {
				c.typeClause = text
			}
		})
		t.columns = append(t.columns, c)
		definitions = append(definitions, quote(c.Name)+" "+c.typeClause)
	}
	b.before("CREATE SCHEMA IF NOT EXISTS %s", quote(r.Schema()))
	b.before("CREATE TABLE %s %s", t.name, list(definitions))
	b.addRows(t)
}
