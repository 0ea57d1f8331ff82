package tidbitmap

// While chunks are being coalesced, each holds its link and its size.
const (
	linkWord = iota
	sizeWord
)

// coalesce joins the freed chunks that touch. Without it, lists that grow in
// step would leave behind as much in small chunks as they hold in large ones.
func (a *arena) coalesce() {
	var all ref
	n := 0
	for class, at := range a.freed {
		for ; at != 0; n++ {
			next := *a.word(at + linkWord)
			*a.word(at + linkWord), *a.word(at + sizeWord) = all, classWords(class)
			all, at = at, next
		}
	}
	a.freed, a.freedLately = [chunkClasses]ref{}, 0
	if n == 0 {
		return
	}
	for at, _ := a.sortChunks(all, n); at != 0; {
		start, end := at, at
		// Consecutive refs are not adjacent in memory where a new segment starts.
		for at != 0 && at == end && at>>segmentShift == start>>segmentShift {
			end += *a.word(at + sizeWord)
			at = *a.word(at + linkWord)
		}
		a.recycle(start, end-start)
	}
}

// sortChunks sorts the first n chunks of a list by ref, and returns them and the rest.
func (a *arena) sortChunks(head ref, n int) (sorted, rest ref) {
	if n == 1 {
		rest, *a.word(head + linkWord) = *a.word(head + linkWord), 0
		return head, rest
	}
	low, rest := a.sortChunks(head, n/2)
	high, rest := a.sortChunks(rest, n-n/2)
	tail := &sorted
	for low != 0 && high != 0 {
		low, high = min(low, high), max(low, high)
		*tail = low
		tail = a.word(low + linkWord)
		low = *tail
	}
	*tail = low | high
	return sorted, rest
}
