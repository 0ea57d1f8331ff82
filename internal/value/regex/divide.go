package regex

// divide shares a span, which n's automaton accepts, among n's parts, and sets the groups.
// It fails only where a back reference does.
func (re *Regexp) divide(n *node, span Span) bool {
	if !n.captures && !n.refers {
		return re.err == nil
	}
	switch n.kind {
	case groupNode:
		divided := re.divide(n.children[0], span)
		if divided {
			re.spans[n.group] = span
		}
		return divided
	case sequenceNode:
		return re.dividePair(n.children[0], n.children[1], span)
	case choiceNode:
		for _, branch := range n.children {
			if re.covers(branch, span) && re.divide(branch, span) {
				return true
			}
		}
		return false
	case repeatNode:
		return re.divideRepeat(n, span)
	default:
		return re.repeatsGroup(n, span)
	}
}

// forget unsets the groups within a node.
func (re *Regexp) forget(n *node) {
	if !n.captures {
		return
	}
	if n.kind == groupNode {
		re.spans[n.group] = unset
	}
	for _, child := range n.children {
		re.forget(child)
	}
}

// dividePair gives the left part the most, or the least, that leaves the right part a match.
func (re *Regexp) dividePair(left, right *node, span Span) bool {
	for middle := range re.ends(left, span, left.prefers == shorter) {
		if !re.covers(right, Span{middle, span.End}) {
			continue
		}
		if re.divide(left, Span{span.Start, middle}) && re.divide(right, Span{middle, span.End}) {
			return true
		}
		re.forget(left)
		re.forget(right)
	}
	return false
}

// attempt is a repetition, and the ends that have not been tried for it.
type attempt struct {
	Span
	untried Span
}

// divideRepeat cuts a span into repetitions, each as long or as short as the atom prefers.
func (re *Regexp) divideRepeat(n *node, span Span) bool {
	atom, rising := n.children[0], n.children[0].prefers == shorter
	mayBeNone := n.least == 0 && span.Start == span.End
	if mayBeNone && rising {
		return true
	}
	for attempts := []attempt{{span, span}}; len(attempts) > 0; {
		count := len(attempts)
		last := &attempts[count-1]
		last.End = re.end(atom, last.Start, last.untried, rising)
		if last.End < 0 {
			attempts = attempts[:count-1]
			continue
		}
		last.untried = last.untried.beyond(last.End, rising)
		rest := Span{last.End, span.End}
		switch {
		case rest.Start == rest.End:
			if count >= n.least && re.divideEach(atom, attempts) {
				return true
			}
		case count == n.most:
		// A repetition may be empty only if the rest is too short to make up the count.
		case last.End > last.Start || n.least-count >= rest.End-rest.Start:
			attempts = append(attempts, attempt{rest, rest})
		}
	}
	re.forget(atom)
	return mayBeNone
}

// divideEach leaves the groups as the last repetition has them.
func (re *Regexp) divideEach(atom *node, repetitions []attempt) bool {
	if !atom.refers {
		repetitions = repetitions[len(repetitions)-1:]
	}
	for _, repetition := range repetitions {
		re.forget(atom)
		if !re.divide(atom, repetition.Span) {
			return false
		}
	}
	return true
}

// repeatsGroup reports whether a span is the text of a group, as many times as a reference allows.
func (re *Regexp) repeatsGroup(n *node, span Span) bool {
	group := re.spans[n.group]
	if group == unset || group.Start == group.End {
		return group != unset && span.Start == span.End
	}
	count := 0
	for at := span.Start; at < span.End; count++ {
		for original := group.Start; original < group.End; {
			if at >= span.End {
				return false
			}
			var a, b rune
			a, original = re.charAt(original)
			b, at = re.charAt(at)
			re.spend(1)
			if a != b && (!re.ignoreCase || re.lower(a) != re.lower(b)) {
				return false
			}
		}
	}
	return n.least <= count && count <= n.most
}

func (re *Regexp) lower(char rune) rune {
	lower, _, err := re.collation.Cases(char)
	re.fail(err)
	return lower
}
