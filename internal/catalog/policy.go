package catalog

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/value/types"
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
	account, held := reader.Get("pg_authid", role), reader.RolesOf(role, ByInheritance)
	isOwner := slices.Contains(held, class.OID("relowner"))
	if account.Bool("rolsuper") || account.Bool("rolbypassrls") || isOwner && !class.Bool("relforcerowsecurity") {
		return nil, reader.Err()
	}
	policies := reader.With("pg_policy", "polrelid", r.OID)
	slices.SortFunc(policies, func(a, b *Row) int { return cmp.Compare(a.Name("polname"), b.Name("polname")) })
	security := &RowSecurity{}
	for _, policy := range policies {
		applies := slices.ContainsFunc(policy.Words("polroles", types.OidOID), func(named int64) bool {
			return types.OID(named) == PublicRole || slices.Contains(held, types.OID(named))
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
