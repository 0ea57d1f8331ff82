package guc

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
