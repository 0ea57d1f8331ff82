package sysfunc

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Every connection acts as a superuser, who has every privilege on whatever exists.
// A question about another role is answered from the ACLs, in acl.go.

// securable is a kind of object that privileges are granted on.
type securable struct {
	catalog, privileges string
	// An object is named as regType reads it or, if that is 0, by what is in nameColumn.
	regType    types.OID
	nameColumn string
	// noun and undefined describe an unknown name.
	noun      string
	undefined sqlstate.Code
}

const columnPrivileges = "SELECT,INSERT,UPDATE,REFERENCES"

var (
	roles = securable{"pg_authid", "MEMBER,USAGE", 0, "rolname", "role", sqlstate.UndefinedObject}

	securables = map[string]securable{
		"table":                {catalog: "pg_class", privileges: columnPrivileges + ",DELETE,TRUNCATE,TRIGGER", regType: types.RegClassOID},
		"any_column":           {catalog: "pg_class", privileges: columnPrivileges, regType: types.RegClassOID},
		"sequence":             {catalog: "pg_class", privileges: "USAGE,SELECT,UPDATE", regType: types.RegClassOID},
		"type":                 {catalog: "pg_type", privileges: "USAGE", regType: types.RegTypeOID},
		"function":             {catalog: "pg_proc", privileges: "EXECUTE", regType: types.RegProcedureOID},
		"schema":               {"pg_namespace", "CREATE,USAGE", 0, "nspname", "schema", sqlstate.InvalidSchemaName},
		"database":             {"pg_database", "CREATE,TEMPORARY,TEMP,CONNECT", 0, "datname", "database", sqlstate.InvalidCatalogName},
		"language":             {"pg_language", "USAGE", 0, "lanname", "language", sqlstate.UndefinedObject},
		"tablespace":           {"pg_tablespace", "CREATE", 0, "spcname", "tablespace", sqlstate.UndefinedObject},
		"server":               {"pg_foreign_server", "USAGE", 0, "srvname", "server", sqlstate.UndefinedObject},
		"foreign_data_wrapper": {"pg_foreign_data_wrapper", "USAGE", 0, "fdwname", "foreign-data wrapper", sqlstate.UndefinedObject},
	}
)

func (r *registry) addPrivileges() {
	for _, role := range []string{"", "name,", "oid,"} {
		// first is the argument that gives the object.
		first := min(len(role), 1)
		for _, object := range []string{"text,", "oid,"} {
			for kind := range securables {
				r.add(func(c *call) value { return c.hasPrivilege(kind, first) }, "has_"+kind+"_privilege("+role+object+"text)")
			}
			r.add(func(c *call) value { return c.hasColumnPrivilege(first) },
				"has_column_privilege("+role+object+"text,text)", "has_column_privilege("+role+object+"int2,text)")
		}
		r.add(func(c *call) value { return c.hasRole(first) }, "pg_has_role("+role+"name,text)", "pg_has_role("+role+"oid,text)")
	}
	r.add(func(c *call) value {
		c.relationArgument(0)
		return boolean(false)
	}, "row_security_active(oid)", "row_security_active(text)")
}

// object returns the row of the object that an argument gives. It is nil for an unknown OID, and an unknown name fails too.
func (c *call) object(kind securable, arg int) *catalog.Row {
	switch {
	case !c.isName(arg):
		return c.Find(kind.catalog, "oid", c.oid(arg))
	case kind.regType != 0:
		return c.Find(kind.catalog, "oid", c.resolve(kind.regType, c.text(arg)))
	}
	if found := c.Named(kind.catalog, kind.nameColumn, c.text(arg)); len(found) > 0 {
		return found[0]
	}
	c.Fail(sqlstate.Errorf(kind.undefined, `%s "%s" does not exist`, kind.noun, c.text(arg)))
	return nil
}

// ordinaryRole returns whom a question is about, which is the first argument if the object is not. It reports false for a superuser.
func (c *call) ordinaryRole(objectArg int) (types.OID, bool) {
	if objectArg == 0 {
		return 0, false
	}
	role := c.object(roles, 0)
	if role == nil {
		return c.oid(0), true
	}
	return role.OID("oid"), !role.Bool("rolsuper")
}

