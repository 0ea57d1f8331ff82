package cli

import (
	"encoding"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pgsift/pgsift/internal/job/churn"
	"github.com/pgsift/pgsift/internal/job/history"
	"github.com/pgsift/pgsift/internal/job/vacuum"
	"github.com/pgsift/pgsift/internal/storage/cache"
	"github.com/pgsift/pgsift/internal/storage/repository/reach"
)

var update = flag.Bool("update", false, "rewrite testdata/surface.txt")

var publicPackages = []string{".", "tid", "memctx", "tidbitmap", "tidstore"}

// Users' scripts and programs depend on these names, so none may go unnoticed.
func TestPublicSurface(t *testing.T) {
	names := commandNames(NewCommand())
	for _, b := range backslashCommands() {
		names = append(names, "backslash "+b.name)
	}
	for line := range strings.Lines(run(t, "query", "--demo", "--format", "copy", "-c", "SHOW ALL").stdout) {
		if setting, _, _ := strings.Cut(line, "\t"); strings.HasPrefix(setting, "pgsift.") {
			names = append(names, "setting "+setting)
		}
	}
	names = append(names, jsonFields("history --json ", reflect.TypeFor[history.Range]())...)
	names = append(names, jsonFields("history --json .transactions", reflect.TypeFor[[]history.Transaction]())...)
	names = append(names, jsonFields("ls --json ", reflect.TypeFor[clusterReport]())...)
	names = append(names, jsonFields("backups --json ", reflect.TypeFor[reach.Report]())...)
	names = append(names, jsonFields("cache --json ", reflect.TypeFor[cache.Report]())...)
	names = append(names, jsonFields("vacuum --json ", reflect.TypeFor[vacuum.Report]())...)
	names = append(names, jsonFields("churn --json ", reflect.TypeFor[churn.Report]())...)
	names = append(names, jsonFields("churn --sweep --json ", reflect.TypeFor[churn.SweepReport]())...)
	for _, name := range publicPackages {
		names = append(names, exportedNames(t, name)...)
	}

	const path = "testdata/surface.txt"
	if *update {
		must(t, os.WriteFile(path, []byte(strings.Join(names, "\n")+"\n"), 0o644))
	}
	text, err := os.ReadFile(path)
	must(t, err)
	listed := strings.Split(strings.TrimSpace(string(text)), "\n")
	for _, name := range listed {
		if !slices.Contains(names, name) {
			t.Errorf("%q is gone, which breaks its users", name)
		}
	}
	for _, name := range names {
		if !slices.Contains(listed, name) {
			t.Errorf("%q is new: to keep it for good, run go test ./internal/cli -run PublicSurface -update", name)
		}
	}
}

func commandNames(cmd *cobra.Command) []string {
	names := []string{cmd.CommandPath()}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		names = append(names, cmd.CommandPath()+" --"+f.Name)
		if f.Shorthand != "" {
			names = append(names, cmd.CommandPath()+" -"+f.Shorthand)
		}
		for _, choice := range flagChoices(cmd.Name(), f.Name) {
			names = append(names, cmd.CommandPath()+" --"+f.Name+" "+choice)
		}
	})
	for _, child := range cmd.Commands() {
		names = append(names, commandNames(child)...)
	}
	return names
}

func jsonFields(path string, t reflect.Type) (names []string) {
	if t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return []string{path + " string"}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return jsonFields(path, t.Elem())
	case reflect.Slice:
		return jsonFields(path+"[]", t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "-" && (field.IsExported() || field.Anonymous) {
				names = append(names, jsonFields(strings.TrimSuffix(path+"."+name, "."), field.Type)...)
			}
		}
		return names
	}
	return []string{fmt.Sprint(path, " ", t.Kind())}
}

func exportedNames(t *testing.T, folder string) (names []string) {
	paths, err := filepath.Glob(filepath.Join("../..", folder, "*.go"))
	must(t, err)
	for _, path := range slices.DeleteFunc(paths, func(p string) bool { return strings.HasSuffix(p, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		must(t, err)
		ast.FileExports(file)
		pkg, owner := file.Name.Name, ""
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				if node.Recv == nil {
					names = append(names, pkg+"."+node.Name.Name)
				} else if receiver := firstName(node.Recv.List[0].Type); ast.IsExported(receiver) {
					names = append(names, pkg+"."+receiver+"."+node.Name.Name)
				}
			case *ast.TypeSpec:
				owner = pkg + "." + node.Name.Name
				names = append(names, owner)
				return true
			case *ast.ValueSpec:
				for _, name := range node.Names {
					names = append(names, pkg+"."+name.Name)
				}
			case *ast.Field:
				for _, name := range node.Names {
					if name.IsExported() {
						names = append(names, owner+"."+name.Name)
					}
				}
			default:
				return true
			}
			return false
		})
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func firstName(expression ast.Expr) string {
	for node := range ast.Preorder(expression) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}
