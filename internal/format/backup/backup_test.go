package backup

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	label = "START WAL LOCATION: 1/A000028 (file 00000003000000010000000A)\nCHECKPOINT LOCATION: 1/A000060\n" +
		"BACKUP METHOD: streamed\nBACKUP FROM: standby\nLABEL: a name with\nBACKUP FROM: two lines\nSTART TIMELINE: 3\n"
	history = "1\t0/3000000\tno recovery target specified\n\n# a comment\n2\t1/48\tbefore 2026-03-02 14:05:00+00\n"
)

func TestLineEndsAndEscapes(t *testing.T) {
	for _, end := range []string{"\n", "\r\n"} {
		got, err := DecodeLabel(strings.ReplaceAll(label, "\n", end))
		if want := (Label{Start: 0x10A000028, Checkpoint: 0x10A000060, Timeline: 3, FromStandby: true}); got != want || err != nil {
			t.Errorf("the label is %+v (%v)", got, err)
		}
		ancestors, err := DecodeHistory(strings.ReplaceAll(history, "\n", end), 3)
		if !slices.Equal(ancestors, []Ancestor{{1, 0x3000000}, {2, 0x100000048}}) {
			t.Errorf("the history is %v (%v)", ancestors, err)
		}
		paths := Tablespaces("16384 /a b\\\\c" + end + "../x /y" + end + "16385 /two\\\nlines")
		if !maps.Equal(paths, map[string]string{"16384": `/a b\c`, "16385": "/two\nlines"}) {
			t.Errorf("the tablespaces are %q", paths)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{label, label[:40], history, "2 0/1\n1 0/2", "1", "1 /x\\"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if l, err := DecodeLabel(text); err == nil && l.Checkpoint < l.Start || err != nil && !sqlstate.Is(err, sqlstate.DataCorrupted) {
			t.Errorf("%+v, %v", l, err)
		}
		ancestors, _ := DecodeHistory(text, 9)
		for i, a := range ancestors {
			if a.Timeline >= 9 || i > 0 && a.Timeline <= ancestors[i-1].Timeline {
				t.Errorf("the history is %v", ancestors)
			}
		}
		for oid := range Tablespaces(text) {
			if strings.Trim(oid, "0123456789") != "" {
				t.Errorf("a tablespace is named %q", oid)
			}
		}
	})
}
