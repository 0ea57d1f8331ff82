package regex

import (
	"encoding/binary"
	"iter"
	"slices"
	"unicode/utf8"
)

// automaton runs one node's program, and remembers the steps that it has taken.
type automaton struct {
	program []instruction
	first   int32
	// looksAround is set if a step depends on more than its character, and so cannot be remembered.
	looksAround bool

	states map[string]*state
	starts [elsewhere + 1]*state

	// visited marks, with visit, the instructions that the current step has reached.
	visited        []uint32
	visit          uint32
	stack, threads []int32
	key            []byte
}

// state is what is known after a character.
type state struct {
	// threads are the instructions that the character led to.
	threads []int32
	last    side
	// accepted is set if a match ended just before the character.
	accepted bool
	// quiet is set if it neither has accepted nor has run out of threads.
	quiet bool

	ascii  [utf8.RuneSelf]*state
	atEnd  *state
	others map[rune]*state
}

func (re *Regexp) automatonOf(n *node) *automaton {
	if n.automaton == nil {
		a := &automaton{program: make([]instruction, 1), states: map[string]*state{}}
		a.first = re.emit(a, n, 0)
		a.visited = make([]uint32, len(a.program))
		n.automaton, re.automata = a, append(re.automata, a)
	}
	if re.instructions > maxInstructions {
		re.fail(errTooComplex)
	}
	return n.automaton
}

// run calls found, until it returns false, with each offset up to limit at which a match of n from start ends.
func (re *Regexp) run(n *node, start, limit int, found func(end int) bool) {
	a, before := re.automatonOf(n), re.sideBefore(start)
	s := a.starts[before]
	if s == nil {
		s = re.intern(a, []int32{a.first}, before, false)
		a.starts[before] = s
	}
	at, text := start, re.text[:limit]
	for at <= limit && len(s.threads) > 0 && re.err == nil {
		for ; at < len(text) && text[at] < utf8.RuneSelf; at++ {
			next := s.ascii[text[at]]
			if next == nil || !next.quiet {
				break
			}
			s = next
		}
		char, end := endOfText, at+1
		if at < len(re.text) {
			char, end = re.charAt(at)
		}
		s = re.follow(a, s, char, at)
		if s.accepted && !found(at) {
			break
		}
		at = end
	}
	re.spend(at - start + 1)
}

// follow returns the state after the character at an offset.
func (re *Regexp) follow(a *automaton, from *state, char rune, at int) *state {
	slot := &from.atEnd
	if char >= utf8.RuneSelf {
		if next := from.others[char]; next != nil {
			return next
		}
		slot = nil
	} else if char != endOfText {
		slot = &from.ascii[char]
	}
	if slot != nil && *slot != nil {
		return *slot
	}
	next := re.step(a, from, char, at)
	switch {
	case a.looksAround || re.err != nil:
	case slot != nil:
		*slot = next
	case from.others == nil || len(from.others) >= maxOthers:
		from.others = map[rune]*state{char: next}
	default:
		from.others[char] = next
	}
	return next
}

func (re *Regexp) step(a *automaton, from *state, char rune, at int) *state {
	a.visit++
	if a.visit == 0 {
		clear(a.visited)
		a.visit++
	}
	a.stack = append(a.stack[:0], from.threads...)
	stack, threads := a.stack, a.threads[:0]
	accepted, after := false, re.sideOf(char)
	for len(stack) > 0 {
		pc := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if a.visited[pc] == a.visit {
			continue
		}
		a.visited[pc] = a.visit
		re.spend(1)
		switch i := a.program[pc]; {
		case pc == 0:
			accepted = true
		case i.test == nil:
			stack = append(stack, i.next, i.other)
		case i.test.kind == setNode:
			if char != endOfText && re.contains(i.test.set, char) {
				threads = append(threads, i.next)
			}
		case i.test.kind == edgeNode && i.test.edge.holds(from.last, after), i.test.kind != edgeNode && re.looksRight(i.test, at):
			stack = append(stack, i.next)
		}
	}
	slices.Sort(threads)
	a.stack, a.threads = stack, threads
	return re.intern(a, slices.Compact(threads), after, accepted)
}

func (re *Regexp) intern(a *automaton, threads []int32, last side, accepted bool) *state {
	a.key = append(a.key[:0], byte(last))
	if accepted {
		a.key[0] += byte(elsewhere) + 1
	}
	for _, pc := range threads {
		a.key = binary.AppendUvarint(a.key, uint64(pc))
	}
	if s := a.states[string(a.key)]; s != nil {
		return s
	}
	// A state with many threads counts as several.
	re.states += 1 + len(threads)/utf8.RuneSelf
	if re.states > maxStates {
		re.states = 0
		for _, other := range re.automata {
			clear(other.states)
			clear(other.starts[:])
		}
	}
	re.spend(stepsPerByte)
	re.account()
	s := &state{threads: slices.Clone(threads), last: last, accepted: accepted, quiet: !accepted && len(threads) > 0}
	a.states[string(a.key)] = s
	return s
}

// end returns the first or the last offset, within a window, at which a match of n from start ends, or -1.
func (re *Regexp) end(n *node, start int, within Span, first bool) int {
	best := -1
	if within.Start <= within.End {
		re.run(n, start, within.End, func(end int) bool {
			if end >= within.Start {
				best = end
			}
			return best < 0 || !first
		})
	}
	return best
}

// beyond narrows a window to the ends that come after one, in rising or falling order.
func (s Span) beyond(end int, rising bool) Span {
	if rising {
		return Span{end + 1, s.End}
	}
	return Span{s.Start, end - 1}
}

// ends gives the ends of n's matches from the start of a span, and within it, in rising or falling order.
func (re *Regexp) ends(n *node, span Span, rising bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		for within := span; ; {
			end := re.end(n, span.Start, within, rising)
			if end < 0 || !yield(end) {
				return
			}
			within = within.beyond(end, rising)
		}
	}
}

func (re *Regexp) covers(n *node, span Span) bool {
	return re.end(n, span.Start, Span{span.End, span.End}, true) >= 0
}
