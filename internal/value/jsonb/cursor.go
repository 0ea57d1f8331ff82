package jsonb

// Cursor walks the children of one container in stored order, without allocating.
// An object's members are stored by the length of their keys, then by their bytes.
//
// Callers that descend must stop at MaxDepth.
type Cursor struct {
	// Key is the current member's key. It is nil in an array.
	Key []byte
	// Value is the current element, or the current member's value.
	Value Value

	// keyEntries and valueEntries hold the entries that have not been visited.
	keyEntries, valueEntries []byte
	data                     []byte
	keyStart, valueStart     int
	err                      error
}

// Children returns a cursor before v's first child. A scalar has none.
func (v Value) Children() Cursor {
	size := v.Len() * wordSize
	if size == 0 {
		return Cursor{}
	}
	entries := v.bytes[wordSize:]
	if v.kind == Array {
		return Cursor{valueEntries: entries[:size], data: entries[size:]}
	}
	return Cursor{
		keyEntries:   entries[:size],
		valueEntries: entries[size : 2*size],
		data:         entries[2*size:],
		valueStart:   v.start(v.Len()),
	}
}

// Next moves to the next child. When it returns false, check Err.
func (c *Cursor) Next() bool {
	if len(c.valueEntries) == 0 || c.err != nil {
		return false
	}
	if len(c.keyEntries) > 0 {
		entry := word(c.keyEntries, 0)
		end := entryEnd(entry, c.keyStart)
		if entry&entryTypeMask != entryString || end < c.keyStart || end > min(c.valueStart, len(c.data)) {
			c.err = errEntry
			return false
		}
		c.Key = c.data[c.keyStart:end:end]
		c.keyEntries, c.keyStart = c.keyEntries[wordSize:], end
	}
	entry := word(c.valueEntries, 0)
	end := entryEnd(entry, c.valueStart)
	c.Value, c.err = decodeChild(entry, c.data, c.valueStart, end)
	c.valueEntries, c.valueStart = c.valueEntries[wordSize:], end
	return c.err == nil
}

// Err returns the damage that ended the walk, if any.
func (c *Cursor) Err() error { return c.err }
