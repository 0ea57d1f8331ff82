// Package layout tests the shape of the whole module: its layers, and who may use unsafe and cgo.
package layout
