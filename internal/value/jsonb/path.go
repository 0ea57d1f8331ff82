package jsonb

import (
	"bytes"
	"math"
	"strconv"
)

// noIndex is the index of a step that matches no element.
const noIndex = math.MinInt32

// Step is one move from a container to a child.
type Step struct {
	key    []byte
	hasKey bool
	index  int
}

// KeyStep leads to an object's member. It keeps key.
func KeyStep(key []byte) Step { return Step{key: key, hasKey: true, index: noIndex} }

// IndexStep leads to an array's element. Negative indexes count from the end.
func IndexStep(index int32) Step { return Step{index: int(index)} }

// PathStep is one element of the path of #>: a key, and an index too if it is an integer. It keeps text.
func PathStep(text []byte) Step {
	step := KeyStep(text)
	if index, isInteger := pathIndex(text); isInteger {
		step.index = index
	}
	return step
}

func pathIndex(text []byte) (index int, isInteger bool) {
	// Looking at the last byte first spares most keys the allocation of an error.
	number := bytes.TrimLeft(text, " \t\n\v\f\r")
	if len(number) == 0 || number[len(number)-1]-'0' > 9 {
		return 0, false
	}
	parsed, err := strconv.ParseInt(string(number), 10, 32)
	return int(parsed), err == nil
}

// Follow returns the value that a stored document has at the end of a path.
func Follow(stored []byte, path []Step) (v Value, found bool, err error) {
	if v, err = Root(stored); err != nil {
		return Value{}, false, err
	}
	// The -> operator, unlike #>, takes a top-level scalar for an array of one element.
	if !v.kind.IsContainer() && len(path) == 1 && !path[0].hasKey {
		return v, path[0].index == 0 || path[0].index == -1, nil
	}
	for _, step := range path {
		if v.kind == Object && step.hasKey {
			v, found, err = v.Field(step.key)
		} else {
			v, found, err = v.Element(step.index)
		}
		if !found {
			return Value{}, false, err
		}
	}
	return v, true, nil
}
