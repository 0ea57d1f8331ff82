package walrecord_test

import (
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/format/walrecord"
)

func FuzzRestorePoint(f *testing.F) {
	const recordSize = 72
	f.Add([]byte("12345678name" + strings.Repeat("\x00", 60)))
	f.Add([]byte("short"))
	f.Fuzz(func(t *testing.T, main []byte) {
		name, _, err := (&walrecord.Record{Main: main}).RestorePoint()
		if (err != nil) != (len(main) < recordSize) || strings.Contains(name, "\x00") {
			t.Errorf("%q gave %q, %v", main, name, err)
		}
	})
}
