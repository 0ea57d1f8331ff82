// Package layout tests the shape of the whole module: its layers, who may use unsafe and cgo, and the links in its docs.
package layout
