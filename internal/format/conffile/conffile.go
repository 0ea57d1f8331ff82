// Package conffile parses postgresql.conf, the files that it includes, and postmaster.opts.
package conffile

import (
	"fmt"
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

// Parse returns a file's settings in order. A line that is neither a setting nor a comment, on which
// a server would not start, gives one that is Unknown, under the word that starts it, if any.
func Parse(text string) (settings []Setting) {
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
			settings = append(settings, Setting{Name: strings.ToLower(name), Unknown: fmt.Sprintf("line %d is not a setting", number)})
			continue
		}
		settings = append(settings, Assign(name, unescape.Replace(parts[1])+parts[2]))
	}
	return settings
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
