package gin

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"

	"github.com/pgsift/pgsift/internal/format/hashany"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/types"
)

// maxKeyDepth is how deep into a query's document keys are taken from. Leaving
// keys out is safe, since both jsonb classes are always rechecked.
const maxKeyDepth = 64

// A key of jsonb_ops is one of these flags, then the item as text.
const (
	flagName    = 0x01 // an object's key, or a string in an array
	flagNull    = 0x02
	flagBoolean = 0x03
	flagNumber  = 0x04
	flagString  = 0x05
	flagHashed  = 0x10 // added when the text is longer than maxItemText, and replaced by its hash

	maxItemText = 125
)

// forItems serves jsonb_ops, whose keys are the names and scalars found at any depth.
func (c indexColumn) forItems(operator string, value []byte) (q Query, ok bool) {
	switch operator {
	case "@>":
		root, err := jsonb.Root(value)
		if err != nil {
			return Query{}, false
		}
		return c.narrowBy(appendItems(nil, root, flagName, 0))
	case "?":
		return c.narrowBy([]types.Datum{itemKey(flagName, value)})
	case "?|", "?&":
		// The keys' own type is text, as the elements' is.
		keys, _, err := elementsOf(c.described().Type, value)
		if err != nil {
			return Query{}, false
		}
		for i, name := range keys {
			keys[i] = itemKey(flagName, name.Bytes)
		}
		if operator == "?|" {
			return c.anyOf(keys), true
		}
		return c.narrowBy(keys)
	}
	return Query{}, false
}

func itemKey(flag byte, text []byte) types.Datum {
	if len(text) > maxItemText {
		return types.Datum{Bytes: fmt.Appendf([]byte{flag | flagHashed}, "%08x", hashany.Sum(text))}
	}
	return types.Datum{Bytes: append([]byte{flag}, text...)}
}

// appendItems appends the keys of a value, which gets stringFlag if it is a string.
func appendItems(keys []types.Datum, v jsonb.Value, stringFlag byte, depth int) []types.Datum {
	switch v.Kind() {
	case jsonb.Null:
		return append(keys, itemKey(flagNull, nil))
	case jsonb.False:
		return append(keys, itemKey(flagBoolean, []byte("f")))
	case jsonb.True:
		return append(keys, itemKey(flagBoolean, []byte("t")))
	case jsonb.Number:
		return append(keys, itemKey(flagNumber, shortestText(v.Bytes())))
	case jsonb.String:
		return append(keys, itemKey(stringFlag, v.Bytes()))
	case jsonb.Array, jsonb.Object:
	}
	for children := v.Children(); depth < maxKeyDepth && children.Next(); {
		if v.Kind() == jsonb.Array {
			keys = appendItems(keys, children.Value, flagName, depth+1)
		} else {
			keys = appendItems(append(keys, itemKey(flagName, children.Key)), children.Value, flagString, depth+1)
		}
	}
	return keys
}

// shortestText prints a number without zeros at the end of its fraction.
func shortestText(number []byte) []byte {
	text := numeric.AppendText(nil, number)
	if bytes.IndexByte(text, '.') < 0 {
		return text
	}
	return bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
}

// forPaths serves jsonb_path_ops, which has a key for each scalar: the hash of it and of the names that lead to it.
func (c indexColumn) forPaths(operator string, value []byte) (q Query, ok bool) {
	if operator != "@>" {
		return Query{}, false
	}
	root, err := jsonb.Root(value)
	if err != nil {
		return Query{}, false
	}
	return c.narrowBy(appendPaths(nil, root, 0, 0))
}

func appendPaths(keys []types.Datum, v jsonb.Value, path uint32, depth int) []types.Datum {
	if !v.Kind().IsContainer() {
		return append(keys, types.Datum{Word: int64(int32(extendPath(path, v)))})
	}
	for children := v.Children(); depth < maxKeyDepth && children.Next(); {
		childPath := path
		if v.Kind() == jsonb.Object {
			childPath = extendPath(path, jsonb.StringValue(children.Key))
		}
		keys = appendPaths(keys, children.Value, childPath, depth+1)
	}
	return keys
}

func extendPath(path uint32, scalar jsonb.Value) uint32 {
	const nullHash, trueHash, falseHash = 1, 2, 4
	hash := uint32(nullHash)
	switch scalar.Kind() {
	case jsonb.True:
		hash = trueHash
	case jsonb.False:
		hash = falseHash
	case jsonb.String:
		hash = hashany.Sum(scalar.Bytes())
	case jsonb.Number:
		hash = hashNumber(scalar.Bytes())
	default:
	}
	return bits.RotateLeft32(path, 1) ^ hash
}

// hashNumber combines a number's base-10000 digits with the power of the first. The sign plays no part.
func hashNumber(number []byte) uint32 {
	const width = 4
	whole, fraction, _ := bytes.Cut(bytes.TrimPrefix(shortestText(number), []byte("-")), []byte("."))
	power := (len(whole) - 1) / width
	text := bytes.Join([][]byte{[]byte("000")[:-len(whole)&(width-1)], whole, fraction, []byte("000")}, nil)
	var digits []byte
	significant := 0
	for ; len(text) >= width; text = text[width:] {
		var digit uint16
		for _, c := range text[:width] {
			digit = digit*10 + uint16(c-'0')
		}
		if digit == 0 && len(digits) == 0 {
			power--
			continue
		}
		digits = binary.LittleEndian.AppendUint16(digits, digit)
		if digit != 0 {
			significant = len(digits)
		}
	}
	if significant == 0 {
		return math.MaxUint32
	}
	return hashany.Sum(digits[:significant]) ^ uint32(power)
}
