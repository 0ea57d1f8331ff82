package builtin

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/types"
)

// defaultPrivileges has what everyone may do with an object that has no ACL, and what its owner may, by acldefault's letter.
var defaultPrivileges = map[byte]struct{ public, owner string }{
	'c': {}, 'r': {"", "arwdDxt"}, 's': {"", "rwU"}, 'd': {"Tc", "CTc"}, 'f': {"X", "X"}, 'l': {"U", "U"}, 'L': {"", "rw"},
	'n': {"", "UC"}, 'p': {"", "sA"}, 't': {"", "C"}, 'F': {"", "U"}, 'S': {"", "U"}, 'T': {"U", "U"},
}

// PrivilegeNames is in the order of a Grant's bits.
var PrivilegeNames = [...]string{
	"INSERT", "SELECT", "UPDATE", "DELETE", "TRUNCATE", "REFERENCES", "TRIGGER", "EXECUTE", "USAGE", "CREATE",
	"TEMPORARY", "CONNECT", "SET", "ALTER SYSTEM", "MAINTAIN",
}

// DefaultGrants returns the ACL of an object that has none, by acldefault's letter for its kind.
func DefaultGrants(kind byte, owner types.OID, release *version.Release) (grants []types.Grant, err error) {
	privileges, known := defaultPrivileges[kind]
	if !known {
		return nil, sqlstate.Errorf(sqlstate.InternalError, "unrecognized object type abbreviation: %c", rune(kind))
	}
	if kind == 'r' && release.Has(version.MaintainPrivilege) {
		privileges.owner += "m"
	}
	if privileges.public != "" {
		grants = append(grants, types.NewGrant(0, owner, privileges.public))
	}
	if privileges.owner != "" {
		grants = append(grants, types.NewGrant(owner, owner, privileges.owner))
	}
	return grants, nil
}

func (r *registry) addGrants() {
	r.add("aclitemeq(aclitem,aclitem)", argumentComparison(Equal))
	r.add("acldefault(char,oid)", withSite(func(site *Site) (Function, error) {
		return build2(func(dst []byte, kind, owner int64) ([]byte, error) {
			grants, err := DefaultGrants(byte(kind), types.OID(owner), site.Style.Release)
			if err != nil {
				return nil, err
			}
			return site.Result.AppendGrants(dst, grants, site.Style.Pool)
		}), nil
	}))
	r.addSet("aclexplode(_aclitem)", partRows(explodeGrants))
}

func explodeGrants(site *Site, cells []types.Element, stored []byte) ([]types.Element, error) {
	dims, items, err := site.Args[0].Unpack(stored, nil, nil)
	if err == nil && len(dims) != 1 {
		err = sqlstate.Errorf(sqlstate.InvalidParameterValue, "ACL arrays must be one-dimensional")
	}
	word := func(w int64) types.Element { return types.Element{Datum: types.Datum{Word: w}} }
	for _, item := range items {
		if item.Null {
			return nil, sqlstate.Errorf(sqlstate.NullValueNotAllowed, "ACL arrays must not contain null values")
		}
		g := types.LoadGrant(item.Bytes)
		for bit, name := range PrivilegeNames {
			if g.Privileges>>bit&1 != 0 {
				cells = append(cells, word(int64(g.Grantor)), word(int64(g.Grantee)), nullableText([]byte(name)), word(int64(g.Grantable>>bit&1)))
			}
		}
	}
	return cells, err
}
