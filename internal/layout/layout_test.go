package layout

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	module = "github.com/pgsift/pgsift/"
	root   = "../.."
)

// layers lists folders from the bottom up. A package imports only its own layer and lower ones.
var layers = [][]string{
	{"internal/base"},
	{"tid", "memctx", "tidbitmap", "tidstore", "internal/radixtree"},
	{"internal/format"},
	{"internal/value"},
	{"internal/storage"},
	{"internal/access"},
	{"internal/catalog"},
	{"internal/changes"},
	{"internal/sql"},
	{"internal/job", "internal/pgwire", "internal/demo"},
	{"."},
	{"internal/cli", "cmd", "scripts"},
	{"internal/pgtest", "internal/layout", "bench"},
}

// restricted gives, for each import that needs care, the only packages that may have it.
var restricted = map[string][]string{
	"unsafe": {
		"memctx", "internal/base/simd", "internal/radixtree", "internal/value/collation", "internal/value/spill",
		"internal/value/tuplesort", "internal/storage/mapped", "internal/access/heap", "internal/job/export/parquetout",
	},
	"C": {"internal/value/collation", "internal/value/libm"},
}

// withoutFiles has the layers that must get every byte through source, and so cannot write.
var withoutFiles = []string{"internal/format", "internal/access", "internal/catalog", "internal/sql"}

func isWithin(folder string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return folder == root || strings.HasPrefix(folder, root+"/") })
}

func layerOf(folder string) int {
	return slices.IndexFunc(layers, func(roots []string) bool { return isWithin(folder, roots) })
}

func TestLayout(t *testing.T) {
	documented := map[string]bool{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join(root, name), nil, parser.ImportsOnly|parser.ParseComments)
		if err != nil {
			return err
		}
		folder := path.Dir(name)
		documented[folder] = documented[folder] || file.Doc != nil
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			checkImport(t, folder, imported)
		}
		return nil
	})
	if err != nil || len(documented) < len(layers) {
		t.Fatalf("found %d packages (%v)", len(documented), err)
	}
	for folder, hasComment := range documented {
		if !hasComment || layerOf(folder) < 0 {
			t.Errorf("%s has no doc comment, or no layer", folder)
		}
	}
}

func checkImport(t *testing.T, folder, imported string) {
	if own, isOwn := strings.CutPrefix(imported, module); isOwn && layerOf(own) > layerOf(folder) {
		t.Errorf("%s imports %s, which is above it", folder, own)
	}
	if allowed, isRestricted := restricted[imported]; isRestricted && !slices.Contains(allowed, folder) {
		t.Errorf("%s may not import %q", folder, imported)
	}
	if imported == "os" && isWithin(folder, withoutFiles) {
		t.Errorf("%s may reach files only through source", folder)
	}
}
