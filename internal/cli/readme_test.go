package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var serveCommand = regexp.MustCompile(`(?m)^(pgsift serve [^#\n]*).*$`)

// serveAndAsk stands for an example of serve, which would not end by itself.
const serveAndAsk = `coproc { exec $1 --listen 127.0.0.1:0; }; read -r url <&$${COPROC[0]}; psql "$$url" -c "TABLE orders"; kill $$! && wait $$!`

// TestREADME runs the README's examples, outside the checkout. scripts/check-install gives it installed programs.
func TestREADME(t *testing.T) {
	page, err := os.ReadFile("../../README.md")
	must(t, err)
	script := strings.NewReplacer("go install ./cmd/pgsift\n", "", "make test\n", "").Replace(shellExamples(string(page)))
	for _, cell := range regexp.MustCompile("\\| `(pgsift .*?)` \\|").FindAllStringSubmatch(string(page), -1) {
		script += strings.ReplaceAll(cell[1], `\|`, "|") + "\n"
	}
	// The live server's directory is no cluster that will not start.
	script = strings.ReplaceAll(script, "/var/lib/postgresql/data", "/backups/sunday")
	script = serveCommand.ReplaceAllString(script, serveAndAsk)
	shop := startLiveShop(t)
	for _, program := range filepath.SplitList(cmp.Or(os.Getenv("PGSIFT_TEST_PROGRAMS"), command(t).Path)) {
		shop.loseAndRecover(t, program, "DELETE FROM orders WHERE customer_id = 7", script)
	}
}
