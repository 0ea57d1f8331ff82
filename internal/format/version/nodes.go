package version

// Layout: nodes/primnodes.h and nodes/parsenodes.h.

// olderNodeTags has the tags of stored trees that older releases spell
// otherwise. No release uses one of them for anything else.
var olderNodeTags = map[string]string{
	"ARRAY": "ARRAYEXPR", "CASE": "CASEEXPR", "WHEN": "CASEWHEN", "COALESCE": "COALESCEEXPR", "COLLATE": "COLLATEEXPR",
	"ARRAYREF": "SUBSCRIPTINGREF", "MINMAX": "MINMAXEXPR", "ROW": "ROWEXPR", "ROWCOMPARE": "ROWCOMPAREEXPR", "RTE": "RANGETBLENTRY",
}

// NodeTag returns the newest release's spelling of a tag in a stored tree.
func NodeTag(stored string) string {
	if tag, renamed := olderNodeTags[stored]; renamed {
		return tag
	}
	return stored
}

// NodeField returns the newest release's spelling of a field of a node with that release's tag.
func NodeField(tag, stored string) string {
	switch {
	case stored == "collation" && tag == "COLLATEEXPR":
		return "collOid"
	case stored == "varnoold":
		return "varnosyn"
	case stored == "varoattno":
		return "varattnosyn"
	case stored == "refarraytype":
		return "refcontainertype"
	}
	return stored
}

// OIDColumn is pgsift's number for the system column oid. PostgreSQL's own went to xmin, and each after it moved up.
const OIDColumn = -10

// RenumbersNodes reports whether NodeNumber changes any number in this release's stored trees.
func (r *Release) RenumbersNodes() bool { return !r.Has(PlainOIDs) }

// ColumnNumber returns the newest release's number for a column that this one has stored.
func (r *Release) ColumnNumber(stored int) int {
	const oldOIDColumn = -2
	switch {
	case stored > oldOIDColumn || r.Has(PlainOIDs):
		return stored
	case stored == oldOIDColumn:
		return OIDColumn
	}
	return stored + 1
}

// NodeNumber returns the value that the newest release would store in a field, which has that release's name.
func (r *Release) NodeNumber(field string, stored int64) int64 {
	const modeBits = 0x7
	switch {
	case field == "varattno" || field == "varattnosyn" || field == "resorigcol":
		return int64(r.ColumnNumber(int(stored)))
	case field == "frameOptions" && !r.Has(GroupFrames):
		// FRAMEOPTION_GROUPS came in above the other modes.
		return stored&modeBits | stored&^modeBits<<1
	}
	return stored
}

// The features that change what a catalog function answers.
const (
	// SetRolePrivilege is pg_has_role accepting SET.
	SetRolePrivilege Feature = 16
	// InheritingGrants is each grant of a role saying whether it is inherited, which the member said for all before.
	InheritingGrants Feature = 16
	// LenientLookups is to_regclass and its kin taking a number as an OID, and giving NULL for a malformed name.
	LenientLookups Feature = 16
	// MaintainPrivilege is the privilege MAINTAIN on tables.
	MaintainPrivilege Feature = 17
	// UncheckedPrivileges is a superuser having privileges on any OID, other than a relation's, whether or not it exists.
	UncheckedPrivileges Feature = 17
	// QuotedExtractFields is the field of EXTRACT being printed as a name, which may need quotes.
	QuotedExtractFields Feature = 18
	// NoRulePrivilege is has_table_privilege no longer accepting RULE, which nobody held.
	NoRulePrivilege Feature = 18
)
