package jsonb

// Concat is the || operator. Two objects merge; anything else joins as arrays,
// with a value that is not one counting as a single element.
func Concat(a, b Value) (Node, error) {
	merge := a.kind == Object && b.kind == Object
	children := make([]Node, 0, a.Len()+b.Len()+2)
	for _, side := range [...]Value{a, b} {
		if !merge && side.kind != Array {
			children = append(children, NodeOf(side))
			continue
		}
		whole, err := side.Without(func(int, Value) bool { return false })
		if err != nil {
			return Node{}, err
		}
		children = append(children, whole.children...)
	}
	if merge {
		return newObject(children), nil
	}
	return NewArray(children), nil
}

// Without returns a container without the children for which drop is true.
// An array's element is passed to drop itself, and an object's member as its key.
func (v Value) Without(drop func(index int, child Value) bool) (Node, error) {
	kept := make([]Node, 0, v.Len())
	children := v.Children()
	for index := 0; children.Next(); index++ {
		child := children.Value
		if v.kind == Object {
			child = StringValue(children.Key)
		}
		if !drop(index, child) {
			kept = append(kept, Node{Key: children.Key, value: children.Value})
		}
	}
	return Node{value: Value{kind: v.kind}, children: kept}, children.err
}
