package catalog

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/types"
)

const (
	// publicRole stands for every role in a policy.
	publicRole types.OID = 0
	// databaseOwnerRole is pg_database_owner, whose one member no catalog lists.
	databaseOwnerRole types.OID = 6171
)

// RowSecurity has the conditions of the policies by which a role reads a table.
// It sees the rows that pass one of Permissive, and all of Restrictive.
type RowSecurity struct {
	Permissive, Restrictive []nodetree.Node
}

// RowSecurity returns what limits the rows that a role can select, or nil if nothing does.
func (r *Relation) RowSecurity(role types.OID) (*RowSecurity, error) {
	reader := &Reader{DB: r.db}
	class := reader.Get("pg_class", r.OID)
	if !class.Bool("relrowsecurity") {
		return nil, reader.Err()
	}
	account, held := reader.Get("pg_authid", role), reader.inheritedRoles(role)
	isOwner := slices.Contains(held, class.OID("relowner"))
	if account.Bool("rolsuper") || account.Bool("rolbypassrls") || isOwner && !class.Bool("relforcerowsecurity") {
		return nil, reader.Err()
	}
	policies := reader.With("pg_policy", "polrelid", r.OID)
	slices.SortFunc(policies, func(a, b *Row) int { return cmp.Compare(a.Name("polname"), b.Name("polname")) })
	security := &RowSecurity{}
	for _, policy := range policies {
		applies := slices.ContainsFunc(policy.Words("polroles", types.OidOID), func(named int64) bool {
			return types.OID(named) == publicRole || slices.Contains(held, types.OID(named))
		})
		command, test := policy.Char("polcmd"), policy.Tree("polqual")
		switch {
		case !applies || test.IsNil() || command != '*' && command != 'r':
		case policy.Bool("polpermissive"):
			security.Permissive = append(security.Permissive, test)
		default:
			security.Restrictive = append(security.Restrictive, test)
		}
	}
	return security, reader.Err()
}

// inheritedRoles returns a role, and those whose privileges it has without SET ROLE.
func (r *Reader) inheritedRoles(role types.OID) []types.OID {
	held, owner := []types.OID{role}, r.Get("pg_database", r.DB.OID).OID("datdba")
	hold := func(other types.OID) {
		if !slices.Contains(held, other) {
			held = append(held, other)
		}
	}
	byGrant := r.Release().Has(version.InheritingGrants)
	for i := 0; i < len(held); i++ {
		if !byGrant && !r.Get("pg_authid", held[i]).Bool("rolinherit") {
			continue
		}
		for _, grant := range r.With("pg_auth_members", "member", held[i]) {
			if !byGrant || grant.Bool("inherit_option") {
				hold(grant.OID("roleid"))
			}
		}
		if held[i] == owner {
			hold(databaseOwnerRole)
		}
	}
	return held
}
