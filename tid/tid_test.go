package tid_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/pgsift/pgsift/tid"
)

func TestPartsSurviveAndOrderIsPhysical(t *testing.T) {
	var ascending []tid.TID
	for _, block := range []uint32{0, 1, 65535, 65536, 1 << 31, math.MaxUint32} {
		for _, offset := range []uint16{0, 1, 291, 1 << 15, math.MaxUint16} {
			got := tid.New(block, offset)
			if got.Block() != block || got.Offset() != offset || got.String() != fmt.Sprintf("(%d,%d)", block, offset) {
				t.Errorf("New(%d, %d) is %s, with block %d and offset %d", block, offset, got, got.Block(), got.Offset())
			}
			if n := len(ascending); n > 0 && ascending[n-1] >= got {
				t.Errorf("%s is not before %s", ascending[n-1], got)
			}
			ascending = append(ascending, got)
		}
	}
}

func Example() {
	row := tid.New(12, 3)
	fmt.Println(row, row.Block(), row.Offset(), row < tid.New(13, 1))
	// Output: (12,3) 12 3 true
}
