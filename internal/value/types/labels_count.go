package types

// Len returns the number of labels. The words of an enum's values run from 0 to one less.
func (l *Labels) Len() int { return len(l.sorted) }
