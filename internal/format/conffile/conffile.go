// Package conffile parses postgresql.conf, the files that it includes, and postmaster.opts.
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
	// Unknown, if set, says why there is no Value. With no Name either, any setting may have been made here.
	Unknown string
}

var (
	leadingName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_][\pL\d_.]*`) })
	valueOfName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*=?\s*(?:'((?:[^'\\]|\\.|'')*)'|([-+.\w\pL][-+.:/\w\pL]*))\s*(?:#.*)?$`)
	})
)

var unescape = strings.NewReplacer(`''`, `'`, `\'`, `'`, `\\`, `\`)

// Malformed is a line that is neither a setting nor a comment. A server would not start on it.
type Malformed struct {
	Line int
	// Name is the word that starts the line, in lower case, or "".
	Name string
	// After is the number of settings before it.
	After int
}

// Parse returns a file's settings in order.
func Parse(text string) (settings []Setting, malformed []Malformed) {
	number := 0
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		number++
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		name := leadingName().FindString(line)
		parts := valueOfName().FindStringSubmatch(line[len(name):])
		if name == "" || parts == nil {
			malformed = append(malformed, Malformed{number, strings.ToLower(name), len(settings)})
			continue
		}
		settings = append(settings, Assign(name, unescape.Replace(parts[1])+parts[2]))
	}
	return settings, malformed
}

// Assign returns the setting of a name in any letter case.
func Assign(name, value string) Setting {
	return Setting{Name: strings.ToLower(name), Value: value, Spelling: name}
}

// LastOfEach drops overridden settings. Applying one would show, since a value
// of DateStyle may set only half of it. A server does apply those that are
// spelled in another letter case.
func LastOfEach(settings []Setting) []Setting {
	last := map[string]int{}
	for i, setting := range settings {
		last[setting.Spelling] = i
	}
	var kept []Setting
	for i, setting := range settings {
		if last[setting.Spelling] == i || setting.Unknown != "" {
			kept = append(kept, setting)
		}
	}
	return kept
}
