// Package conffile parses postgresql.conf and the files that it includes.
package conffile

import (
	"regexp"
	"strings"
	"sync"
)

// Setting is one assignment, or an include directive.
type Setting struct {
	// Name is in lower case.
	Name, Value string
	// Spelling is the name as it was written.
	Spelling string
}

var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([\w.]+)\s*=?\s*(?:'((?:[^'\\]|\\.|'')*)'|([^\s#']+))`)
})

var unescape = strings.NewReplacer(`''`, `'`, `\'`, `'`, `\\`, `\`)

// Parse returns a file's settings in order. It passes over lines that are not
// settings: a server would have refused to start on them.
func Parse(text string) []Setting {
	var settings []Setting
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if parts := assignment().FindStringSubmatch(line); parts != nil {
			settings = append(settings, Setting{strings.ToLower(parts[1]), unescape.Replace(parts[2]) + parts[3], parts[1]})
		}
	}
	return settings
}
