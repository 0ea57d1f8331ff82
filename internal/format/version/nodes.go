package version

// shortNodeTags has the tags of stored trees that were lengthened after 14 or
// 15. No release uses one of them for anything else.
var shortNodeTags = map[string]string{
	"ARRAY": "ARRAYEXPR", "CASE": "CASEEXPR", "WHEN": "CASEWHEN", "COALESCE": "COALESCEEXPR", "COLLATE": "COLLATEEXPR",
	"MINMAX": "MINMAXEXPR", "ROW": "ROWEXPR", "ROWCOMPARE": "ROWCOMPAREEXPR", "RTE": "RANGETBLENTRY",
}

// NodeTag returns the newest release's spelling of a tag in a stored tree.
func NodeTag(stored string) string {
	if tag, renamed := shortNodeTags[stored]; renamed {
		return tag
	}
	return stored
}

// NodeField returns the newest release's spelling of a field of a node with that release's tag.
func NodeField(tag, stored string) string {
	if tag == "COLLATEEXPR" && stored == "collation" {
		return "collOid"
	}
	return stored
}

// keywordSince gives the release that made each of the newer keywords.
var keywordSince = map[string]int{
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
