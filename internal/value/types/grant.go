package types

import (
	"encoding/binary"
	"strings"

	"github.com/pgsift/pgsift/memctx"
)

// An aclitem is the grantee, the grantor, a bit for each privilege and then a bit for each grant option.
// Each set of bits takes two bytes in old releases and four in new ones.
const (
	aclBits          = 8
	privilegeLetters = "arwdDxtXUCTcsAm"
	wordCharacters   = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// Grant is an aclitem.
type Grant struct {
	// Grantee is 0 for everyone.
	Grantee, Grantor      OID
	Privileges, Grantable uint16
}

// NewGrant takes privileges as an aclitem's text has them, such as r*w.
func NewGrant(grantee, grantor OID, letters string) Grant {
	g, last := Grant{Grantee: grantee, Grantor: grantor}, uint16(0)
	for _, letter := range letters {
		if letter == '*' {
			g.Grantable |= last
		} else {
			last = 1 << strings.IndexRune(privilegeLetters, letter)
			g.Privileges |= last
		}
	}
	return g
}

// LoadGrant decodes an ACLItem's bytes.
func LoadGrant(stored []byte) Grant {
	le := binary.LittleEndian
	return Grant{OID(le.Uint32(stored)), OID(le.Uint32(stored[4:])), le.Uint16(stored[aclBits:]), le.Uint16(stored[(aclBits+len(stored))/2:])}
}

// GrantDatum is the inverse of LoadGrant, for the type aclitem.
func (t *Type) GrantDatum(g Grant) Datum {
	le, stored := binary.LittleEndian, make([]byte, max(t.Length, aclBits+4))
	le.PutUint32(stored, uint32(g.Grantee))
	le.PutUint32(stored[4:], uint32(g.Grantor))
	le.PutUint16(stored[aclBits:], g.Privileges)
	le.PutUint16(stored[(aclBits+len(stored))/2:], g.Grantable)
	return Datum{Bytes: stored}
}

// AppendGrants appends an ACL, of the type aclitem[]. Unlike other arrays, it has a dimension even if it is empty.
func (t *Type) AppendGrants(dst []byte, grants []Grant, pool *memctx.Pool) ([]byte, error) {
	items := make([]Element, len(grants))
	for i, grant := range grants {
		items[i].Datum = t.Element.GrantDatum(grant)
	}
	return t.appendShaped(dst, []Dimension{{Length: int32(len(items)), Lower: 1}}, items, pool)
}

func (t *Type) grantPrinter(s *Style) (Printer, error) {
	if s.Names == nil {
		return nil, t.unsupported()
	}
	names := map[OID]string{}
	appendRole := func(dst []byte, role OID) ([]byte, error) {
		if name, known := names[role]; known {
			return append(dst, name...), nil
		}
		name, err := s.Names.NameOf(RegRoleOID, role)
		if err != nil {
			return dst, err
		}
		// Here a name needs its quotes only for characters other than these.
		if bare := strings.TrimSuffix(strings.TrimPrefix(name, `"`), `"`); strings.Trim(bare, wordCharacters) == "" {
			name = bare
		}
		names[role] = name
		return append(dst, name...), nil
	}
	return func(dst []byte, d Datum) (_ []byte, err error) {
		g := LoadGrant(d.Bytes)
		if g.Grantee != 0 {
			if dst, err = appendRole(dst, g.Grantee); err != nil {
				return dst, err
			}
		}
		dst = append(dst, '=')
		for i := range len(privilegeLetters) {
			if g.Privileges>>i&1 != 0 {
				dst = append(dst, privilegeLetters[i])
			}
			if g.Grantable>>i&1 != 0 {
				dst = append(dst, '*')
			}
		}
		return appendRole(append(dst, '/'), g.Grantor)
	}, nil
}

// parseGrant reads the form that grantPrinter writes.
func (t *Type) parseGrant(text string, _ int32, s *Style) (_ Datum, err error) {
	grantee, rest := cutRole(text)
	rest, assigned := strings.CutPrefix(rest, "=")
	letters, rest, _ := strings.Cut(rest, "/")
	grantor, rest := cutRole(rest)
	if !assigned || grantor == "" || rest != "" || strings.Trim(letters, privilegeLetters+"*") != "" || s.Names == nil {
		return Datum{}, t.noInput()
	}
	g := NewGrant(0, 0, letters)
	if g.Grantor, err = s.Names.Resolve(RegRoleOID, grantor); err == nil && grantee != "" {
		g.Grantee, err = s.Names.Resolve(RegRoleOID, grantee)
	}
	return t.GrantDatum(g), err
}

// cutRole splits off a role's name, which it returns in double quotes, unless it is empty.
func cutRole(text string) (name, rest string) {
	rest = strings.TrimLeft(text, wordCharacters)
	if len(rest) < len(text) {
		return `"` + text[:len(text)-len(rest)] + `"`, rest
	}
	for closed := true; closed && strings.HasPrefix(rest, `"`); {
		_, rest, closed = strings.Cut(rest[1:], `"`)
	}
	return text[:len(text)-len(rest)], rest
}
