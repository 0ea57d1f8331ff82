// Package sysfunc implements the functions that report on the catalogs or on the
// connection, such as format_type and current_setting.
package sysfunc

import (
	"maps"
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
)

// Setting is a row of pg_settings.
type Setting struct {
	Name, Unit, Description string
	// Value and Initial are in Unit, or nil if they are not known.
	Value, Initial *string
	// Type is bool, integer, real, string or enum.
	Type     string
	ReadOnly bool
}

// Session is the connection that a statement runs on. Workers may call it at the same time.
type Session interface {
	// User differs from SessionUser within a SECURITY DEFINER function.
	User() string
	SessionUser() string
	ProcessID() int32
	// Setting returns what SHOW prints.
	Setting(name string) (string, error)
	Settings() []Setting
	// SetSetting acts as SET does once the statement has ended, and returns what SHOW will print.
	SetSetting(name, value string, local bool) (string, error)
	// Descriptors lasts until the transaction ends.
	Descriptors() *Descriptors
}

// Env is what the functions report on.
type Env struct {
	DB      *catalog.Database
	Path    catalog.Path
	Session Session
}

// registry maps signatures to their implementations. It does not change once built.
type registry struct {
	scalars map[string]scalar
	sets    map[string]set
}

var functions = sync.OnceValue(func() *registry {
	r := &registry{map[string]scalar{}, map[string]set{}}
	r.addSession()
	r.addKeywords()
	r.addDefinitions()
	r.addObjects()
	r.addPrivileges()
	r.addStorage()
	r.addActivity()
	r.addPartitions()
	r.addUpdatability()
	r.addInformationSchema()
	r.addTextSearch()
	r.addTrigrams()
	r.addLargeObjects()
	return r
})

// Function returns the implementation of a function's signature.
func (e Env) Function(signature string) (builtin.Function, bool) {
	if f, found := functions().scalars[signature]; found {
		return e.adaptScalar(f), true
	}
	return builtin.LookupFunction(signature)
}

// Set returns the implementation of a set-returning function's signature.
func (e Env) Set(signature string) (builtin.SetFunction, bool) {
	if f, found := functions().sets[signature]; found {
		return e.adaptSet(f), true
	}
	return builtin.LookupSet(signature)
}

// Signatures returns the signatures of this package's own functions, sorted.
func Signatures() []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(functions().scalars)), maps.Keys(functions().sets))
	slices.Sort(all)
	return all
}
