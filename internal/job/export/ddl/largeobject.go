package ddl

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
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
	b.addLargeObjectFacts()
}

// addLargeObjectFacts has one statement give each role its objects, of which there may be millions.
func (b *builder) addLargeObjectFacts() {
	const class = "pg_largeobject_metadata"
	owned := map[types.OID][]string{}
	rows := b.All(class)
	for _, row := range rows {
		owned[row.OID("lomowner")] = append(owned[row.OID("lomowner")], fmt.Sprint(row.OID("oid")))
	}
	for _, owner := range slices.Sorted(maps.Keys(owned)) {
		if b.NoOwner {
			break
		}
		block := "DECLARE id oid; BEGIN FOREACH id IN ARRAY '{" + strings.Join(owned[owner], ",") + "}'::oid[] LOOP\n" +
			"EXECUTE format('ALTER LARGE OBJECT %s OWNER TO %s', id, " + deparse.Literal(b.roleName(owner)) + "); END LOOP; END"
		b.afterIf(b.canActAs(owner), "DO "+DollarQuoted(block))
	}
	for _, row := range rows {
		if o := (object{class: class, oid: row.OID("oid")}); !row.IsNull("lomacl") || b.commentOn(o) != nil {
			b.addComment(o)
			b.addPrivileges(o)
		}
	}
}

func (b *builder) catalogRows(name string, columns ...string) Table {
	r, err := b.DB.FindRelation("", name, catalog.Path{catalog.SystemSchema})
	b.Fail(err)
	rows := Table{Relation: r}
	for _, name := range columns {
		if r != nil {
			c, err := r.Column(name)
			b.Fail(err)
			rows.Copied = append(rows.Copied, c)
		}
	}
	return rows
}
