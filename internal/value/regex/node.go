package regex

import (
	"math"
	"slices"
)

const (
	maxChar = math.MaxInt32
	// unbounded is the most repetitions of "*".
	unbounded = math.MaxInt32
)

type kind uint8

const (
	// sequenceNode with no children matches the empty string.
	sequenceNode kind = iota
	choiceNode
	repeatNode
	groupNode
	referenceNode
	setNode
	edgeNode
	aheadNode
	behindNode
)

// preference says which of its possible matches a node takes.
type preference uint8

const (
	indifferent preference = iota
	longer
	shorter
)

// traits are what a node inherits from those beneath it.
type traits struct {
	// prefers is the first preference that any part has, and mixed is set if another part has the other.
	prefers preference
	mixed   bool
	// captures and refers are set if there is a group, or a back reference.
	captures, refers bool
}

func (t traits) then(next traits) traits {
	joined := traits{t.prefers, t.mixed || next.mixed, t.captures || next.captures, t.refers || next.refers}
	if t.prefers == indifferent {
		joined.prefers = next.prefers
	} else if next.prefers != indifferent && next.prefers != t.prefers {
		joined.mixed = true
	}
	return joined
}

// plain reports whether a node acts as one piece when a match is divided.
func (t traits) plain() bool { return !t.mixed && !t.captures && !t.refers }

// node is a part of a pattern. A sequence that captures or refers has exactly two children.
type node struct {
	kind kind
	traits
	children []*node
	// least and most count the repetitions of a repeat or a reference.
	least, most int
	// group numbers a group, or the one that a reference repeats.
	group   int
	set     *charSet
	edge    edge
	negated bool

	automaton *automaton
}

func join(k kind, first traits, children ...*node) *node {
	n := &node{kind: k, traits: first, children: children}
	for _, child := range children {
		n.traits = n.then(child.traits)
	}
	return n
}

// sequence joins items. Those that stay plain together form one piece, which takes
// its share of a match as a whole; every other item is a piece of its own.
func sequence(items []*node) *node {
	var pieces []*node
	for len(items) > 0 {
		count, sum := 1, items[0].traits
		for count < len(items) && sum.then(items[count].traits).plain() {
			count, sum = count+1, sum.then(items[count].traits)
		}
		piece := items[0]
		if count > 1 {
			piece = join(sequenceNode, traits{}, items[:count]...)
		}
		pieces, items = append(pieces, piece), items[count:]
		if sum.plain() && len(items) > 0 {
			pieces, items = append(pieces, items[0]), items[1:]
		}
	}
	if len(pieces) == 0 {
		return &node{kind: sequenceNode}
	}
	rest := pieces[len(pieces)-1]
	for _, piece := range slices.Backward(pieces[:len(pieces)-1]) {
		rest = join(sequenceNode, traits{}, piece, rest)
	}
	return rest
}

// repeat quantifies an atom. A fixed count has no preference of its own.
func repeat(atom *node, least, most int, prefers preference) *node {
	n := join(repeatNode, traits{prefers: prefers}, atom)
	n.least, n.most = least, most
	switch {
	case most == 0:
		return &node{kind: sequenceNode}
	case most == 1 && least == 1 && (prefers == indifferent || atom.prefers == indifferent || atom.prefers == prefers):
		once := *atom
		once.prefers = n.prefers
		return &once
	case least > 0 && atom.captures && !atom.refers:
		// Only the last repetition sets the groups, and those before it share the rest as one piece.
		earlier := &node{kind: repeatNode, traits: traits{prefers: n.prefers}, children: n.children, least: least - 1, most: most}
		if most != unbounded {
			earlier.most--
		}
		return &node{kind: sequenceNode, traits: n.traits, children: []*node{earlier, atom}}
	}
	return n
}

func anything() *node {
	return repeat(&node{kind: setNode, set: &charSet{negated: true}}, 0, unbounded, longer)
}

// afterAnything returns a node that ends wherever a match of n does, whatever its start.
func afterAnything(n *node) *node {
	first := n
	for (first.kind == sequenceNode || first.kind == groupNode) && len(first.children) > 0 {
		first = first.children[0]
	}
	if first.kind == edgeNode && first.edge == textStart {
		return n
	}
	return join(sequenceNode, traits{}, anything(), n)
}
