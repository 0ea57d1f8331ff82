package builtin

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// logAccumulator keeps a log of values for each group. An entry is a byte that is 0 for
// NULL, and otherwise is followed by the word, or by a varint and as many bytes.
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
		a.buffer = binary.LittleEndian.AppendUint64(append(a.buffer[:0], 1), uint64(v.Words[row]))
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

const wordEntryBytes = 1 + 8

func (l *valueLog) next() types.Element {
	entry := l.entries
	switch {
	case entry[0] == 0:
		l.entries = entry[1:]
		return types.Element{Null: true}
	case l.inWord:
		l.entries = entry[wordEntryBytes:]
		return types.Element{Datum: types.Datum{Word: int64(binary.LittleEndian.Uint64(entry[1:]))}}
	}
	length, size := binary.Varint(entry[1:])
	l.entries = entry[1+size:][length:]
	return types.Element{Datum: types.Datum{Bytes: entry[1+size:][:length]}}
}

// skip and count are for a log without NULLs.
func (l *valueLog) skip(n int) {
	if l.inWord {
		l.entries = l.entries[max(n, 0)*wordEntryBytes:]
		return
	}
	for range n {
		l.next()
	}
}

func (l *valueLog) count() (n int) {
	if l.inWord {
		return len(l.entries) / wordEntryBytes
	}
	for rest := *l; len(rest.entries) > 0; n++ {
		rest.next()
	}
	return n
}
