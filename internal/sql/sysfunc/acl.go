package sysfunc

import (
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/value/types"
)

// grantee has the roles whose privileges an ordinary one has, itself and PublicRole among them.
type grantee []types.OID

// holding has a bit for each privilege that a role has on an object, and for each that it may grant.
type holding struct{ privileges, grantable uint16 }

func (h *holding) add(who grantee, grants []types.Grant) {
	for _, grant := range grants {
		if slices.Contains(who, grant.Grantee) {
			h.privileges |= grant.Privileges
			h.grantable |= grant.Grantable
		}
	}
}

func (h holding) hasAny(asked []privilege) bool {
	return slices.ContainsFunc(asked, func(p privilege) bool {
		bits := h.privileges
		if p.withOption {
			bits = h.grantable
		}
		if p.name == "TEMP" {
			p.name = "TEMPORARY"
		}
		bit := slices.Index(builtin.PrivilegeNames[:], p.name)
		return bit >= 0 && bits>>bit&1 != 0
	})
}

// aclColumns has, for each catalog, the start of the names of its columns with the owner and the ACL, and acldefault's letter.
var aclColumns = map[string]struct {
	prefix string
	kind   byte
}{
	"pg_class": {"rel", 'r'}, "pg_type": {"typ", 'T'}, "pg_proc": {"pro", 'f'}, "pg_namespace": {"nsp", 'n'}, "pg_database": {"dat", 'd'},
	"pg_language": {"lan", 'l'}, "pg_tablespace": {"spc", 't'}, "pg_foreign_server": {"srv", 'S'}, "pg_foreign_data_wrapper": {"fdw", 'F'},
}

// The predefined roles pg_read_all_data, pg_write_all_data and pg_maintain.
const readAllData, writeAllData, maintain types.OID = 6181, 6182, 6337

// predefinedGrants has what those may do with every object of a catalog.
var predefinedGrants = map[string][]types.Grant{
	"pg_class":     {types.NewGrant(readAllData, 0, "r"), types.NewGrant(writeAllData, 0, "awd"), types.NewGrant(maintain, 0, "m")},
	"pg_namespace": {types.NewGrant(readAllData, 0, "U"), types.NewGrant(writeAllData, 0, "U")},
}

// heldOn returns what a role may do with an object.
func (c *call) heldOn(who grantee, class string, object *catalog.Row) (held holding) {
	if class == "pg_type" {
		object = c.governingType(catalog.AsTypeForm(object)).Row
	}
	columns := aclColumns[class]
	ownerColumn, aclColumn := columns.prefix+"owner", columns.prefix+"acl"
	if class == "pg_database" {
		ownerColumn = "datdba"
	}
	var relation *catalog.ClassForm
	if class == "pg_class" {
		relation = catalog.AsClassForm(object)
	}
	if relation != nil && relation.Relkind == catalog.Sequence {
		columns.kind = 's'
	}
	owner, grants := object.OID(ownerColumn), object.Grants(aclColumn)
	if object.IsNull(aclColumn) {
		var err error
		grants, err = builtin.DefaultGrants(columns.kind, owner, c.Release())
		c.Fail(err)
	}
	held.add(who, grants)
	held.add(who, predefinedGrants[class])
	// An owner may grant even what it has taken from itself.
	if slices.Contains(who, owner) {
		held.grantable = ^uint16(0)
	}
	if relation != nil && isSystemTable(relation) {
		held.privileges &^= types.NewGrant(0, 0, "awdDU").Privileges
	}
	return held
}

// governingType returns the type whose ACL counts for another: an array's element, or a multirange's range.
func (c *call) governingType(t *catalog.TypeForm) *catalog.TypeForm {
	const arraySubscriptHandler = 6179
	if t.Typelem != 0 && t.OID("typsubscript") == arraySubscriptHandler {
		t = c.TypeForm(t.Typelem)
	}
	// The release that brought MAINTAIN also took their own ACLs from multiranges.
	if t.Typtype == 'm' && c.Release().Has(version.MaintainPrivilege) {
		for _, link := range c.RangesOfMultirange(t.Oid) {
			t = c.TypeForm(link.OID("rngtypid"))
		}
	}
	return t
}

// isSystemTable reports whether only a superuser may change a relation's rows, whatever is granted.
func isSystemTable(class *catalog.ClassForm) bool {
	const firstUnpinnedObjectID, toastSchema = 12000, 99
	return class.Relkind != catalog.View && (class.Oid < firstUnpinnedObjectID || class.Relnamespace == toastSchema)
}

// isMember is pg_has_role for an ordinary role.
func (c *call) isMember(member, role types.OID, p privilege) bool {
	if !p.withOption {
		kind := map[string]catalog.Membership{"MEMBER": catalog.ByAnyGrant, "USAGE": catalog.ByInheritance, "SET": catalog.BySetRole}[p.name]
		return member == role || slices.Contains(c.RolesOf(member, kind), role)
	}
	held := c.RolesOf(member, catalog.ByAnyGrant)
	return member != role && slices.ContainsFunc(c.MembersOf(role), func(grant *catalog.Row) bool {
		return grant.Bool("admin_option") && slices.Contains(held, grant.OID("member"))
	})
}
