package version

import (
	"slices"
	"strings"
)

// What parser/kwlist.h says of each keyword, and what the releases before the newest said.

// restrictedKeywords lists, in order, the keywords that cannot be used as every kind of name.
var restrictedKeywords = strings.Fields(`
	all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean both case
	cast char character check coalesce collate collation column concurrently constraint create cross
	current_catalog current_date current_role current_schema current_time current_timestamp current_user dec
	decimal default deferrable desc distinct do else end except exists extract false fetch float for foreign
	freeze from full grant greatest group grouping having ilike in initially inner inout int integer intersect
	interval into is isnull join json json_array json_arrayagg json_exists json_object json_objectagg json_query
	json_scalar json_serialize json_table json_value lateral leading least left like limit localtime
	localtimestamp merge_action national natural nchar none normalize not notnull null nullif numeric offset on
	only or order out outer overlaps overlay placing position precision primary real references returning right
	row select session_user setof similar smallint some substring symmetric system_user table tablesample then
	time timestamp to trailing treat trim true union unique user using values varchar variadic verbose when where
	window with xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot
	xmlserialize xmltable
`)

// IsRestrictedKeyword reports whether a word needs quotes as a name, in the newest release.
func IsRestrictedKeyword(word string) bool {
	_, found := slices.BinarySearch(restrictedKeywords, word)
	return found
}

// IsPlainName reports whether such a word is still an ordinary name in this release.
func (r *Release) IsPlainName(keyword string) bool {
	since := keywordSince[keyword]
	if keyword == "json" {
		since++ // It was unreserved at first.
	}
	return !r.Has(Feature(since)) && IsRestrictedKeyword(keyword)
}

// LabelsNeedingAS has the keywords that cannot name a result column without AS.
var LabelsNeedingAS = strings.Fields(`array as char character create day except fetch filter for from grant group having hour
	intersect into isnull limit minute month notnull offset on order over overlaps precision returning second to union
	varying where window with within without year`)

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
