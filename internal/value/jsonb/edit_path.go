package jsonb

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Action is what an Edit does at the end of its path.
type Action uint8

// Set and the two insertions add the value if the last step finds nothing.
const (
	Delete Action = iota
	Replace
	Set
	InsertBefore
	InsertAfter
)

// Edit is a change to one place in a document.
type Edit struct {
	Action Action
	Value  Value
}

// Apply returns the changed document. A step of the path is a key or an index, or nil for NULL.
func (e Edit) Apply(root Value, path [][]byte) (Node, error) {
	switch {
	case !root.kind.IsContainer() && e.Action == Delete:
		return Node{}, sqlstate.Errorf(sqlstate.InvalidParameterValue, "cannot delete path in scalar")
	case !root.kind.IsContainer():
		return Node{}, sqlstate.Errorf(sqlstate.InvalidParameterValue, "cannot set path in scalar")
	case len(path) == 0, root.Len() == 0 && e.Action < Set:
		return NodeOf(root), nil
	}
	return e.descend(root, path, 0)
}

func (e Edit) descend(v Value, path [][]byte, level int) (Node, error) {
	switch {
	case path[level] == nil:
		return Node{}, sqlstate.Errorf(sqlstate.NullValueNotAllowed, "path element at position %d is null", level+1)
	case level > MaxDepth:
		return Node{}, errTooDeep
	case !v.kind.IsContainer():
		return NodeOf(v), nil
	}
	container, err := v.Without(func(int, Value) bool { return false })
	if err != nil {
		return Node{}, err
	}
	at, found, err := container.locate(path[level], level)
	switch last, added := level == len(path)-1, (Node{Key: path[level], value: e.Value}); {
	case err != nil, !found && (!last || e.Action < Set):
	case !found, last && e.Action == InsertBefore && v.kind == Array:
		container.children = slices.Insert(container.children, at, added)
	case !last:
		container.children[at], err = e.descend(container.children[at].value, path, level+1)
		container.children[at].Key = path[level]
	case e.Action == Delete:
		container.children = slices.Delete(container.children, at, at+1)
	case e.Action <= Set:
		container.children[at] = added
	case v.kind == Array:
		container.children = slices.Insert(container.children, at+1, added)
	default:
		err = sqlstate.Errorf(sqlstate.InvalidParameterValue, "cannot replace existing key").
			WithHint("Try using the function jsonb_set to replace key value.")
	}
	return container, err
}

// locate returns the position of the child that a step names, or else where it would go.
func (n Node) locate(step []byte, level int) (at int, found bool, err error) {
	if n.value.kind == Object {
		at, found = slices.BinarySearchFunc(n.children, step, func(child Node, key []byte) int { return compareKeys(child.Key, key) })
		return at, found, nil
	}
	index, isInteger := pathIndex(step)
	if !isInteger {
		return 0, false, sqlstate.Errorf(sqlstate.InvalidTextRepresentation, `path element at position %d is not an integer: "%s"`, level+1, step)
	}
	if index < 0 {
		index += len(n.children)
	}
	return min(max(index, 0), len(n.children)), index >= 0 && index < len(n.children), nil
}
