package catalog

import (
	"slices"

	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/types"
)

const (
	// PublicRole stands for every role, in a policy or a grant.
	PublicRole types.OID = 0
	// databaseOwnerRole is pg_database_owner, whose one member no catalog lists.
	databaseOwnerRole types.OID = 6171
)

// Membership says which grants of one role to another count.
type Membership uint8

// The kinds of membership: any, that which gives the other's privileges, and that which allows SET ROLE.
const (
	ByAnyGrant Membership = iota
	ByInheritance
	BySetRole
)

// RolesOf returns a role, and those that it is a member of, directly or not.
func (r *Reader) RolesOf(role types.OID, kind Membership) []types.OID {
	held, owner := []types.OID{role}, r.Get("pg_database", r.DB.OID).OID("datdba")
	hold := func(other types.OID) {
		if !slices.Contains(held, other) {
			held = append(held, other)
		}
	}
	option := ""
	if r.Release().Has(version.InheritingGrants) {
		option = [...]string{ByInheritance: "inherit_option", BySetRole: "set_option"}[kind]
	}
	for i := 0; i < len(held); i++ {
		account := r.Find("pg_authid", "oid", held[i])
		if account == nil || kind == ByInheritance && option == "" && !account.Bool("rolinherit") {
			continue
		}
		for _, grant := range r.With("pg_auth_members", "member", held[i]) {
			if option == "" || grant.Bool(option) {
				hold(grant.OID("roleid"))
			}
		}
		if held[i] == owner {
			hold(databaseOwnerRole)
		}
	}
	return held
}
