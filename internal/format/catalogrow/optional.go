package catalogrow

import "github.com/pgsift/pgsift/internal/format/attr"

// HasColumn reports whether the catalog has a column in this release.
func (r *Row) HasColumn(name string) bool {
	_, found := r.layout.indexes[name]
	return found
}

// FirstText returns the first of some columns that this release has, be it a
// name or a text there. It returns "" for NULL, and if the release has none.
func (r *Row) FirstText(names ...string) string {
	for _, name := range names {
		switch index, found := r.layout.indexes[name]; {
		case !found:
		case r.layout.columns[index].Length == attr.Varlena:
			return string(r.Inline(name))
		default:
			return r.Name(name)
		}
	}
	return ""
}
