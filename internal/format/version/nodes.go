package version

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

// keywordSince gives the release that made each of the newer keywords.
var keywordSince = map[string]int{
	"call": 11, "groups": 11, "include": 11, "others": 11, "procedures": 11, "routine": 11, "routines": 11, "ties": 11,
	"stored": 12, "support": 12,
	"expression": 13, "nfc": 13, "nfd": 13, "nfkc": 13, "nfkd": 13, "normalize": 13, "normalized": 13, "uescape": 13,
	"asensitive": 14, "atomic": 14, "breadth": 14, "compression": 14, "depth": 14, "finalize": 14, "return": 14,
	"matched": 15, "merge": 15, "parameter": 15,
	"absent": 16, "format": 16, "indent": 16, "json": 16, "json_array": 16, "json_arrayagg": 16, "json_object": 16,
	"json_objectagg": 16, "keys": 16, "scalar": 16, "system_user": 16,
	"conditional": 17, "empty": 17, "error": 17, "json_exists": 17, "json_query": 17, "json_scalar": 17,
	"json_serialize": 17, "json_table": 17, "json_value": 17, "keep": 17, "merge_action": 17, "nested": 17, "omit": 17,
	"path": 17, "plan": 17, "quotes": 17, "source": 17, "string": 17, "target": 17, "unconditional": 17,
	"enforced": 18, "objects": 18, "period": 18, "virtual": 18,
}

// LacksKeyword reports whether a word that is a keyword in some release is none in this one.
func (r *Release) LacksKeyword(word string) bool {
	return r.Major < keywordSince[word] || word == "recheck" && r.Major >= 18
}

// NewestKeywords are the keywords that pgsift's grammar is too old for. All are unreserved.
var NewestKeywords = []string{"enforced", "objects", "period", "virtual"}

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
