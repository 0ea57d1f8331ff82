package heap

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/format/heappage"
)

// verdict is the fate of the tuples that have one xmin, xmax and infomask, as a bulk change leaves many.
type verdict struct {
	xids  uint64
	flags heappage.Infomask
	known bool
	live  bool
}

type verdicts [8]verdict

// of returns the entry that a tuple's verdict belongs in, and whether it is there.
func (v *verdicts) of(t heappage.Tuple) (entry *verdict, known bool) {
	xids := binary.LittleEndian.Uint64(t)
	entry = &v[(xids^xids>>32)%uint64(len(v))]
	return entry, entry.known && entry.xids == xids && entry.flags == t.Infomask()&^heappage.HasNull
}

func (v *verdicts) note(t heappage.Tuple, live bool) {
	entry, _ := v.of(t)
	*entry = verdict{binary.LittleEndian.Uint64(t), t.Infomask() &^ heappage.HasNull, true, live}
}
