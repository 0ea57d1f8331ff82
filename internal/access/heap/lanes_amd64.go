package heap

import (
	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/format/page"
)

// usable has the kernels that this processor can run, and ends with the fastest.
var usable = func() []kernels {
	list := []kernels{portable}
	if simd.HasAVX2 {
		list = append(list, kernels{readHeadersAVX2, overFixedAVX2, overShortAVX2, lastWordsAVX2, overrunAVX2})
	}
	if simd.HasAVX512 {
		list = append(list, kernels{readHeadersAVX512, overFixedAVX512, overShortAVX512, lastWordsAVX512, overrunAVX512})
	}
	return list
}()

var fastest = usable[len(usable)-1]

func takeNormal(out *Tuples, p *page.Page, first uint64, n, last int) int {
	if simd.HasAVX2 {
		return takeNormalAVX2(out, p, first, n, last)
	}
	return takeNormalPortable(out, p, first, n, last)
}

//go:noescape
func takeNormalAVX2(out *Tuples, p *page.Page, first uint64, n, last int) int

func readHeadersAVX2(l *lanes, columns int) uint64
func overFixedAVX2(l *lanes, bit, length, padding uint64) (absent uint64)
func overShortAVX2(l *lanes, bit uint64) (absent, long uint64)
func lastWordsAVX2(l *lanes, out *[laneCount]int64, shift, sign uint64)
func overrunAVX2(l *lanes) uint64

func readHeadersAVX512(l *lanes, columns int) uint64
func overFixedAVX512(l *lanes, bit, length, padding uint64) (absent uint64)
func overShortAVX512(l *lanes, bit uint64) (absent, long uint64)
func lastWordsAVX512(l *lanes, out *[laneCount]int64, shift, sign uint64)
func overrunAVX512(l *lanes) uint64
