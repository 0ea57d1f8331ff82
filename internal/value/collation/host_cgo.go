//go:build cgo && linux

package collation

/*
#cgo noescape strcoll_l
#cgo nocallback strcoll_l
#include <locale.h>
#include <stdlib.h>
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
	"unsafe"
)

// hostLocale is a locale of the host's C library.
type hostLocale struct{ handle C.locale_t }

func hostVersion() (string, error) {
	version := C.glibc_version()
	if version == nil {
		return "", errors.New("this host's C library is not glibc")
	}
	return C.GoString(version), nil
}

// openLocale returns nil if the host lacks the locale.
func openLocale(name string) *hostLocale {
	terminated := C.CString(name)
	defer C.free(unsafe.Pointer(terminated))
	handle := C.open_locale(terminated)
	if handle == nil {
		return nil
	}
	return &hostLocale{handle: handle}
}

// compare copies its arguments: C needs terminators, and must never fault on a mapped file.
func (l *hostLocale) compare(a, b []byte) int {
	var stack [256]byte
	both := append(append(stack[:0], a...), 0)
	both = append(append(both, b...), 0)
	return int(C.strcoll_l((*C.char)(unsafe.Pointer(&both[0])), (*C.char)(unsafe.Pointer(&both[len(a)+1])), l.handle))
}

func (l *hostLocale) changeCase(r rune, upper bool) rune {
	if upper {
		return rune(C.towupper_l(C.wint_t(r), l.handle))
	}
	return rune(C.towlower_l(C.wint_t(r), l.handle))
}
