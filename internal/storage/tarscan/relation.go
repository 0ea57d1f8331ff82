package tarscan

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// relationName matches a relation's file: a session's prefix, the number, the fork and the segment.
var relationName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|/)(?:global|[0-9]+)/(?:INCREMENTAL\.)?(t[0-9]+_)?([0-9]+)(_vm|_init|_fsm)?(?:\.[0-9]+)?$`)
})

// RelationOf returns the number of the relation that a member belongs to, if it is
// a relation's, and whether pgsift ever reads such a file.
func RelationOf(name string) (number uint64, isRelation, readable bool) {
	fields := relationName().FindStringSubmatch(name)
	if fields == nil || strings.Contains(name, "pg_xact/") {
		return 0, false, true
	}
	number, _ = strconv.ParseUint(fields[2], 10, 64) // One that is too large gives the largest.
	return number, true, fields[1] == "" && fields[3] != "_fsm"
}
