package jsonb

// AppendConcat is the || operator. Two objects merge; anything else joins as arrays,
// with a value that is not one counting as a single element.
func (b *Builder) AppendConcat(dst []byte, left, right Value) ([]byte, error) {
	kind := Array
	if left.kind == Object && right.kind == Object {
		kind = Object
	}
	b.start(dst)
	joined := b.open(kind)
	for _, side := range [...]Value{left, right} {
		if side.kind == kind {
			b.addChildren(joined, side, nil)
		} else {
			b.add(joined, nil, side)
		}
	}
	b.close(joined)
	return b.finish()
}

// AppendWithout appends a container without the children for which drop is true.
// An array's element is passed to drop itself, and an object's member as its key.
func (b *Builder) AppendWithout(dst []byte, v Value, drop func(index int, child Value) bool) ([]byte, error) {
	b.start(dst)
	rest := b.open(v.kind)
	b.addChildren(rest, v, drop)
	b.close(rest)
	return b.finish()
}
