package changes

import (
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/walindex"
)

const (
	upcomingEnds  = 1 << 12
	upcomingSlots = 1 << 14
)

// upcoming is the next commits and aborts. Most transactions end among them, which spares a search of the index for each.
type upcoming struct {
	index *walindex.Index
	ends  []walindex.End
	// slots is by an xid's low bits.
	slots []upcomingSlot
	// They are not read again until the pass has come to renewAt.
	renewAt walrecord.LSN
}

type upcomingSlot struct {
	xid uint32
	end int32
}

// endOf returns the end of a transaction or subtransaction that is open at a position, or nil. It lives until the next call.
func (u *upcoming) endOf(xid uint32, at walrecord.LSN) *walindex.End {
	end := u.find(xid)
	if end == nil && at >= u.renewAt {
		u.renew(at)
		end = u.find(xid)
	}
	if end != nil {
		return end
	}
	if distant, found := u.index.EndFrom(at, xid); found {
		return &distant
	}
	return nil
}

func (u *upcoming) find(xid uint32) *walindex.End {
	if len(u.ends) == 0 || xid == 0 || u.slots[xid%upcomingSlots].xid != xid {
		return nil
	}
	return &u.ends[u.slots[xid%upcomingSlots].end]
}

func (u *upcoming) renew(at walrecord.LSN) {
	u.ends, u.slots = u.ends[:0], append(u.slots[:0], make([]upcomingSlot, upcomingSlots)...)
	u.renewAt = walindex.Forever
	for end := range u.index.Ends(at, walindex.Forever) {
		position := int32(len(u.ends))
		u.ends = append(u.ends, end)
		u.slots[end.XID%upcomingSlots] = upcomingSlot{end.XID, position}
		for _, part := range end.Subtransactions {
			u.slots[part%upcomingSlots] = upcomingSlot{part, position}
		}
		if len(u.ends) == upcomingEnds {
			u.renewAt = u.ends[upcomingEnds*3/4].Start
			return
		}
	}
}
