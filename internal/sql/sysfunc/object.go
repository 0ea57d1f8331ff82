package sysfunc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/types"
)

// classCatalog is the OID of pg_class.
const classCatalog types.OID = 1259

func (r *registry) addObjects() {
	for name, kind := range map[string]catalog.ObjectKind{
		"table": catalog.Relations, "type": catalog.Types, "function": catalog.Functions, "operator": catalog.Operators,
		"opclass": catalog.OperatorClasses, "opfamily": catalog.OperatorFamilies, "collation": catalog.Collations,
		"conversion": catalog.Conversions, "statistics_obj": catalog.StatisticsObjects, "ts_config": catalog.SearchConfigs,
		"ts_dict": catalog.SearchDicts, "ts_parser": catalog.SearchParsers, "ts_template": catalog.SearchTemplates,
	} {
		r.add(func(c *call) value {
			if object := c.Find(kind.Catalog, "oid", c.oid(0)); object != nil {
				return boolean(kind.IsVisible(object, c.path))
			}
			return null
		}, "pg_"+name+"_is_visible(oid)")
	}
	for _, kind := range strings.Fields("class type proc procedure oper operator namespace role collation") {
		r.add(lookUp, "to_reg"+kind+"(text)")
	}
	r.add(userName, "pg_get_userbyid(oid)")
	r.add(func(c *call) value { return c.description("pg_description", 0, 0) }, "obj_description(oid)")
	r.add(func(c *call) value { return c.descriptionIn("pg_description") }, "obj_description(oid,name)")
	r.add(func(c *call) value { return c.descriptionIn("pg_shdescription") }, "shobj_description(oid,name)")
	r.add(func(c *call) value { return c.description("pg_description", classCatalog, int32(c.args[1].Word)) }, "col_description(oid,int4)")
	r.add(isTemporarySchema, "pg_is_other_temp_schema(oid)")
	r.add(isPublishable, "pg_relation_is_publishable(regclass)")
	r.add(serialSequence, "pg_get_serial_sequence(text,text)")
	r.sets["pg_options_to_table(_text)"] = optionRows
}

// lookUp is to_regclass and its kin.
func lookUp(c *call) value {
	var found types.Datum
	var err error
	absent := []sqlstate.Code{
		sqlstate.UndefinedTable, sqlstate.UndefinedObject, sqlstate.UndefinedFunction, sqlstate.InvalidSchemaName, sqlstate.AmbiguousFunction,
	}
	if c.Release().Has(version.LenientLookups) {
		absent = append(absent, sqlstate.InvalidName, sqlstate.InvalidTextRepresentation, sqlstate.NumericValueOutOfRange)
		found, err = c.site.Result.Parse(c.text(0), types.NoModifier, c.site.Style)
	} else {
		var oid types.OID
		oid, err = c.site.Style.Names.Resolve(c.site.Result.OID, c.text(0))
		found.Word = int64(oid)
	}
	if err != nil && slices.Contains(absent, sqlstate.From(err).Code) {
		return null
	}
	c.Fail(err)
	return value{Datum: found}
}

func userName(c *call) value {
	if role := c.FindRole(c.oid(0)); role != nil {
		return text(role.Name("rolname"))
	}
	return text(fmt.Sprintf("unknown (OID=%d)", c.oid(0)))
}

// descriptionIn returns the comment on an object of the catalog that the second argument names.
func (c *call) descriptionIn(comments string) value {
	class, err := c.DB.VisibleRelation(catalog.Path{catalog.SystemSchema}, c.text(1))
	if class == nil {
		return c.fail(err)
	}
	return c.description(comments, class.OID, 0)
}

// description returns the comment on the first argument, which is an object of a class, or of any if that is 0.
func (c *call) description(comments string, class types.OID, column int32) value {
	for _, comment := range c.With(comments, "objoid", c.oid(0)) {
		if (class == 0 || comment.OID("classoid") == class) && (comments == "pg_shdescription" || comment.Int4("objsubid") == column) {
			return text(comment.Text("description"))
		}
	}
	return null
}

func isTemporarySchema(c *call) value {
	name, err := c.DB.SchemaName(c.oid(0))
	c.Fail(err)
	return boolean(strings.HasPrefix(name, "pg_temp_") || strings.HasPrefix(name, "pg_toast_temp_"))
}

func isPublishable(c *call) value {
	r := c.relation(c.oid(0))
	if r == nil {
		return null
	}
	isTable := r.Kind == catalog.OrdinaryTable || r.Kind == catalog.PartitionedTable
	return boolean(isTable && !catalog.IsBuiltin(r.OID) && c.ClassForm(r.OID).Relpersistence == 'p')
}

// attribute returns the row of the column that an argument gives. It is nil for an unknown number, and an unknown name fails too.
func (c *call) attribute(table *catalog.Relation, arg int) *catalog.AttributeForm {
	columns := c.AttributesOf(table.OID)
	for _, column := range columns {
		if c.isName(arg) && column.Attname == c.text(arg) || !c.isName(arg) && int64(column.Attnum) == c.args[arg].Word {
			return column
		}
	}
	if c.isName(arg) {
		c.Fail(sqlstate.Errorf(sqlstate.UndefinedColumn, `column "%s" of relation "%s" does not exist`, c.text(arg), table.Name))
	}
	return nil
}

func serialSequence(c *call) value {
	table := c.relation(c.relationArgument(0))
	if table == nil {
		return null
	}
	column := c.attribute(table, 1)
	if column == nil {
		return null
	}
	for _, link := range c.DependenciesOn(table.OID) {
		owned := link.Char("deptype") == 'a' || link.Char("deptype") == 'i'
		if owned && link.OID("refclassid") == classCatalog && link.OID("classid") == classCatalog && int(link.Int4("refobjsubid")) == column.Attnum {
			if sequence := c.relation(link.OID("objid")); sequence != nil && sequence.Kind == catalog.Sequence {
				return text(types.QuoteIdentifierIn(c.Release(), sequence.Schema()) + "." + types.QuoteIdentifierIn(c.Release(), sequence.Name))
			}
		}
	}
	return null
}

func optionRows(c *call) (rows [][]value) {
	_, options := c.elements(0)
	for _, option := range options {
		if option.Null {
			c.Fail(sqlstate.Errorf(sqlstate.NullValueNotAllowed, "null array element not allowed in this context"))
		}
		if name, setting, isSet := strings.Cut(string(option.Bytes), "="); isSet {
			rows = append(rows, []value{text(name), text(setting)})
		} else {
			rows = append(rows, []value{text(name), null})
		}
	}
	return rows
}
