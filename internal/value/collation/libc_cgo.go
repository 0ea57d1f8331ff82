//go:build cgo && linux

package collation

/*
#cgo noescape strcoll_l
#cgo nocallback strcoll_l
#cgo noescape strxfrm_l
#cgo nocallback strxfrm_l
#include <locale.h>
#include <string.h>
#include <wctype.h>

#ifdef __GLIBC__
#include <gnu/libc-version.h>
static const char *glibc_version(void) { return gnu_get_libc_version(); }
#else
static const char *glibc_version(void) { return NULL; }
#endif

static locale_t open_locale(const char *name) {
	return newlocale(LC_COLLATE_MASK | LC_CTYPE_MASK, name, (locale_t)0);
}
*/
import "C"

import (
	"errors"
	"slices"
	"unsafe"
)

// stackBytes is the room for copies of text that need no allocation.
const stackBytes = 256

// libcLocale is a locale of the host's C library.
type libcLocale struct {
	handle  C.locale_t
	classes [len(classNames)]C.wctype_t
}

// chars returns C's view of bytes, of which there must be room for one.
func chars(b []byte) *C.char { return (*C.char)(unsafe.Pointer(unsafe.SliceData(b))) }

func terminated(text string) *C.char { return chars([]byte(text + "\x00")) }

func openLibc(name string) (hostLocale, error) {
	if C.glibc_version() == nil {
		return nil, errors.New("this host's C library is not glibc")
	}
	l := &libcLocale{handle: C.open_locale(terminated(name))}
	if l.handle == nil {
		return nil, notInstalled(name)
	}
	for class, className := range classNames {
		l.classes[class] = C.wctype_l(terminated(className), l.handle)
	}
	return l, nil
}

func (*libcLocale) version() string { return C.GoString(C.glibc_version()) }

func (l *libcLocale) compare(a, b []byte) int {
	var stack [stackBytes]byte
	both := append(append(stack[:0], a...), 0)
	both = append(append(both, b...), 0)
	return int(C.strcoll_l(chars(both), chars(both[len(a)+1:]), l.handle))
}

func (l *libcLocale) appendKey(dst, text []byte) []byte {
	var stack [stackBytes]byte
	text = append(append(stack[:0], text...), 0)
	return appendSized(dst, func(room []byte) int {
		return int(C.strxfrm_l(chars(room), chars(text), C.size_t(len(room)), l.handle))
	})
}

// appendSized calls fill, which returns the size that it needs, until it has had more room than that.
func appendSized[T any](dst []T, fill func(room []T) int) []T {
	for size := 0; ; {
		dst = slices.Grow(dst, size+1)
		room := dst[len(dst):cap(dst)]
		size = fill(room)
		if size < len(room) {
			return dst[:len(dst)+size]
		}
	}
}

func (l *libcLocale) has(class Class, r rune) bool {
	return C.iswctype_l(C.wint_t(r), l.classes[class], l.handle) != 0
}

func (l *libcLocale) changeCase(r rune, to letterCase) rune {
	if to == lowerCase {
		return rune(C.towlower_l(C.wint_t(r), l.handle))
	}
	return rune(C.towupper_l(C.wint_t(r), l.handle))
}
