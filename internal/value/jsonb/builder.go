package jsonb

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/memctx"
)

var errTooLarge = sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "total size of jsonb elements exceeds the maximum of %d bytes", entrySizeMask)

// Builder writes stored documents, with no tree in between. It keeps its buffers
// between calls, and belongs to one goroutine.
//
// A container's entries come before its children, but are known only after them.
// So the children go straight to the output, their entries wait on a stack, and
// closing the container moves the children to their place. Padding counts from the
// start of a container's own children, so a closed container can be moved as it is.
type Builder struct {
	// Pool is charged for large buffers.
	Pool *memctx.Pool

	out []byte
	// entries has a type and a length for each child of the open containers, and before it a length for its key.
	entries []uint32
	members []member
	// decoded and number hold the latest string and number that were parsed.
	decoded, number []byte
	// err is the first error of a document. After it no container is closed.
	err error
}

// container is one that is open: where its children begin in Builder.out and in Builder.entries.
type container struct {
	header      uint32
	data, first int
}

// member is where a key begins among an open object's children, and the position of its length in Builder.entries.
type member struct{ at, entry uint32 }

// entryTypes is indexed by Kind.
var entryTypes = [...]uint32{entryNull, entryString, entryNumber, entryFalse, entryTrue, entryContainer, entryContainer}

func (b *Builder) start(dst []byte) { b.out, b.entries, b.err = dst, b.entries[:0], nil }

func (b *Builder) finish() ([]byte, error) {
	out := b.out
	b.out = nil
	return out, b.err
}

func (b *Builder) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// reserve reports whether n more bytes may be appended.
func (b *Builder) reserve(n int) bool { return len(b.out)+n < shortText || b.grow(n) }

// grow reports whether there is now room for n more bytes.
func (b *Builder) grow(n int) bool {
	if b.err == nil {
		b.out, b.err = memctx.Grow(b.Pool, b.out, n)
	}
	return b.err == nil
}

func (b *Builder) open(kind Kind) container {
	if kind == Object {
		return container{headerObject, len(b.out), len(b.entries)}
	}
	return container{headerArray, len(b.out), len(b.entries)}
}

func (b *Builder) addEntry(entryType uint32, start int) {
	// A length that is too large is caught when its container is closed.
	if len(b.entries) == cap(b.entries) {
		b.growEntries()
	}
	b.entries = append(b.entries, entryType|uint32(len(b.out)-start))
}

// growEntries leaves room for an entry. After an error it drops the latest, which no longer counts.
func (b *Builder) growEntries() {
	entries, err := memctx.Grow(b.Pool, b.entries, 1)
	if err != nil {
		b.fail(err)
		entries = entries[:len(entries)-1]
	}
	b.entries = entries
}

// beginChild writes what comes before a child's bytes, and returns where its entry counts from.
func (b *Builder) beginChild(in container, key []byte, kind Kind) (start int) {
	if !b.reserve(len(key)) {
		return len(b.out)
	}
	start = len(b.out)
	if in.header == headerObject {
		b.out = append(b.out, key...)
		b.addEntry(entryString, start)
		return len(b.out)
	}
	b.out = appendPadding(b.out, in.data, entryTypes[kind])
	return start
}

// add writes a child. The key is ignored in an array.
func (b *Builder) add(in container, key []byte, v Value) {
	start := b.beginChild(in, key, v.kind)
	if b.reserve(len(v.bytes)) {
		b.out = v.appendChild(b.out)
		b.addEntry(entryTypes[v.kind], start)
	}
}

// addChildren writes those children of v for which drop, unless it is nil, is false.
func (b *Builder) addChildren(in container, v Value, drop func(index int, child Value) bool) {
	children := v.Children()
	for index := 0; b.err == nil && children.Next(); index++ {
		child := children.Value
		if v.kind == Object {
			child = StringValue(children.Key)
		}
		if drop == nil || !drop(index, child) {
			b.add(in, children.Key, children.Value)
		}
	}
	b.fail(children.err)
}

// close puts a container's stored form in the place of its children.
func (b *Builder) close(c container) {
	if b.err != nil {
		return
	}
	if len(b.out)-c.data > entrySizeMask {
		b.fail(errTooLarge)
	}
	if c.header == headerObject {
		b.closeObject(c)
	} else {
		b.closeArray(c)
	}
	if len(b.out)-c.data-wordSize > entrySizeMask {
		b.fail(errTooLarge)
	}
	b.entries = b.entries[:c.first]
}

func (b *Builder) closeArray(c container) {
	entries := b.entries[c.first:]
	head := (1 + len(entries)) * wordSize
	if !b.grow(head) {
		return
	}
	children := b.out[c.data:]
	b.out = b.out[:len(b.out)+head]
	stored := b.out[c.data:]
	copy(stored[head:], children)
	binary.LittleEndian.PutUint32(stored, c.header|uint32(len(entries)))
	end := 0
	for i, entry := range entries {
		length := int(entry & entrySizeMask)
		end += length
		putEntry(stored, i, entry&entryTypeMask, length, end)
	}
}

