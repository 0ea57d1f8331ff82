package conffile

import "strings"

var booleans = map[string]bool{"on": true, "off": false, "true": true, "false": false, "yes": true, "no": false, "1": true, "0": false}

// ParseBool reads a Boolean setting, which may be any prefix that only one of its words has.
func ParseBool(text string) (value, valid bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	for word, value := range booleans {
		if text != "" && text != "o" && strings.HasPrefix(word, text) {
			return value, true
		}
	}
	return false, false
}
