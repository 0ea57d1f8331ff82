package ginpage

import (
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/tid"
)

// Layout: access/ginblock.h.

// A posting tree's page has no line pointers: its items follow its upper bound.
const (
	DataStart = page.HeaderSize + 8 // GinDataPageGetData
	dataEnd   = page.Size - SpecialSize
	// DownlinkSize is that of a child's block number and its upper bound.
	DownlinkSize = 4 + page.TIDSize // PostingItem
)

func (n *Node) fitsItsItems() bool {
	switch {
	case !n.Leaf:
		return n.count > 0 && DataStart+n.count*DownlinkSize <= dataEnd
	case n.compressed:
		return n.Page.Lower() >= DataStart && n.Page.Lower() <= dataEnd
	}
	return DataStart+n.count*page.TIDSize <= dataEnd
}

// Children returns the number of downlinks on a posting tree's inner page.
func (n *Node) Children() int { return n.count }

// ChildAt returns one of those downlinks, counting from 0.
func (n *Node) ChildAt(i int) uint32 {
	return page.LoadTID(n.Page[DataStart+i*DownlinkSize:]).Block()
}

// AppendTIDs appends one of so many nearly equal parts of a posting tree's leaf.
func (n *Node) AppendTIDs(dst []tid.TID, part, parts int) ([]tid.TID, error) {
	if !n.compressed {
		first, end := n.count*part/parts, n.count*(part+1)/parts
		return appendPlain(dst, n.Page[DataStart+first*page.TIDSize:DataStart+end*page.TIDSize]), nil
	}
	// A segment belongs to the part in which it starts.
	data := n.Page[DataStart:n.Page.Lower()]
	first, end := len(data)*part/parts, len(data)*(part+1)/parts
	for at := 0; at < end; {
		segment, size, err := cutSegment(data[at:])
		if err == nil && at >= first {
			dst, err = appendSegment(dst, segment)
		}
		if err != nil {
			return nil, err
		}
		at += size
	}
	return dst, nil
}

// EstimateTIDs returns about how many TIDs a posting tree's leaf has, from its first segment.
func (n *Node) EstimateTIDs() (float64, error) {
	if !n.compressed {
		return float64(n.count), nil
	}
	data := n.Page[DataStart:n.Page.Lower()]
	if len(data) == 0 {
		return 0, nil
	}
	segment, size, err := cutSegment(data)
	if err != nil {
		return 0, err
	}
	count := 1
	for _, b := range segment[segmentHeaderSize:] {
		count += int(^b >> 7)
	}
	return float64(count*len(data)) / float64(size), nil
}
