package dictionary

import (
	"bytes"
	"embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
)

//go:embed stock/*.stop stock/unaccent.releases
var stock embed.FS

const maxFileSize = 64 << 20

// ServerFolder returns the tsearch_data that is installed with a postgres executable, such as postmaster.opts names, or "" if there is none.
func ServerFolder(executable string) string {
	if !filepath.IsAbs(executable) {
		return ""
	}
	prefix := filepath.Join(executable, "../..")
	// Debian has /usr/lib/postgresql/17/bin and /usr/share/postgresql/17.
	debian := filepath.Join("../../../share/postgresql", filepath.Base(prefix))
	for _, share := range []string{"share", "share/postgresql", "share/pgsql", debian} {
		folder := filepath.Join(prefix, share, "tsearch_data")
		if info, err := os.Stat(filepath.Join(folder, "english.stop")); err == nil && info.Mode().IsRegular() {
			return folder
		}
	}
	return ""
}

// read returns a file in UTF-8: the installation's own if it is at hand, or else the one that comes with PostgreSQL.
func (d *Definition) read(name, extension string) ([]byte, error) {
	file := name + "." + extension
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid text search configuration file name %q", name)
	}
	if d.Folder != "" {
		if text, err := readRegular(filepath.Join(d.Folder, file)); err == nil {
			return text, nil
		}
	}
	if file == "unaccent.rules" {
		return stockRules(d.Locale.Release), nil
	}
	if text, err := stock.ReadFile("stock/" + file); err == nil {
		return text, nil
	}
	return nil, sqlstate.Unsupported("the text search dictionary %q without its file %s", d.Name, file).
		WithHint("That file is in the server's share/tsearch_data, not in the cluster. Run pgsift on the server's host, or in its container image.")
}

// readRegular looks before it opens, since opening a pipe waits.
func readRegular(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, io.ErrShortBuffer
	}
	return os.ReadFile(path)
}

// stockRules picks a release's lines by the headings above them.
func stockRules(release *version.Release) (rules []byte) {
	all, _ := stock.ReadFile("stock/unaccent.releases")
	applies := false
	for line := range bytes.Lines(all) {
		if !bytes.HasPrefix(line, []byte("# from")) {
			if applies {
				rules = append(rules, line...)
			}
			continue
		}
		var from, until version.Feature
		bounds, _ := fmt.Sscanf(string(line), "# from %d until %d", &from, &until)
		applies = release.Has(from) && (bounds == 1 || !release.Has(until))
	}
	return rules
}