// closeObject writes the members in order after the children, and then moves them down.
func (b *Builder) closeObject(c container) {
	members := b.sortMembers(c)
	count := len(members)
	head, mostPadding := (1+2*count)*wordSize, count*(wordSize-1)
	if !b.grow(head + mostPadding + len(b.out) - c.data) {
		return
	}
	children := b.out[c.data:]
	stored := b.out[len(b.out) : len(b.out)+head]
	binary.LittleEndian.PutUint32(stored, c.header|uint32(count))
	for i, m := range members {
		key := b.keyOf(m, children)
		stored = append(stored, key...)
		putEntry(stored, i, entryString, len(key), len(stored)-head)
	}
	for i, m := range members {
		start, entry := len(stored), b.entries[m.entry+1]
		value := children[m.at+b.entries[m.entry]:][:entry&entrySizeMask]
		stored = append(appendPadding(stored, head, entry&entryTypeMask), value...)
		putEntry(stored, count+i, entry&entryTypeMask, len(stored)-start, len(stored)-head)
	}
	b.out = append(b.out[:c.data], stored...)
}

// sortMembers lists an open object's members in stored order. Of equal keys, the last wins.
func (b *Builder) sortMembers(c container) []member {
	if b.err == nil {
		b.members, b.err = memctx.Grow(b.Pool, b.members[:0], (len(b.entries)-c.first)/2)
	}
	if b.err != nil {
		return nil
	}
	members, children := b.members, b.out[c.data:]
	var last []byte
	inOrder := true
	for entry, at := c.first, uint32(0); entry < len(b.entries); entry += 2 {
		key := children[at:][:b.entries[entry]]
		inOrder = inOrder && (entry == c.first || CompareKeys(last, key) < 0)
		members, last = append(members, member{at, uint32(entry)}), key
		at += b.entries[entry] + b.entries[entry+1]&entrySizeMask
	}
	if inOrder {
		return members
	}
	slices.SortFunc(members, func(x, y member) int {
		return cmp.Or(CompareKeys(b.keyOf(x, children), b.keyOf(y, children)), cmp.Compare(y.entry, x.entry))
	})
	return slices.CompactFunc(members, func(x, y member) bool { return string(b.keyOf(x, children)) == string(b.keyOf(y, children)) })
}

func (b *Builder) keyOf(m member, children []byte) []byte {
	return children[m.at:][:b.entries[m.entry]]
}

// putEntry sets the entry of a container's child, which has a length and ends at an offset.
func putEntry(stored []byte, child int, entryType uint32, length, end int) {
	entry := entryType | uint32(length)
	if child%offsetStride == 0 {
		entry = entryType | entryHasOffset | uint32(end)
	}
	binary.LittleEndian.PutUint32(stored[(1+child)*wordSize:], entry)
}

// appendPadding aligns a child, if its type needs that, in a container whose children begin at dst[data].
func appendPadding(dst []byte, data int, entryType uint32) []byte {
	for (entryType == entryNumber || entryType == entryContainer) && (len(dst)-data)%wordSize != 0 {
		dst = append(dst, 0)
	}
	return dst
}

// appendChild appends the bytes that v has inside a container.
func (v Value) appendChild(dst []byte) []byte {
	if v.kind == Number {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(wordSize+len(v.bytes))<<2)
	}
	return append(dst, v.bytes...)
}

// AppendStored appends the document whose top level is v.
func (v Value) AppendStored(dst []byte, pool *memctx.Pool) ([]byte, error) {
	const head = 2 * wordSize
	if v.kind.IsContainer() {
		return memctx.Append(pool, dst, v.bytes...)
	}
	if head+len(v.bytes) > entrySizeMask {
		return dst, errTooLarge
	}
	dst, err := memctx.Grow(pool, dst, head+wordSize+len(v.bytes))
	if err != nil {
		return dst, err
	}
	start := len(dst)
	dst = v.appendChild(dst[:start+head])
	binary.LittleEndian.PutUint32(dst[start:], headerArray|headerScalar|1)
	putEntry(dst[start:], 0, entryTypes[v.kind], 0, len(dst)-start-head)
	return dst, nil
}

// Child gives a container's child at a position. Its key is ignored in an array. Both need last only until the next call.
type Child func(i int) (key []byte, value Value, err error)

// AppendContainer appends the document that is an Array or an Object of so many children.
func (b *Builder) AppendContainer(dst []byte, kind Kind, count int, child Child) ([]byte, error) {
	b.start(dst)
	made := b.open(kind)
	for i := 0; i < count && b.err == nil; i++ {
		key, value, err := child(i)
		b.fail(err)
		b.add(made, key, value)
	}
	b.close(made)
	return b.finish()
}

// AppendObject appends the document that has a value for each of some keys.
func (b *Builder) AppendObject(dst []byte, keys []string, values ...Value) ([]byte, error) {
	return b.AppendContainer(dst, Object, len(keys), func(i int) ([]byte, Value, error) { return []byte(keys[i]), values[i], nil })
}

// AppendArray appends the document that is an array of elements.
func (b *Builder) AppendArray(dst []byte, elements []Value) ([]byte, error) {
	return b.AppendContainer(dst, Array, len(elements), func(i int) ([]byte, Value, error) { return nil, elements[i], nil })
}
