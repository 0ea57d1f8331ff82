package conn

import (
	"strings"

	"github.com/pgsift/pgsift/internal/format/conffile"
)

// ParseMemory reads an amount of memory as SET does, and also with the units of other programs, as in 2G and 512MiB.
func ParseMemory(text string) (bytes int64, valid bool) {
	text = strings.ToUpper(strings.TrimSpace(text))
	for _, prefix := range []string{"K", "M", "G", "T"} {
		for _, suffix := range []string{"", "I", "IB"} {
			if number, found := strings.CutSuffix(text, prefix+suffix); found {
				return conffile.Memory.Parse(number + prefix + "B")
			}
		}
	}
	return conffile.Memory.Parse(text)
}

// parseBool takes any prefix of a word that tells it from the others.
func parseBool(text string) (value, valid bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	for word, value := range map[string]bool{"on": true, "off": false, "true": true, "false": false, "yes": true, "no": false, "1": true, "0": false} {
		if text != "" && text != "o" && strings.HasPrefix(word, text) {
			return value, true
		}
	}
	return false, false
}
