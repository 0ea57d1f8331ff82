package ddl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Roles and tablespaces belong to the cluster, so a script makes none. What names one runs only
// if it is there: the script asks once for each, and warns.

// sharedGuard returns the psql variable that holds a condition on the cluster, and sets it the first time.
func (b *builder) sharedGuard(variable, condition, warning string) string {
	if !b.isAsked[variable] && !b.Failed() {
		b.isAsked[variable] = true
		block := "BEGIN RAISE WARNING '%', " + deparse.Literal(warning) + "; END"
		b.script.Before = slices.Insert(b.script.Before, 0,
			"SELECT "+condition+" AS "+variable+" \\gset\n\\if :"+variable+"\n\\else\nDO "+DollarQuoted(block)+";\n\\endif\n\n")
	}
	return variable
}

// roleExists returns a guard, or "" for PUBLIC.
func (b *builder) roleExists(role types.OID) string {
	if role == 0 {
		return ""
	}
	name := b.roleName(role)
	return b.sharedGuard(fmt.Sprint("has_role_", role), "to_regrole("+deparse.Literal(name)+") IS NOT NULL",
		"role "+name+" does not exist, so its privileges, policies and user mappings are left out")
}

func (b *builder) canActAs(role types.OID) string {
	name := b.roleName(role)
	return b.sharedGuard(fmt.Sprint("can_be_role_", role), "coalesce(pg_has_role(to_regrole("+deparse.Literal(name)+"), 'MEMBER'), false)",
		"role "+name+" does not exist, or this user is not its member, so this user owns its objects")
}

func (b *builder) tablespaceExists(space types.OID) string {
	name := b.TablespaceName(space)
	return b.sharedGuard(fmt.Sprint("has_tablespace_", space), "EXISTS (SELECT FROM pg_tablespace WHERE spcname = "+deparse.Literal(name)+")",
		"tablespace "+quote(name)+" does not exist, so the default one has its tables and indexes")
}

func (b *builder) roleName(role types.OID) string {
	if role == 0 {
		return "PUBLIC"
	}
	return quote(b.RoleName(role))
}

// addOwner leaves alone what follows another's owner, or has none that can be changed.
func (b *builder) addOwner(o object) {
	k, row := b.kindOfObject(o), b.Get(o.class, o.oid)
	if b.NoOwner || !row.Has(k.prefix+"owner") || o.class == "pg_extension" || k.keyword == "INDEX" || k.keyword == "SEQUENCE" && b.isOwnedSequence(o) {
		return
	}
	owner := row.OID(k.prefix + "owner")
	b.afterIf(b.canActAs(owner), "ALTER "+k.keyword+" "+b.identity(o)+" OWNER TO "+b.roleName(owner))
}

// isOwnedSequence reports whether the script ties a sequence to a table.
func (b *builder) isOwnedSequence(o object) bool {
	table := b.owner(o, 'i')
	if table == nil {
		table = b.owner(o, 'a')
	}
	return table != nil && b.tables[table.oid] != nil
}

func (b *builder) defaultGrants(letter byte, owner types.OID) []types.Grant {
	grants, err := builtin.DefaultGrants(letter, owner, b.Release())
	b.Fail(err)
	return grants
}

// addPrivileges turns those that an object is created with into its own.
func (b *builder) addPrivileges(o object) {
	k, row := b.kindOfObject(o), b.Get(o.class, o.oid)
	if k.aclLetter == 0 {
		return
	}
	name, owner := b.identity(o), row.OID(k.prefix+"owner")
	if o.class == "pg_proc" {
		name = b.signature(o.oid)
	}
	if !row.IsNull(k.prefix + "acl") {
		initial, found := b.initialGrants(o)
		if !found {
			initial = b.defaultGrants(k.aclLetter, owner)
		}
		b.changeGrants(initial, row.Grants(k.prefix+"acl"), grantee{owner: owner, subject: k.grantKeyword + " " + name})
	}
	if o.class == "pg_class" {
		for _, attribute := range b.AttributesOf(o.oid) {
			b.addColumnGrants(name, attribute)
		}
	}
}

// initialGrants returns what initdb or an extension gave an object.
func (b *builder) initialGrants(o object) (grants []types.Grant, found bool) {
	for _, row := range b.InitialPrivilegesOn(o.oid) {
		if b.subjectOf("pg_init_privs", row) == o {
			return row.Grants("initprivs"), true
		}
	}
	return nil, false
}

