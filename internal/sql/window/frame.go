package window

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (f *Frame) checkOffsets() error {
	for i, b := range [...]Bound{f.Start, f.End} {
		if f.Mode != Range && b.hasOffset() && b.Offset.Word < 0 {
			return sqlstate.Errorf(sqlstate.InvalidPrecedingOrFollowingSize, "frame %s offset must not be negative", [...]string{"starting", "ending"}[i])
		}
	}
	return nil
}

// distance returns how many rows or groups after the current one a bound is.
func (b Bound) distance() int {
	switch b.Kind {
	case UnboundedPreceding:
		return -everyRow
	case Preceding:
		return -int(min(b.Offset.Word, everyRow))
	case Following:
		return int(min(b.Offset.Word, everyRow))
	case UnboundedFollowing:
		return everyRow
	default:
		return 0
	}
}

// reach returns the rows that the frame may cover.
func (f *Frame) reach() reach {
	switch {
	case f.Mode == Rows:
		return reach{behind: max(-f.Start.distance(), 0), ahead: max(f.End.distance(), 0)}
	case f.End.Kind == CurrentRow:
		return reach{behind: everyRow, peers: true}
	}
	return reach{behind: everyRow, ahead: everyRow}
}

// isRunning reports whether each frame is the one before it, and some rows from the current one on.
func (f *Frame) isRunning() bool {
	return f.Start.Kind == UnboundedPreceding && f.Exclude == ExcludeNone && (f.End.Kind == CurrentRow || f.Mode == Rows && f.End.Kind > CurrentRow)
}

// isCumulative reports whether each frame goes from the start of the partition at least to the current row.
func (f *Frame) isCumulative() bool {
	return f.isRunning() || f.Start.Kind == UnboundedPreceding && f.End.Kind == UnboundedFollowing && f.Exclude == ExcludeNone
}

// pieces returns a row's frame without the rows that are excluded, in order. Some may be empty.
func (f *Frame) pieces(at *place) [3]span {
	gap, current := at.peers, span{at.row, at.row + 1}
	var kept span
	switch f.Exclude {
	case ExcludeNone:
		return [3]span{at.frame}
	case ExcludeCurrentRow:
		gap = current
	case ExcludeTies:
		kept = span{max(current.start, at.frame.start), min(current.end, at.frame.end)}
	case ExcludeGroup:
	}
	return [3]span{{at.frame.start, min(at.frame.end, gap.start)}, kept, {max(at.frame.start, gap.end), at.frame.end}}
}

// positions is pieces for the functions that count rows. Wherever EXCLUDE TIES takes
// peers out of a frame, PostgreSQL counts the current row in their place, even if it is outside.
func (f *Frame) positions(at *place) [3]span {
	pieces := f.pieces(at)
	if f.Exclude == ExcludeTies && max(at.frame.start, at.peers.start) < min(at.frame.end, at.peers.end) {
		pieces[1] = span{at.row, at.row + 1}
	}
	return pieces
}

// framer finds the frames of consecutive rows.
type framer struct{ start, end cursor }

// cursor follows one bound, which only moves forward within a partition.
type cursor struct {
	Bound
	mode   Mode
	buffer *buffer
	// past is 1 for the end, which lies past the rows that are exactly at the bound, and 0 for the start.
	past int
	// row is the bound so far, and in Groups mode it begins the group with this number.
	row, group int
	// These serve an offset in Range mode.
	key     tuplesort.Key
	compare offsetComparer
}

func newFramer(config *Config, b *buffer, style *types.Style) (f *framer, err error) {
	frame := &config.Frame
	f = &framer{cursor{Bound: frame.Start, mode: frame.Mode, buffer: b}, cursor{Bound: frame.End, mode: frame.Mode, buffer: b, past: 1}}
	for _, c := range [...]*cursor{&f.start, &f.end} {
		if frame.Mode != Range || !c.hasOffset() {
			continue
		}
		if len(config.Order) != 1 {
			return nil, sqlstate.Errorf(sqlstate.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column")
		}
		c.key = config.Order[0]
		if c.compare, err = newOffsetComparer(config.Columns[c.key.Column], c.Offset, (c.Kind == Preceding) != c.key.Descending, style); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// frame returns a span whose end is not before its start.
func (f *framer) frame(at *place) (span, error) {
	start, err := f.start.move(at)
	if err != nil {
		return span{}, err
	}
	end, err := f.end.move(at)
	return span{start, max(start, end)}, err
}

func (c *cursor) move(at *place) (row int, err error) {
	switch {
	case c.mode == Rows || c.Kind == UnboundedPreceding || c.Kind == UnboundedFollowing:
		return min(max(at.row+c.distance()+c.past, at.partition.start), at.partition.end), nil
	case c.Kind == CurrentRow:
		return [...]int{at.peers.start, at.peers.end}[c.past], nil
	case at.row == at.partition.start:
		c.row, c.group = at.row, 1
	}
	if c.mode == Range {
		err = c.moveByValue(at)
		return c.row, err
	}
	for ; c.row < at.partition.end && c.group < at.group+c.distance()+c.past; c.group++ {
		c.row = c.buffer.nextEdge(c.row+1, newPeers)
	}
	return c.row, nil
}

func (c *cursor) moveByValue(at *place) (err error) {
	current := c.buffer.element(c.key.Column, at.row)
	for ; c.row < at.partition.end; c.row++ {
		// order says where the row is in the sort, relative to the bound.
		order := 0
		switch value := c.buffer.element(c.key.Column, c.row); {
		case value.Null && current.Null:
		case value.Null || current.Null:
			order = 1
			if value.Null == c.key.NullsFirst {
				order = -1
			}
		default:
			order, err = c.compare(value.Datum, current.Datum)
			if c.key.Descending {
				order = -order
			}
		}
		if err != nil || order >= c.past {
			break
		}
	}
	return err
}