// grantee is ordinaryRole, where the name public means everyone. It returns nil for a superuser.
func (c *call) grantee(objectArg int) grantee {
	if objectArg > 0 && c.isName(0) && c.text(0) == "public" {
		return grantee{catalog.PublicRole}
	}
	role, ordinary := c.ordinaryRole(objectArg)
	if !ordinary {
		return nil
	}
	return append(c.RolesOf(role, catalog.ByInheritance), catalog.PublicRole)
}

// privilege is one that a call asks about.
type privilege struct {
	name string
	// withOption is set if the question is whether the role may grant it.
	withOption bool
}

// askedPrivileges returns the privileges in the last argument, which must be among the known ones.
func (c *call) askedPrivileges(known string, options ...string) (asked []privilege) {
	for written := range strings.SplitSeq(c.text(len(c.args)-1), ",") {
		written = strings.Trim(written, " \t\n\r\f\v")
		p := privilege{name: strings.ToUpper(written)}
		for _, option := range options {
			if !p.withOption {
				p.name, p.withOption = strings.CutSuffix(p.name, " WITH "+option+" OPTION")
			}
		}
		asked = append(asked, p)
		if !slices.Contains(strings.Split(known, ","), p.name) {
			c.Fail(sqlstate.Errorf(sqlstate.InvalidParameterValue, `unrecognized privilege type: "%s"`, written))
		}
	}
	return asked
}

func (c *call) hasPrivilege(name string, objectArg int) value {
	who, kind := c.grantee(objectArg), securables[name]
	if name == "table" && c.Release().Has(version.MaintainPrivilege) {
		kind.privileges += ",MAINTAIN"
	}
	if name == "table" && !c.Release().Has(version.NoRulePrivilege) {
		kind.privileges += ",RULE"
	}
	object := c.object(kind, objectArg)
	asked := c.askedPrivileges(kind.privileges, "GRANT")
	switch {
	case object == nil && (who != nil || kind.catalog == "pg_class" || !c.Release().Has(version.UncheckedPrivileges)):
		return null
	case name == "sequence" && catalog.AsClassForm(object).Relkind != catalog.Sequence:
		return c.fail(sqlstate.Errorf(sqlstate.WrongObjectType, `"%s" is not a sequence`, catalog.Relations.NameOf(object)))
	}
	if who == nil {
		return boolean(slices.ContainsFunc(asked, func(p privilege) bool { return p.name != "RULE" }))
	}
	held := c.heldOn(who, kind.catalog, object)
	if name == "any_column" {
		for _, column := range c.AttributesOf(object.OID("oid")) {
			if column.Attnum > 0 && !column.Attisdropped {
				held.add(who, column.Grants("attacl"))
			}
		}
	}
	return boolean(held.hasAny(asked))
}

func (c *call) hasColumnPrivilege(tableArg int) value {
	who := c.grantee(tableArg)
	table, columnArg := c.relation(c.relationArgument(tableArg)), tableArg+1
	var column *catalog.AttributeForm
	if table != nil {
		column = c.attribute(table, columnArg)
	}
	asked := c.askedPrivileges(columnPrivileges, "GRANT")
	switch {
	case column == nil || column.Attisdropped:
		return null
	case who == nil:
		return boolean(true)
	}
	held := c.heldOn(who, "pg_class", c.ClassForm(table.OID).Row)
	held.add(who, column.Grants("attacl"))
	return boolean(held.hasAny(asked))
}

func (c *call) hasRole(roleArg int) value {
	member, ordinary := c.ordinaryRole(roleArg)
	role := c.oid(roleArg)
	if row := c.object(roles, roleArg); row != nil {
		role = row.OID("oid")
	}
	known := roles.privileges
	if c.Release().Has(version.SetRolePrivilege) {
		known += ",SET"
	}
	asked := c.askedPrivileges(known, "GRANT", "ADMIN")
	return boolean(!ordinary || slices.ContainsFunc(asked, func(p privilege) bool { return c.isMember(member, role, p) }))
}
