package output

import "strconv"

// A row's lines are committed one by one, since padding can make a row far
// larger than its values. Only a failed write can come between them.

func (t *table) appendSpaces(dst []byte, n int) []byte {
	if n <= 0 {
		return dst
	}
	return t.out.appendRepeat(dst, ' ', n)
}

func (t *table) appendDashes(dst []byte, n int) []byte { return t.out.appendRepeat(dst, '-', n) }

// continuationMark follows a line of a cell that has the given number of lines left, counting that one.
func continuationMark(left int) byte {
	if left > 1 {
		return '+'
	}
	return ' '
}

func (t *table) appendHeader(dst []byte) []byte {
	for n, more := 0, len(t.columns) > 0; more; n++ {
		more = false
		for i := range t.columns {
			text, width, left := t.names.line(i, n)
			padding := t.columns[i].width() - width
			dst = append(t.appendSpaces(dst, 1+padding/2), text...)
			dst = append(t.appendSpaces(dst, (padding+1)/2), continuationMark(left), '|')
			more = more || left > 1
		}
		dst[len(dst)-1] = '\n'
	}
	dst = append(dst, '-')
	for i := range t.columns {
		if i > 0 {
			dst = append(dst, "-+-"...)
		}
		dst = t.appendDashes(dst, t.columns[i].width())
	}
	return append(dst, "-\n"...)
}

// printAligned prints the held row that starts at the given cell.
func (t *table) printAligned(firstCell int) error {
	for n, more := 0, len(t.columns) > 0; more; n++ {
		more = false
		dst := t.out.pending
		for i := range t.columns {
			column := &t.columns[i]
			text, width, left := t.held.line(firstCell+i, n)
			padding := column.width() - width
			dst = append(dst, ' ')
			if column.alignRight && left > 0 {
				dst, padding = t.appendSpaces(dst, padding), 0
			}
			dst = t.out.appendText(dst, text)
			if i+1 < len(t.columns) {
				dst = append(t.appendSpaces(dst, padding), continuationMark(left), '|')
			} else if left > 1 {
				dst = append(t.appendSpaces(dst, padding), '+')
			}
			more = more || left > 1
		}
		if err := t.out.commit(append(dst, '\n')); err != nil {
			return err
		}
	}
	return nil
}

// measureRecord returns the expanded layout's widths, which leave room for the last held record's number.
func (t *table) measureRecord() (record widths) {
	for _, column := range t.columns {
		record = widths{max(record.nameWidth, column.nameWidth), max(record.valueWidth, column.valueWidth)}
	}
	label := appendRecordLabel(nil, int64(t.heldRows))
	record.valueWidth = max(record.valueWidth, len(label)-record.nameWidth-len(" | "))
	return record
}

func appendRecordLabel(dst []byte, number int64) []byte {
	return append(strconv.AppendInt(append(dst, "-[ RECORD "...), number, 10), " ]"...)
}

// printRecord prints the held row that starts at the given cell, in the expanded layout.
func (t *table) printRecord(firstCell int) error {
	if len(t.columns) == 0 {
		return nil
	}
	nameWidth, valueWidth := t.record.nameWidth, t.record.valueWidth
	t.out.pending = t.appendRecordRule(t.out.pending, t.printedRows, nameWidth, valueWidth)
	for i := range t.columns {
		for n, more := 0, true; more; n++ {
			name, width, nameLeft := t.names.line(i, n)
			dst := append(t.appendSpaces(append(t.out.pending, name...), nameWidth-width), continuationMark(nameLeft), '|')
			value, width, valueLeft := t.held.line(firstCell+i, n)
			if valueLeft > 0 {
				dst = t.out.appendText(append(dst, ' '), value)
			}
			if valueLeft > 1 {
				dst = append(t.appendSpaces(dst, valueWidth-width), '+')
			}
			if err := t.out.commit(append(dst, '\n')); err != nil {
				return err
			}
			more = nameLeft > 1 || valueLeft > 1
		}
	}
	return nil
}

// appendRecordRule draws a rule whose start, and perhaps its crossing, is covered by the record's number.
func (t *table) appendRecordRule(dst []byte, number int64, nameWidth, valueWidth int) []byte {
	start := len(dst)
	dst = appendRecordLabel(dst, number)
	drawn := len(dst) - start
	if crossing := nameWidth + 1; crossing >= drawn {
		dst = append(t.appendDashes(dst, crossing-drawn), '+')
		drawn = crossing + 1
	}
	return append(t.appendDashes(dst, nameWidth+len(" | ")+valueWidth-drawn), '\n')
}
