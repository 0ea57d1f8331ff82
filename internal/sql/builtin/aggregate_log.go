package builtin

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// logAccumulator keeps a log of values for each group. An entry is a byte that is 0 for
// NULL, and otherwise is followed by a varint: the word, or the length of the bytes after it.
type logAccumulator struct {
	bytesResults
	orderedInput
	site   *Site
	buffer []byte
}

func newLogAccumulator(site *Site, mem *memctx.Context) logAccumulator {
	return logAccumulator{bytesResults: bytesResults{groupState: groupState{mem: mem}}, site: site}
}

func (a *logAccumulator) log(group int32, v *batch.Vector, row uint16) error {
	var long []byte
	switch {
	case v.IsNull(row):
		a.buffer = append(a.buffer[:0], 0)
	case v.Words != nil:
		a.buffer = binary.AppendVarint(append(a.buffer[:0], 1), v.Words[row])
	default:
		a.buffer = binary.AppendVarint(append(a.buffer[:0], 1), int64(len(v.Bytes[row])))
		if len(v.Bytes[row]) > shortArgument {
			long = v.Bytes[row]
		} else {
			a.buffer = append(a.buffer, v.Bytes[row]...)
		}
	}
	if err := a.extend(group, a.buffer); err != nil || long == nil {
		return err
	}
	return a.extend(group, long)
}

// logOf returns a group's log, ready to read values of the first argument's type.
func (a *logAccumulator) logOf(group int) valueLog {
	return valueLog{a.values.get(int32(group)), a.site.Args[0].Kind.InWord()}
}

// valueLog is the unread part of a log.
type valueLog struct {
	entries []byte
	inWord  bool
}

func (l *valueLog) next() types.Element {
	value := types.Element{Null: l.entries[0] == 0}
	if l.entries = l.entries[1:]; !value.Null {
		number, size := binary.Varint(l.entries)
		if l.entries = l.entries[size:]; l.inWord {
			value.Word = number
		} else {
			value.Bytes, l.entries = l.entries[:number], l.entries[number:]
		}
	}
	return value
}

func (l *valueLog) skip(n int) {
	for range n {
		l.next()
	}
}

func (l *valueLog) count() (n int) {
	for rest := *l; len(rest.entries) > 0; n++ {
		rest.next()
	}
	return n
}
