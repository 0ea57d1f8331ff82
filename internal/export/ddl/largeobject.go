package ddl

import (
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
)

// addLargeObjects copies the two catalogs' rows into temporary tables, since only a superuser
// may write to the catalogs, and has the server make the objects from those. A page has 2,048 bytes.
func (b *builder) addLargeObjects() {
	if !b.Everything {
		return
	}
	objects := b.catalogRows("pg_largeobject_metadata", "oid")
	pages := b.catalogRows("pg_largeobject", "loid", "pageno", "data")
	if b.Err() != nil {
		return
	}
	size, err := objects.Size()
	b.Fail(err)
	if size == 0 {
		return
	}
	objects.Into, pages.Into = "pg_temp.large_objects", "pg_temp.large_object_pages"
	b.before("CREATE TABLE %s (oid oid)", objects.Into)
	b.before("CREATE TABLE %s (loid oid, pageno bigint, data bytea)", pages.Into)
	objects.Then = b.guarded("SELECT count(lo_create(oid)) AS large_objects FROM " + objects.Into)
	pages.Then = b.guarded("SELECT count(lo_put(loid, pageno * 2048, data)) AS pages FROM "+pages.Into) +
		b.guarded("DROP TABLE "+objects.Into+", "+pages.Into)
	b.script.Tables = append(b.script.Tables, objects, pages)
}

func (b *builder) catalogRows(name string, columns ...string) Table {
	r, err := b.DB.FindRelation("", name, catalog.Path{catalog.SystemSchema})
	b.Fail(err)
	return Table{Relation: r, Copied: slices.DeleteFunc(b.liveColumns(r), func(c *catalog.Column) bool { return !slices.Contains(columns, c.Name) })}
}
