package regex

// instruction is a state of a nondeterministic automaton. Instruction 0 accepts.
type instruction struct {
	// test is a set to consume or a constraint to meet on the way to next. Without one, both next and other follow.
	test        *node
	next, other int32
}

// emit adds a node's instructions, given the one that follows them, and returns their first.
func (re *Regexp) emit(a *automaton, n *node, next int32) int32 {
	re.instructions++
	if re.instructions > maxInstructions {
		re.fail(errTooComplex)
		return next
	}
	switch n.kind {
	case sequenceNode, groupNode:
		for i := len(n.children) - 1; i >= 0; i-- {
			next = re.emit(a, n.children[i], next)
		}
		return next
	case choiceNode:
		first := re.emit(a, n.children[0], next)
		for _, branch := range n.children[1:] {
			first = a.add(instruction{next: first, other: re.emit(a, branch, next)})
		}
		return first
	case repeatNode:
		return re.emitRepeat(a, n, next)
	case referenceNode:
		// An automaton cannot remember, so it lets anything pass and divide has the last word.
		return re.emit(a, anything(), next)
	default:
		a.looksAround = a.looksAround || n.kind == aheadNode || n.kind == behindNode
		return a.add(instruction{test: n, next: next})
	}
}

func (re *Regexp) emitRepeat(a *automaton, n *node, next int32) int32 {
	first := next
	if n.most == unbounded {
		first = a.add(instruction{other: next})
		body := re.emit(a, n.children[0], first)
		a.program[first].next = body
	}
	for i := n.least; i < n.most && n.most != unbounded; i++ {
		first = a.add(instruction{next: re.emit(a, n.children[0], first), other: next})
	}
	for range n.least {
		first = re.emit(a, n.children[0], first)
	}
	return first
}

func (a *automaton) add(i instruction) int32 {
	a.program = append(a.program, i)
	return int32(len(a.program) - 1)
}