func (b *builder) addColumnGrants(table string, attribute *catalog.AttributeForm) {
	if attribute.Attisdropped || attribute.IsNull("attacl") {
		return
	}
	relation := attribute.Attrelid
	initial, _ := b.initialGrants(object{"pg_class", relation, attribute.Attnum})
	b.changeGrants(initial, attribute.Grants("attacl"),
		grantee{owner: b.ClassForm(relation).Relowner, subject: "TABLE " + table, column: " (" + quote(attribute.Attname) + ")"})
}

// grantee says what privileges are on.
type grantee struct {
	owner types.OID
	// before starts each statement, and column follows each privilege.
	before, subject, column string
	// guard is "", or one more that the statements need.
	guard string
}

// changeGrants keeps the order of the wanted ones, in which each grantor has its grant option before it uses it.
func (b *builder) changeGrants(initial, wanted []types.Grant, on grantee) {
	for _, g := range initial {
		if !slices.Contains(wanted, g) {
			b.afterIfAll(on.before+"REVOKE ALL"+on.column+" ON "+on.subject+" FROM "+b.roleName(g.Grantee), on.guard, b.roleExists(g.Grantee))
		}
	}
	for _, g := range wanted {
		if slices.Contains(initial, g) {
			continue
		}
		for i, bits := range []uint16{g.Privileges &^ g.Grantable, g.Grantable} {
			var names []string
			for bit, name := range builtin.PrivilegeNames {
				if bits>>bit&1 != 0 {
					names = append(names, name+on.column)
				}
			}
			if len(names) == 0 {
				continue
			}
			statement := on.before + "GRANT " + strings.Join(names, ", ") + " ON " + on.subject + " TO " + b.roleName(g.Grantee) + when(i == 1, " WITH GRANT OPTION")
			if g.Grantor == on.owner {
				b.afterIfAll(statement, on.guard, b.roleExists(g.Grantee))
			} else {
				b.afterIfAll("SET ROLE "+b.roleName(g.Grantor)+";\n"+statement+";\nRESET ROLE", b.canActAs(g.Grantor), b.roleExists(g.Grantee))
			}
		}
	}
}

// addAccess gives all that was written its owner and privileges. A schema comes before its objects, whose grantors must reach them.
func (b *builder) addAccess() {
	for _, step := range []func(object){b.addOwner, b.addPrivileges} {
		b.eachWritten("the owner and privileges", step)
	}
}

// addChangedAccess sees to the objects that every database, or an extension, comes with.
func (b *builder) addChangedAccess() {
	for _, class := range []string{"pg_namespace", "pg_class", "pg_proc", "pg_type", "pg_language", "pg_foreign_data_wrapper"} {
		prefix := kinds[class].prefix
		for _, row := range b.All(class) {
			o := object{class: class, oid: row.OID("oid")}
			schema := o.oid
			if row.Has(prefix + "namespace") {
				schema = row.OID(prefix + "namespace")
			}
			// initdb makes information_schema after it has recorded the first privileges.
			isRecorded := catalog.IsBuiltin(o.oid) && (schema == catalog.SystemSchema || class == "pg_language")
			if !row.IsNull(prefix+"acl") && (isRecorded || b.isOfWrittenExtension(o)) {
				b.addPrivileges(o)
			}
		}
		b.forgetRows()
	}
}

func (b *builder) isOfWrittenExtension(o object) bool {
	extension := b.owner(o, 'e')
	return extension != nil && b.isWritten(*extension)
}

var defaultSubjects = map[byte]struct {
	keyword   string
	aclLetter byte
}{'r': {"TABLES", 'r'}, 'S': {"SEQUENCES", 's'}, 'f': {"FUNCTIONS", 'f'}, 'T': {"TYPES", 'T'}, 'n': {"SCHEMAS", 'n'}, 'L': {"LARGE OBJECTS", 'L'}}

// addDefaultPrivileges comes after every object, none of which is to get them.
func (b *builder) addDefaultPrivileges() {
	for _, row := range b.DefaultPrivileges() {
		role, schema, subject := row.OID("defaclrole"), row.OID("defaclnamespace"), defaultSubjects[row.Char("defaclobjtype")]
		if !b.Everything && !slices.Contains(b.Schemas, schema) {
			continue
		}
		on := grantee{owner: role, before: "ALTER DEFAULT PRIVILEGES FOR ROLE " + b.roleName(role) + " ", subject: subject.keyword, guard: b.canActAs(role)}
		var initial []types.Grant
		if schema != 0 {
			on.before += "IN SCHEMA " + b.name("pg_namespace", schema) + " "
		} else {
			initial = b.defaultGrants(subject.aclLetter, role)
		}
		b.changeGrants(initial, row.Grants("defaclacl"), on)
	}
}
