package jsonb

import "github.com/pgsift/pgsift/internal/base/sqlstate"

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

// AppendEdited appends the changed document. A step of the path is a key or an index, or nil for NULL.
func (b *Builder) AppendEdited(dst []byte, root Value, path [][]byte, e Edit) ([]byte, error) {
	switch {
	case !root.kind.IsContainer() && e.Action == Delete:
		return dst, sqlstate.Errorf(sqlstate.InvalidParameterValue, "cannot delete path in scalar")
	case !root.kind.IsContainer():
		return dst, sqlstate.Errorf(sqlstate.InvalidParameterValue, "cannot set path in scalar")
	case len(path) == 0, root.Len() == 0 && e.Action < Set:
		return root.AppendStored(dst, b.Pool)
	}
	b.start(dst)
	b.descend(root, path, 0, e)
	return b.finish()
}

// descend writes the bytes of v, with the edit made at the end of path[level:].
func (b *Builder) descend(v Value, path [][]byte, level int, e Edit) {
	switch {
	case path[level] == nil:
		b.fail(sqlstate.Errorf(sqlstate.NullValueNotAllowed, "path element at position %d is null", level+1))
	case level > MaxDepth:
		b.fail(errTooDeep)
	case v.kind.IsContainer():
		b.editContainer(v, path, level, e)
	case b.reserve(len(v.bytes)):
		b.out = v.appendChild(b.out)
	}
}

func (b *Builder) editContainer(v Value, path [][]byte, level int, e Edit) {
	step, last := path[level], level == len(path)-1
	index, err := v.indexAt(step, level)
	b.fail(err)
	edited, adds := b.open(v.kind), last && e.Action >= Set
	if adds && index < 0 {
		b.add(edited, step, e.Value)
		adds = false
	}
	children := v.Children()
	for i := 0; b.err == nil && children.Next(); i++ {
		key, child := children.Key, children.Value
		if v.kind == Array && i != index || v.kind == Object && string(key) != string(step) {
			b.add(edited, key, child)
			continue
		}
		adds = false
		switch {
		case !last:
			start := b.beginChild(edited, key, child.kind)
			b.descend(child, path, level+1, e)
			b.addEntry(entryTypes[child.kind], start)
		case e.Action == Delete:
		case e.Action <= Set:
			b.add(edited, key, e.Value)
		case v.kind == Object:
			b.fail(sqlstate.Errorf(sqlstate.InvalidParameterValue, "cannot replace existing key").
				WithHint("Try using the function jsonb_set to replace key value."))
		case e.Action == InsertBefore:
			b.add(edited, nil, e.Value)
			b.add(edited, nil, child)
		default:
			b.add(edited, nil, child)
			b.add(edited, nil, e.Value)
		}
	}
	b.fail(children.err)
	if adds {
		b.add(edited, step, e.Value)
	}
	b.close(edited)
}

// indexAt returns the position in an array that a step names, which may lie beyond either end. It is 0 in an object.
func (v Value) indexAt(step []byte, level int) (int, error) {
	if v.kind == Object {
		return 0, nil
	}
	index, isInteger := pathIndex(step)
	if !isInteger {
		return 0, sqlstate.Errorf(sqlstate.InvalidTextRepresentation, `path element at position %d is not an integer: "%s"`, level+1, step)
	}
	if index < 0 {
		index += v.Len()
	}
	return index, nil
}
